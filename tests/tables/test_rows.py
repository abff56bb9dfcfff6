"""Row selection, whitespace-separated columns, and headerless files."""

import pytest

from replication.runtime.errors import InputError
from replication.tables import read_table

RACES = "office,year,x\nP,2016,1\nS,2016.0,2\nH,2016,3\np,2020,4\n,2020,5\n"


@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        (["office=P"], [1, 4]),
        (["Office = p", "year=2016"], [1]),
        (["office=S", "office=H"], [2, 3]),
        (["year=2016", "office!=H"], [1, 2]),
        (["office="], [5]),
    ],
)
def test_filter_rows_selects_matches(read_content, conditions, expected):
    table = read_content(RACES).filter_rows(conditions)
    assert table.column("x").numbers().tolist() == expected
    assert table.notes[0].startswith(f"{5 - len(expected)} rows")


@pytest.mark.parametrize(
    ("conditions", "message"),
    [
        (["office"], "expected COLUMN=VALUE; the columns are 'office', 'year', 'x'"),
        (["race=P"], "the columns are 'office', 'year', 'x'"),
        (["office=G"], "matches no row; the values are 'P', 'S'"),
        (["office=S", "year=2020"], "no row meets all"),
    ],
)
def test_invalid_condition_lists_available_values(read_content, conditions, message):
    with pytest.raises(InputError, match=message):
        read_content(RACES).filter_rows(conditions)


def test_space_separator_requires_equal_cell_counts(read_content):
    table = read_content('# a note, with a comma\n  x  "y z"\n  1.250  -1 \n\n  2  1\n')
    assert (table.names, table.column("x").numbers().tolist()) == (["x", "y z"], [1.25, 2])
    assert read_content("state\nNew York\nNew Mexico\n").names == ["state"]
    assert read_content("a b,c\nd e,1\n").names == ["a b", "c"]


@pytest.mark.parametrize(
    ("content", "first"),
    [
        ("0010\n0110\n", ["0010"]),
        ("1 -1\n1 1\n", ["1", "-1"]),
        ("57,0,1\n3,1,0\n4,0,1\n", ["57", "0", "1"]),
        ("left,y,?\nright,y,n\nleft,n,y\n", ["left", "y", "?"]),
        ("a,b\n1,0\n", ["1", "0"]),
        ("0,1,2\n1,1,0\n0,0,1\n", ["1", "1", "0"]),
    ],
)
def test_headerless_file_is_detected(tmp_path, content, first):
    (path := tmp_path / "t").write_text(content)
    assert [column.get_cell(0) for column in read_table(path, header_optional=True).columns] == first


def test_comment_with_matching_width_is_header(read_content):
    assert read_content("# about these data here\n#\n# year mean\n1980 3.5\n1981 4\n").names == ["year", "mean"]
    assert read_content("# a note\nyear mean\n1980 3.5\n").names == ["year", "mean"]
    assert read_content("# year,mean\n1980,3.5\n").column("year").numbers().tolist() == [1980]
