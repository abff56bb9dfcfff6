"""Separators, encodings, headers and limits."""

import pytest

from replication.runtime.errors import InputError
from replication.tables import grid, read_table, reading

CLEAN = "state,probability\nQuébec,0.55\nNew York,0.9\n"
FILE_VARIANTS = {
    "clean": CLEAN,
    "semicolons": "state;probability\nQuébec;0,55\nNew York;0,9\n",
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "declared separator": "sep=;\n" + CLEAN.replace(",", ";"),
    "quoted decimal commas": 'state,probability\nQuébec,"0,55"\n"New York","0,9"\n',
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "case and spaces": " STATE , Probability \n Québec\xa0, 0.55 \nNew  York,0.9\n",
    "empty rows": "\n,\nstate,probability\n\nQuébec,0.55\n,\nNew York,0.9\n\n",
    "title": "Forecast\n\n" + CLEAN,
    "padded title": "Forecast,\n,\n" + CLEAN,
    "title with a comma": "Forecast, final\n\n" + CLEAN,
    "extra columns": ",note,probability,state,\n0,?,0.55,Québec,\n1,,0.9,New York,\n",
    "percent signs": "state,probability\nQuébec,55%\nNew York,90 %\n",
    "percent in the name": "state,Probability (%)\nQuébec,55\nNew York,90\n",
}


@pytest.mark.parametrize("hints", [(), ("state", "probability")])
@pytest.mark.parametrize("form", FILE_VARIANTS)
def test_file_variant_matches_clean_file(read_content, form, hints):
    result = read_content(FILE_VARIANTS[form], hints)
    assert result.column("state").text() == ["Québec", "New York"]
    assert result.column("probability").shares().tolist() == [0.55, 0.9]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Tromsø", "cp1252"), ("Łódź", "cp1250"), ("Москва", "cp1251")],
)
def test_other_encodings_require_option(read_content, name, encoding):
    content = ("name,x\n" + "plain,1\n" * 3000 + f"{name},2\n").encode(encoding)
    with pytest.raises(InputError, match=r"not a table in UTF-8.*`encoding="):
        read_content(content)
    assert read_content(content, encoding=encoding).column("name").text()[-1] == name


@pytest.mark.parametrize("conventions", [{"encoding": "unknown"}, {"encoding": "hex"}, {"decimal": "dot"}])
def test_invalid_convention_is_rejected(read_content, conventions):
    with pytest.raises(InputError, match=f"`{next(iter(conventions))}`"):
        read_content(CLEAN, **conventions)


@pytest.mark.parametrize("content", ["u,a,b\na,1,\nb,0.3,1\n", "a,b\n1,0.3\n,1\n"])
def test_triangular_matrix_is_mirrored(read_content, content):
    assert read_content(content).to_matrix().values.tolist() == [[1, 0.3], [0.3, 1]]


def test_error_reports_source_row_after_take(read_content):
    result = read_content("Title\n\nstate,x\nA,1\n\nB,oops\n").take([False, True])
    with pytest.raises(InputError, match=r"t\.csv, row 6, column 'x': expected a number, got 'oops'"):
        result.column("x").numbers()


def test_aliases_match_and_text_is_not_converted(read_content):
    result = read_content("State-Name,x\nNA,1\n007,2\n")
    assert result.column("state", "state name").text() == ["NA", "007"]
    assert result.find_column("date") is None


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        ("x,y\n", "no rows of data"),
        ("0.5,1\n0.2,3\n", "expected a header row"),
        ("a,b\n1,2\n", "no column named 'x'; the columns are 'a', 'b'"),
        ("x,x\n1,2\n", "2 columns are named 'x'"),
        ("x,y\n1,2\n3,0,5\n4,5\n", "row 3: 3 cells, but the header in row 1 has 2"),
        ('x,y\n1,"2\n3,4\n', "row 2: a quotation mark is never closed"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(32)) * 4, "not a table"),
        (CLEAN.encode("utf-16")[:-1], "save it as UTF-8"),
        (b"\xd0\xcf\x11\xe0" + bytes(40), "save it as xlsx or CSV"),
        (b"PK\x03\x04 cut short", "not a readable xlsx workbook"),
    ],
)
def test_malformed_file_reports_cause(read_content, content, message):
    with pytest.raises(InputError, match=message):
        read_content(content).column("x")


def test_unreadable_path_is_rejected(tmp_path):
    for path in (tmp_path, tmp_path / "absent.csv"):
        with pytest.raises(InputError, match=path.name):
            read_table(path)


@pytest.mark.parametrize(
    ("module", "limit", "size"),
    [(reading, "MAX_BYTES", 16), (reading, "MAX_ROWS", 3), (reading, "MAX_COLUMNS", 2), (grid, "MAX_CELLS", 8)],
)
def test_limit_is_inclusive(read_content, monkeypatch, module, limit, size):
    content = "x,y\n" + "1,2\n" * 3
    monkeypatch.setattr(module, limit, size)
    assert len(read_content(content)) == 3
    monkeypatch.setattr(module, limit, size - 1)
    with pytest.raises(InputError, match="limit"):
        read_content(content)


@pytest.mark.parametrize(
    "content",
    [
        "a,b\n0.1,0.2\n0.3,0.4\n",
        ",a,b\na,0.1,0.2\nb,0.3,0.4\n",
        "unit,a,b\nB,0.3,0.4\nA,0.1,0.2\n",
        "unit,a,b,note\na,0.1,0.2,checked\nb,0.3,0.4,\n",
        "a,b,note\n0.1,0.2,checked\n0.3,0.4,\n",
        "a;b;unit\n10%;20%;a\n30%;40%;b\n",
    ],
)
def test_matrix_layouts_are_read(read_content, content):
    matrix = read_content(content).to_matrix()
    assert (matrix.names, matrix.values.tolist()) == (["a", "b"], [[0.1, 0.2], [0.3, 0.4]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n1,2\n", "1 rows and 2 columns"),
        ("a,b\n1,2\n3,4\n5,6\n", "3 rows and 2 columns"),
        (",a,b,c\na,1,2,3\nb,3,4,5\n", "2 rows and 3 columns"),
        (",a,b\na,1,2\nc,3,4\n", "a row 'c' but no such column"),
        (",a,b\na,1,2\na,3,4\n", "a second row for 'a'"),
    ],
)
def test_malformed_matrix_is_rejected(read_content, content, message):
    with pytest.raises(InputError, match=message):
        read_content(content).to_matrix()
