"""The manual's examples run, its links resolve, and it matches the code and the results."""

import re
import sys

import pandas as pd
import pytest

from replication.boltzmann.chain_study import ChainSettings
from replication.boltzmann.plan import Steps
from replication.election.experiments import Run
from replication.election.settings import ElectionSettings, PollSettings, ScoringSettings
from replication.params import Params
from replication.sampling.settings import DimodSettings, EmulatorSettings, GibbsSettings, QpuSettings
from replication.studies.staleness import STUDIES
from tests.pipeline.projects import ROOT, extract_code_blocks, run_command

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PAGES_WITH_EXAMPLES = [
    page
    for page in PAGES
    if page.name != "contributing.md" and extract_code_blocks(page, "sh") + extract_code_blocks(page, "python")
]


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES_WITH_EXAMPLES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    for name in ("params.yaml", "data"):
        (tmp_path / name).symlink_to(ROOT / name)
    run_command(tmp_path, "replication", "examples", "examples")
    for script in extract_code_blocks(page, "sh"):
        assert run_command(tmp_path, "sh", "-ec", script)
    run_command(tmp_path, sys.executable, "-c", "\n".join(extract_code_blocks(page, "python")))


@pytest.mark.parametrize("page", [*PAGES, ROOT / "figures/README.md"], ids=lambda page: page.name)
def test_links_resolve(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


def test_every_parameter_page_and_study_is_documented():
    manual, readme, guide = (
        (ROOT / name).read_text("utf-8") for name in ("docs/parameters.md", "README.md", "docs/replication.md")
    )
    groups = (Params, Run, ElectionSettings, PollSettings, ScoringSettings, ChainSettings, Steps)
    groups += (GibbsSettings, EmulatorSettings, DimodSettings, QpuSettings)
    assert [key for group in groups for key in group.model_fields if f"`{key}`" not in manual] == []
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
    assert [study for study in STUDIES if f"`{study}`" not in guide] == []


def test_readme_findings_match_results():
    scorecard = pd.read_csv(ROOT / "paper/scorecard.csv").set_index(["run", "claim"])
    values, recorded = scorecard["ours"], ROOT / "data/recorded"
    tutorial_verdicts = scorecard.loc["qelm", "verdict"].drop("qelm.overscrambling")
    gaps = pd.read_csv(recorded / "party_coding/gaps.csv").query("year == 2016 and sampler == 'gibbs'")
    gaps = gaps.set_index("coding")["gap"]
    r2 = pd.read_csv(recorded / "effective_step/collapse.csv").set_index("beta_measure").loc["response", "r2"]
    open_gaps = pd.read_csv(recorded / "sensitivity/claims.csv").query("claim == 'forecast.gap'")["ours"]
    variants = pd.read_csv(recorded / "robustness/claims.csv").query("claim == 'forecast.gap'")
    variants = variants.pivot(index="variant", columns="coding", values="ours")
    shifts = variants["democratic"] - variants["republican"]
    phrases = (
        f"**{gaps['democratic'] - gaps['republican']:.1f} points**",
        f"the Gibbs sampler gives **{values['reference_ideal', 'forecast.gap']:.1f}**",
        f"explains **{r2:.0%}**",
        f"**{values['reference', 'correlation.top_ten']:.0f} of the top ten**",
        f"**{(tutorial_verdicts == 'reproduced').sum()} of {len(tutorial_verdicts)} numbers**",
        f"by {shifts.min():.0f} to {shifts.max():.0f} points",
        f"The emulator gives {values['reference', 'forecast.gap']:.1f}",
        f"the gap is {open_gaps.min():.0f} to {open_gaps.max():.0f}",
        f"closest races share {scorecard.loc[('reference', 'correlation.top_ten'), 'null']:.0f}",
    )
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [phrase for phrase in phrases if phrase not in readme] == []
