"""Generates figures/README.md, which lists every exhibit with the sources' own first."""

from itertools import groupby
from pathlib import Path

import pandas as pd

from replication.exhibits.kit.catalogue import ExhibitEntry
from replication.exhibits.kit.sources import SOURCE_EXHIBITS

_INTRODUCTION = """# Gallery

`make repro` writes this page. The sources' figures and tables come first, in their order, and then our own. Each has a
notebook that draws it from recorded or fresh samples; `make notebooks` opens them. A footer names the input and the
sampler. The [scorecard](../paper/scorecard.csv) defines each claim. An asterisk marks a calibrated claim: one whose
published value was in view when a setting was chosen.
"""


def format_gallery(
    entries: dict[str, ExhibitEntry], walkthrough_titles: dict[str, str], figures_directory: Path, claims: pd.DataFrame
) -> str:
    """Return the gallery as Markdown. `claims` holds the scorecard's rows for the report's runs."""
    sections = [_INTRODUCTION]
    source_names = [name for name in SOURCE_EXHIBITS if name in entries]
    for source, names in groupby(source_names, lambda name: SOURCE_EXHIBITS[name].source):
        sections.append(f"## {source}\n")
        for name in names:
            verdicts = _format_verdicts(SOURCE_EXHIBITS[name].select_claims(claims))
            sections.append(_format_section(entries[name], figures_directory, verdicts))
    links = [f"- [{title}](notebooks/{name}.ipynb)\n" for name, title in walkthrough_titles.items()]
    sections += ["## Walk-throughs\n", "".join(links), "## Our own exhibits\n"]
    sections += [_format_section(entries[name], figures_directory) for name in entries if name not in source_names]
    return "\n".join(sections)


def _format_section(entry: ExhibitEntry, figures_directory: Path, verdicts: str = "") -> str:
    name = entry.name
    _, body, *_, footer = (figures_directory / f"{name}.md").read_text("utf-8").strip().split("\n\n")
    if body.startswith("|"):  # only a figure has its footer in the image
        body += f"\n\n{footer}"
    links = f"[Explanation]({name}.md) · [Notebook](notebooks/{name}.ipynb) · [Numbers]({name}.csv)"
    return f"### {entry.title}\n\n{verdicts}{body}\n\n{links}\n"


def _format_verdicts(claims: pd.DataFrame) -> str:
    """List each run's claims by verdict. `correlation.distance` stands for Table 2's twenty values."""
    claims = claims[~claims["claim"].str.startswith("correlation.value")]
    if claims.empty:
        return "The source gives no number to compare.\n\n"
    lines = []
    for (run, sampler), run_claims in claims.groupby(["run", "sampler"], sort=False):
        lines.append(f"- Run `{run}` ({sampler}).")
        for verdict, rows in run_claims.groupby("verdict"):
            names = (f"`{row.claim}`" + (r"\*" if row.calibrated else "") for row in rows.itertuples())
            lines.append(f"  - {verdict.capitalize()}: {', '.join(names)}")
    return "\n".join(lines) + "\n\n"
