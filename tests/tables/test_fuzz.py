"""Arbitrary input gives a result or an InputError, and written values round-trip."""

import csv
import io
from contextlib import suppress
from datetime import date

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from replication.runtime.errors import InputError
from replication.tables import dates, numbers

PIECES = [*"0123456789.,;-+/:%()eET '\"\t\n\r|−²٣\x00\ufeff", "x", "a", "NA", "yes", "Oct", "2016", "9" * 30]
cells = st.lists(st.sampled_from(PIECES), max_size=8).map("".join) | st.text(max_size=8)
words = st.sampled_from(["", "a", "b", "x", "0", "1", "0,5", "1.234", "5%", "3/4/16", "1 Oct 2016"])
grids = st.lists(st.lists(words | words | cells, max_size=4), max_size=6)


def convert_all_columns(read_content, content, hints=()):
    with suppress(InputError):
        table = read_content(content, hints)
        with suppress(InputError):
            matrix = table.to_matrix()
            assert matrix.values.shape == (len(matrix.names),) * 2
        for column in table.columns:
            for convert in (column.text, column.numbers, column.shares, column.dates):
                with suppress(InputError):
                    assert len(convert(missing=True)) == len(table)


@settings(max_examples=150)
@given(grids, st.sampled_from(",;\t"), st.sampled_from([(), ("x",)]))
def test_arbitrary_grid_raises_only_input_error(read_content, rows, separator, hints):
    convert_all_columns(read_content, "\n".join(map(separator.join, rows)), hints)


@settings(max_examples=60)
@given(st.sampled_from([b"", b"x,y\n1,", b"\xff\xfe", b"\xef\xbb\xbf", b"PK\x03\x04"]), st.binary(max_size=40))
def test_arbitrary_bytes_raise_only_input_error(read_content, start, rest):
    convert_all_columns(read_content, start + rest)


@settings(max_examples=300)
@given(cells)
def test_arbitrary_cell_parses_without_error(text):
    assert np.isfinite(list(numbers.parse_number(text).values())).all()
    assert [len(days) for days in dates.parse_dates([text]).values()] == [1, 1]


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=5), st.booleans())
def test_numbers_round_trip(make_column, values, comma):
    texts = [repr(value).replace(".", "," if comma else ".") for value in values]
    assert make_column(*texts, decimal="comma" if comma else "point").numbers().tolist() == values


@given(
    st.dates(date(1970, 1, 1), date(2060, 1, 1)),
    st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%d.%m.%y", "%d %B %Y", "%b %d, %Y", "%Y %b %d"]),
)
def test_dates_round_trip(make_column, day, layout):
    assert make_column(day.strftime(layout), date_order="day-first").dates()[0] == np.datetime64(day)


@given(st.lists(st.text('ab,;"|', min_size=1, max_size=5), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_names_with_separators_round_trip(read_content, names, separator):
    rows = [("name", "x"), *((name, 1) for name in names)]
    csv.writer(buffer := io.StringIO(), delimiter=separator).writerows(rows)
    assert read_content(buffer.getvalue(), ["name", "x"]).column("name").text() == names
