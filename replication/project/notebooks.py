"""What an exhibit's notebook calls: compute the exhibit for given parameters, and display it."""

import os
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType
from typing import Any

import pandas as pd
from IPython.display import Image, Markdown

from replication.exhibits.kit.comparison import save_side_by_side, tabulate_claims
from replication.exhibits.kit.exhibit import Numbers, format_markdown_table, save_exhibit
from replication.exhibits.kit.sources import SOURCE_EXHIBITS
from replication.runtime.errors import InputError
from replication.runtime.files import read_json
from replication.runtime.paths import BUILDING, FIGURES, PAPER, RESULTS, find_project


@dataclass(frozen=True)
class ExhibitResult:
    """An exhibit's data for one set of parameters.

    Attributes
    ----------
    exhibit : module
    numbers : Numbers
    claims : DataFrame or None
        The scorecard's rows for a source's exhibit. None for any other exhibit.
    baseline : ExhibitResult or None
        The result for the unchanged params.yaml, if any parameter was changed.
    output_directory : Path or None
        Where `show_exhibit` saves the files.
    """

    exhibit: ModuleType
    numbers: Numbers
    claims: pd.DataFrame | None
    baseline: ExhibitResult | None = None
    output_directory: Path | None = None

    def show_exhibit(self) -> Image | Markdown:
        """Draw the exhibit, beside its baseline if it has one, and save the files if there is an output directory."""
        with tempfile.TemporaryDirectory() as temporary_directory:
            directory = self.output_directory or Path(temporary_directory)
            image_path = save_exhibit(self.exhibit, self.numbers, directory)
            if self.baseline:
                baseline_path = save_exhibit(self.exhibit, self.baseline.numbers, directory / "baseline")
                images = {"Baseline": baseline_path, "With changes": image_path}
                image_path = image_path.with_suffix(".comparison.png")
                save_side_by_side(images, image_path)
            elif hasattr(self.exhibit, "cells"):
                return Markdown(f"{format_markdown_table(self.exhibit, self.numbers)}\n\n{self.numbers.origin}")
            elif BUILDING in os.environ and image_path.stem not in SOURCE_EXHIBITS:
                return Markdown(f"![{image_path.stem}](../{image_path.name})")  # avoids committing the image twice
            return Image(image_path.read_bytes())

    def show_claims(self) -> Markdown:
        """Tabulate the published values beside ours, and beside the baseline's if there is one."""
        if self.claims is None or self.claims.empty:
            return Markdown("The source publishes no number to compare with this result.")
        table = tabulate_claims(self.claims, self.baseline.claims if self.baseline else None)
        return Markdown(table.to_markdown(index=False, disable_numparse=True))


def compute_exhibit(
    exhibit: ModuleType,
    samples: str = "recorded",
    changes: Mapping[str, Any] | None = None,
    figures: str | Path | None = None,
) -> ExhibitResult:
    """Load an exhibit's data from the last build, or compute it.

    Parameters
    ----------
    exhibit : module
        A module of `replication.exhibits`.
    samples : {"recorded", "fresh"}
        Whether a recording with a matching plan may replace sampling.
    changes : mapping, optional
        New values by dotted key of params.yaml.
    figures : path, optional
        Output directory. Recordings are saved in, and reused from, its subdirectory `recordings`.
    """
    if samples not in ("recorded", "fresh"):
        raise InputError(f"samples: expected 'recorded' or 'fresh', got {samples!r}")
    project, group = find_project(), exhibit.__name__.split(".")[-2]
    if figures is not None and Path(figures).resolve() == (project / FIGURES).resolve():
        raise InputError(f"figures: {figures} is the pipeline's output directory; choose another")
    build_results = project / RESULTS / group
    if samples == "recorded" and not changes and figures is None and build_results.is_dir():
        result = _load_result(exhibit, build_results, project / PAPER / "scorecard.csv")
        return replace(result, output_directory=project / FIGURES if BUILDING in os.environ else None)

    from replication.project.recompute import recompute  # imports the samplers, which a redraw does not need

    output_directory = None if figures is None else Path(figures)
    with tempfile.TemporaryDirectory() as temporary_directory:
        computed = recompute(
            project,
            group,
            _get_roles(exhibit),
            changes or {},
            Path(temporary_directory),
            fresh=samples == "fresh",
            recordings_directory=output_directory and output_directory / "recordings",
        )
        result = _load_result(exhibit, computed.results, computed.results / "scorecard.csv")
        if computed.baseline:
            baseline = _load_result(exhibit, computed.baseline, computed.baseline / "scorecard.csv")
            origin = f"CHANGED: {computed.description}. {result.numbers.origin}"
            result = replace(result, numbers=replace(result.numbers, origin=origin), baseline=baseline)
    return replace(result, output_directory=output_directory)


def _get_roles(exhibit: ModuleType) -> tuple[str, ...]:
    return getattr(exhibit, "ROLES", ("headline",))


def _load_result(exhibit: ModuleType, results: Path, scorecard_path: Path) -> ExhibitResult:
    *_, group, name = exhibit.__name__.split(".")
    claims = None
    if name in SOURCE_EXHIBITS and SOURCE_EXHIBITS[name].claim_prefixes:
        claims = SOURCE_EXHIBITS[name].select_claims(pd.read_csv(scorecard_path, dtype={"published": str}))
        if group == "election":
            index = read_json(results / "index.json")
            claims = claims[claims["run"].isin(index[role] for role in _get_roles(exhibit))]
    return ExhibitResult(exhibit, exhibit.numbers(results), claims)
