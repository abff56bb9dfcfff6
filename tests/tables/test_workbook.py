import io
from datetime import date

import pytest
from openpyxl import Workbook

from replication.runtime.errors import InputError


def serialize_workbook(book):
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def test_typed_cells_are_preserved(read_content):
    book = Workbook()
    for row in (["Title"], [], ["date", "share", "x", "flag"], [date(2016, 3, 4), 0.007, 1.234, True]):
        book.active.append(row)
    book.active["B4"].number_format = "0.0%"
    table = read_content(serialize_workbook(book))
    assert str(table.column("date").dates()[0]) == "2016-03-04"
    assert table.column("share").shares()[0] == pytest.approx(0.007)
    assert table.column("x").numbers()[0] == 1.234
    assert table.column("flag").numbers(booleans=True)[0] == 1


@pytest.mark.parametrize("hints", [(), ("x",)])
def test_note_and_hidden_sheets_are_skipped(read_content, hints):
    book = Workbook()
    book.active.append(["About these data"])
    for title, value in (("Old", 1), ("Data", 2)):
        sheet = book.create_sheet(title)
        sheet.append(["x", "y"])
        sheet.append([value, "text"])
    book["Old"].sheet_state = "hidden"
    table = read_content(serialize_workbook(book), hints)
    assert table.column("x").numbers().tolist() == [2]
    with pytest.raises(InputError, match="sheet 'Data', row 2, column 'y'"):
        table.column("y").numbers()


@pytest.mark.parametrize(
    ("layout", "expected"),
    [("0%", "80%"), ('0.0" %"', "0.8%"), ("0.0\\%", "0.8%"), ("0.0_%", "0.8"), ('"up "0%;[Red]-0%', "80%")],
)
def test_only_a_bare_percent_sign_scales_a_cell(read_content, layout, expected):
    book = Workbook()
    for row in (["x"], [0.8]):
        book.active.append(row)
    book.active["A2"].number_format = layout
    assert read_content(serialize_workbook(book)).column("x").get_cell(0) == expected


def test_styled_empty_cell_does_not_count_towards_limit(read_content, monkeypatch):
    monkeypatch.setattr("replication.tables.grid.MAX_WORKBOOK_CELLS", 4)
    book = Workbook()
    for row in (["x", "y"], [1, 2]):
        book.active.append(row)
    book.active["Z500"].number_format = "0.0"
    assert len(read_content(serialize_workbook(book))) == 1
