"""Numbers, shares and dates."""

import numpy as np
import pytest

from replication.runtime.errors import InputError


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("+3", 3),
        (".5", 0.5),
        ("0,125", 0.125),
        ("−2,5", -2.5),
        ("(4)", -4),
        ("1,5E-03", 0.0015),
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1\u202f234", 1234),
        ("1'234'567", 1234567),
        ("１２", 12),
    ],
)
def test_number_formats_are_parsed(make_column, text, value):
    assert make_column(text).numbers().tolist() == [value]


@pytest.mark.parametrize("text", ["", "NA", "inf", "1e999", "1_000", "1,23,4", "1 2", "yes", "#DIV/0!"])
def test_non_numbers_are_rejected(make_column, text):
    with pytest.raises(InputError, match="row 3, column 'x': expected a number"):
        make_column("1", text).numbers()


def test_missing_values_are_allowed_on_request(make_column):
    assert np.isnan(make_column("1", "", "N/A").numbers(missing=True)).tolist() == [False, True, True]
    assert np.isnat(make_column("2016-11-08", "").dates(missing=True)).tolist() == [False, True]
    assert make_column("a", "").text(missing=True) == ["a", ""]
    with pytest.raises(InputError, match="the cell is empty"):
        make_column("a", "").text()


def test_decimal_mark_is_inferred_or_specified(make_column, read_content):
    with pytest.raises(InputError, match=r"could be 1234 or 1\.234\n.*\n.*decimal='comma'"):
        make_column("1,234").numbers()
    assert make_column("1,234", decimal="point").numbers()[0] == 1234
    assert make_column("1,234", decimal="comma").numbers()[0] == 1.234
    assert make_column("1,234", "0,5").numbers()[0] == 1.234
    assert read_content("x;y\n1.234;0,5\n").column("x").numbers()[0] == 1234
    assert read_content("x,y\n1.234,5\n").column("x").numbers()[0] == 1.234


@pytest.mark.parametrize(
    ("cells", "shares"),
    [(("0.2", "1"), [0.2, 1]), (("20", "0.5", "99"), [0.2, 0.005, 0.99]), (("0.5%", "1%"), [0.005, 0.01])],
)
def test_share_scale_is_inferred(make_column, cells, shares):
    assert make_column(*cells).shares().tolist() == shares


@pytest.mark.parametrize(
    ("cells", "name", "signed"),
    [
        (("0.5", "0.2", "1.2"), "x", False),
        (("0.5", "20%"), "x", False),
        (("0.5", "0.2"), "pct", False),
        (("0.5", "-0.2"), "margin", True),
    ],
)
def test_ambiguous_scale_requires_option(make_column, cells, name, signed):
    with pytest.raises(InputError, match=r"scale='?percent"):
        make_column(*cells, name=name).shares(signed=signed)
    assert make_column(*cells, name=name, scale="percent").shares(signed=signed)[0] == 0.005


@pytest.mark.parametrize(("text", "scale"), [("101", None), ("-0.1", None), ("55", "fraction")])
def test_share_out_of_range_is_rejected(make_column, text, scale):
    with pytest.raises(InputError, match="expected a share from 0"):
        make_column(text, scale=scale).shares()


@pytest.mark.parametrize(
    "text",
    [
        "2016-10-25",
        "2016/10/25",
        "20161025",
        "2016-10-25T23:30:00-05:00",
        "10/25/2016",
        "10/25/16 9:00 PM",
        "25.10.2016",
        "25-Oct-16",
        "October 25, 2016",
        "Tuesday, 25th October 2016",
        "42668",
        "Tue Oct 25 14:00:00 UTC 2016",
        "00:00:48 25 Oct 2016",
        "25OCT2016",
        "2016-10-25 00:00:00+00:00",
    ],
)
def test_date_formats_are_parsed(make_column, text):
    assert str(make_column(text).dates()[0]) == "2016-10-25"


@pytest.mark.parametrize("text", ["October 2016", "25 Oct", "2016-02-30", "13/13/2016", "soon", "7"])
def test_non_dates_are_rejected(make_column, text):
    with pytest.raises(InputError, match="expected a date"):
        make_column(text).dates()


@pytest.mark.parametrize(("separator", "expected"), [(".", "day-first"), ("/", "month-first")])
def test_likeliest_date_order_depends_on_separator(make_column, separator, expected):
    with pytest.raises(InputError) as caught:
        make_column(*(f"01{separator}0{number}{separator}2030" for number in (3, 4, 5))).dates()
    assert caught.value.alternatives[0] == {"date_order": expected}


def test_date_order_is_inferred_or_specified(make_column):
    with pytest.raises(InputError, match="date_order='day-first'"):
        make_column("03/04/2016").dates()
    assert str(make_column("03/04/2016", date_order="month-first").dates()[0]) == "2016-03-04"
    assert str(make_column("03/04/2016", "25/04/2016").dates()[0]) == "2016-04-03"
    with pytest.raises(InputError, match="has the day first, but"):
        make_column("25/04/2016", "04/25/2016").dates()
    with pytest.raises(InputError, match="does not fit `date_order=month-first`"):
        make_column("25/04/2016", date_order="month-first").dates()


@pytest.mark.parametrize("cells", [(0.4, 0.7, 55, 60), (0.4, 55, 60, 70), (0.6, 0.7, 0.8, 0.9, 3, 55, 60, 70)])
def test_fractions_among_percentages_are_ambiguous(make_column, cells):
    with pytest.raises(InputError, match="looks like a fraction"):
        make_column(*cells).shares()
    assert make_column(*cells, scale="percent").shares()[0] == pytest.approx(cells[0] / 100)


@pytest.mark.parametrize("cells", [(0.4, 0.7, 3, 55, 60), (0.1, 50, 99.9)])
def test_small_percentages_with_neighbours_are_percentages(make_column, cells):
    assert make_column(*cells).shares()[0] == pytest.approx(cells[0] / 100)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *((text, "1949-04-01T00:00:00") for text in ("1949-04", "1949M04", "Apr 1949", "1949 Apr", "1949 Q2")),
        ("19490401", "1949-04-01T00:00:00"),
        ("2016-12-31T13:05:09+01:00", "2016-12-31T13:05:09"),
        ("12/31/2016 12:30 AM", "2016-12-31T00:30:00"),
        ("Dec 31, 2016 1:30 pm", "2016-12-31T13:30:00"),
    ],
)
def test_times_and_periods_are_parsed(make_column, text, expected):
    assert make_column(text).has_dates()
    assert str(make_column(text).times()[0]) == expected


@pytest.mark.parametrize("text", ["42000", "2016", "10010101", "1.5", "May", "Room 2016"])
def test_has_dates_is_false_for_other_cells(make_column, text):
    assert not make_column(text).has_dates()
