"""The reader of users' tables (delimited text, xlsx, DataFrames and arrays), and the writer of result tables.

    table = read_table(path, hints=["state", "probability"], conventions=Conventions(scale="percent"))
    states = table.column("state", "state name").text()     # list[str]; later names are aliases
    probabilities = table.column("probability").shares()    # floats from 0 to 1
    raise table.column("state").make_error(3, "unknown")    # polls.csv, row 7, column 'state': unknown

A `row` argument counts data rows from 0; messages show the row of the source. Only the requested columns are
converted, so the others may hold anything. Every fault in the input is an InputError.
"""

from replication.tables.column import Column
from replication.tables.conventions import Conventions
from replication.tables.reading import Source, format_source, get_source_paths, read_array, read_table
from replication.tables.table import Matrix, Table
from replication.tables.writing import write_table

__all__ = [
    "Column",
    "Conventions",
    "Matrix",
    "Source",
    "Table",
    "format_source",
    "get_source_paths",
    "read_array",
    "read_table",
    "write_table",
]
