import pytest

from tests.pipeline.projects import copy_project


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An unbuilt project with small parameters. The working directory is its `figures/notebooks`."""
    directory = copy_project(tmp_path / "project")
    (directory / "figures/notebooks").mkdir(parents=True)
    monkeypatch.chdir(directory / "figures/notebooks")
    return directory
