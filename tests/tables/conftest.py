import pytest

from replication.tables import Conventions, read_table


@pytest.fixture(scope="session")
def read_content(tmp_path_factory):
    """Read text or bytes as the file `t.csv`. Other keywords are conventions."""
    path = tmp_path_factory.mktemp("tables") / "t.csv"

    def read_content(content, hints=(), **conventions):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, hints=hints, conventions=Conventions(**conventions))

    return read_content


@pytest.fixture(scope="session")
def make_column(read_content):
    """Read the given cells as a column of a semicolon-separated file."""

    def make_column(*cells, name="x", **conventions):
        return read_content(f"id;{name}\n" + "".join(f"r;{cell}\n" for cell in cells), **conventions).column(name)

    return make_column
