"""The report and its supplement."""

import re
from importlib import import_module
from pathlib import Path

import pytest

from replication.exhibits.kit.catalogue import find_exhibits
from replication.exhibits.kit.sources import SOURCE_EXHIBITS
from replication.params import load_params
from tests.pipeline.projects import ROOT, edit_yaml

OUTPUTS = ("paper/paper.pdf", "paper/supplement.pdf", "figures/README.md", "results/studies/stale.json")


def list_shown_exhibits(paths):
    return [name for path in paths for name in re.findall(r'#show-exhibit\("(\w+)"', path.read_text("utf-8"))]


def build_report():
    """Run every stage in the working directory, and return the contents of `OUTPUTS`."""
    commands = [("validate",), ("qelm",), ("raw",), ("targets",), *(("sample", run) for run in load_params().runs)]
    later_stages = ("sample_chains", "summary", "chain_summary", "recorded", "scorecard", "exhibits", "paper")
    for stage, *arguments in [*commands, *((stage,) for stage in later_stages)]:
        import_module(f"replication.stages.{stage}").main(*arguments)
    return {name: Path(name).read_bytes() for name in OUTPUTS}


def test_main_text_has_at_most_ten_pages():
    page_count = len(re.findall(rb"/Type\s*/Page\b", (ROOT / "paper/paper.pdf").read_bytes()))
    assert 0 < page_count <= 10


def test_every_exhibit_is_shown_once_and_sources_are_in_main_text():
    paths = sorted((ROOT / "paper/source").glob("*.typ"))
    assert sorted(list_shown_exhibits(paths)) == sorted(find_exhibits())
    main_text = [path for path in paths if not path.name.startswith("supplement")]
    assert set(SOURCE_EXHIBITS) <= set(list_shown_exhibits(main_text))


@pytest.mark.slow
def test_added_runs_do_not_change_report(project, monkeypatch):
    monkeypatch.chdir(project)
    expected = build_report()
    run = {"source": "fivethirtyeight", "targets": "paper", "sampler": "gibbs"}
    added_runs = {f"added_{index}": run | {"election": {"slope": index / 10}} for index in range(1, 11)}
    edit_yaml(project / "params.yaml", lambda params: params["runs"].update(added_runs))
    actual = build_report()
    assert "added_10" in Path("paper/scorecard.csv").read_text("utf-8")
    assert [name for name in OUTPUTS if actual[name] != expected[name]] == []
