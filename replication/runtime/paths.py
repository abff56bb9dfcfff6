"""The stages' paths, relative to the project directory. dvc.yaml lists the same paths."""

from pathlib import Path

PARAMS = Path("params.yaml")
RAW = Path("data/raw")
TARGETS = Path("data/targets")
SAMPLES = Path("data/samples")
REFERENCE = Path("data/reference")
COLLECTED = Path("data/collected")
RECORDED = Path("data/recorded")
RESULTS = Path("results")
FIGURES = Path("figures")
PAPER = Path("paper")
NOTEBOOKS = FIGURES / "notebooks"
WALKTHROUGHS = Path("walkthroughs")
BUILDING = "REPLICATION_BUILDING"
"""Environment variable that the pipeline sets for its notebooks. Only then may they write to FIGURES."""

PACKAGE = Path(__file__).parents[1]
TEMPLATE = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parent
"""The shipped project files: inside the package in a wheel, and beside it in a checkout."""


def find_project() -> Path:
    """Return the working directory or its nearest ancestor that has a params.yaml, or else TEMPLATE."""
    cwd = Path.cwd()
    return next((directory for directory in (cwd, *cwd.parents) if (directory / PARAMS).is_file()), TEMPLATE)
