"""A joint search of the choices that the original leaves open, for settings that give its published numbers.

The first round is a Sobol design over wide ranges, and the held-out check uses it alone. Its ranges, the split of
Table 2 and the selection rule were fixed before it ran, but after prototypes that used the whole table. The second
round samples around the first round's best settings.
docs/inferred.md explains both.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri
from scipy.stats import qmc

from replication.boltzmann.runner import run_plan
from replication.claims import table_2
from replication.claims.published import FORECAST_GAP
from replication.params import Params
from replication.runtime.parallel import run_jobs
from replication.studies.interpretations import (
    HELD_OUT_STATES,
    TABLE_STATES,
    TRAINING_STATES,
    compute_subset_distance,
    score_interpretations,
)
from replication.studies.variants import ELECTION_KEYS, RunVariant, shrink_params

KEYS = ELECTION_KEYS
SIZES = {"gibbs": {"national_errors": 9, "reads": 512}, "emulator": {"national_errors": 9, "reads": 256}}
ORIGIN = (
    "FiveThirtyEight's margins, equations 6-7; Gibbs sampler and annealer emulator (no quantum hardware), "
    "with 9 national errors and 512 and 256 reads."
)
RANGES = {"slope": (0.15, 1.2), "error_range": (1.5, 10.0), "bias_step": (0.03, 3.0), "coupling_step": (0.03, 0.3)}
"""Each is sampled log-uniformly."""
TRAINED = [*RANGES, "past_elections"]
DISCRETE = ["reading", "pooling", "electors", "past_elections"]
PAIRINGS = ["paired", "unpaired"]
_ROUNDING = {"slope": 0.1, "error_range": 0.5, "bias_step": 0.05, "coupling_step": 0.05}
_ELITE_COUNT = 8
"""The number of first-round settings to which the second round's distribution is fitted."""


@dataclass(frozen=True)
class SearchBudget:
    sizes: dict[str, dict[str, int]]
    """For each sampler, the changes that make its runs smaller."""
    first_round: int = 128
    second_round: tuple[int, int] = (48, 16)
    """Additional settings for the unpaired interpretation, and for the runner-up."""
    retrained: int = 4
    """The emulator trains this many of the first round's best settings under each pairing, and twice as many of those
    that come nearest to fitting."""
    swing_steps: tuple[float, ...] = (0.1, 0.3, 1.0, 2.0, 3.0, 5.0)
    splits: int = 1000


def run_study(params: Params) -> dict[str, pd.DataFrame]:
    return _run_search(params, SearchBudget(SIZES))


def run_miniature(params: Params) -> dict[str, pd.DataFrame]:
    return _run_search(shrink_params(params), SearchBudget({"gibbs": {}, "emulator": {}}, 2, (1, 1), 1, (0.3,), 2))


def _run_search(params: Params, budget: SearchBudget) -> dict[str, pd.DataFrame]:
    settings = sample_initial_settings(budget.first_round).assign(round=1)
    first = _train_and_score(params, "gibbs", budget.sizes["gibbs"], settings)

    runner_up = _compute_misfit(first).groupby(first["reading"]).min().drop("unpaired").idxmin()
    for reading, count in zip(("unpaired", runner_up), budget.second_round, strict=True):
        nearest = settings.loc[_select_best_settings(first[first["reading"] == reading], _ELITE_COUNT)]
        settings = pd.concat([settings, sample_nearby_settings(nearest, count).assign(round=2)], ignore_index=True)
    gibbs_rows = pd.concat(
        [first, _train_and_score(params, "gibbs", budget.sizes["gibbs"], settings[settings["round"] == 2])]
    )

    min_distances = first.groupby(["reading", "setting"])["choosing"].min()
    best = [setting for pairing in PAIRINGS for setting in min_distances[pairing].nsmallest(budget.retrained).index]
    best_overall = _select_best_settings(gibbs_rows, 2 * budget.retrained)
    retrained = settings.loc[sorted({*best, *best_overall})]
    emulator_rows = _train_and_score(params, "emulator", budget.sizes["emulator"], retrained)

    all_rows = pd.concat([gibbs_rows, emulator_rows], ignore_index=True)
    all_rows["blind_to_held_out"] = (all_rows["round"] == 1) & (
        (all_rows["sampler"] == "gibbs") | all_rows["setting"].isin(best)
    )
    search = all_rows[all_rows["reading"].isin(PAIRINGS)]
    network_count = budget.sizes["gibbs"].get("national_errors", params.election.national_errors)
    choices = summarise_choices(search, params, network_count)
    return {
        "search": search.drop(columns=[*TABLE_STATES, "blind_to_held_out"]),
        "choices": choices,
        "readings": summarise_interpretations(all_rows),
        "nulls": score_null_models(TRAINING_STATES, HELD_OUT_STATES),
        "splits": score_random_splits(
            first[first["reading"].isin(PAIRINGS)], budget.splits, np.random.default_rng(params.seed)
        ),
        "swing": _sweep_bias_step(params, choices.set_index("choice")["middle"], budget.swing_steps).drop(
            columns=TABLE_STATES
        ),
    }


def sample_initial_settings(count: int) -> pd.DataFrame:
    """Return a low-discrepancy design over RANGES. It does not depend on the seed."""
    cube = _sample_sobol(count)
    low, high = np.log(list(RANGES.values())).T
    return _build_settings(low + (high - low) * cube[:, :-1], cube[:, -1])


def sample_nearby_settings(elite_settings: pd.DataFrame, count: int) -> pd.DataFrame:
    """Return log-normal settings with the mean and the regularised covariance of `elite_settings`."""
    cube, logs = _sample_sobol(count), np.log(elite_settings[list(RANGES)].to_numpy())
    root = np.linalg.cholesky(np.cov(logs.T) + 0.1**2 * np.eye(len(RANGES)))
    return _build_settings(logs.mean(axis=0) + ndtri(cube[:, :-1]) @ root.T, cube[:, -1])


def _sample_sobol(count: int) -> np.ndarray:
    """Return Sobol points strictly inside the unit cube, with an axis for each trained choice."""
    power = int(np.ceil(np.log2(count)))
    return qmc.Sobol(len(TRAINED), scramble=False).random_base2(power)[:count] + 0.5 / 2**power


def _build_settings(logs: np.ndarray, uniforms: np.ndarray) -> pd.DataFrame:
    low, high = np.array(list(RANGES.values())).T
    points = pd.DataFrame(np.exp(logs).clip(low, high), columns=list(RANGES)).round(3)
    return points.assign(past_elections=np.where(uniforms < 0.5, 11, 12))


def _compute_misfit(rows: pd.DataFrame) -> pd.Series:
    """Return the maximum of the three statistics that most often fail, each relative to its tolerance."""
    multiples = [rows["distance"] / 0.02, (rows["gap"] - FORECAST_GAP).abs() / 5, rows["california_mode"].abs() / 5]
    return pd.Series(np.max(multiples, axis=0), rows.index)


def _select_best_settings(rows: pd.DataFrame, count: int) -> list[int]:
    return _compute_misfit(rows).groupby(rows["setting"].to_numpy()).min().nsmallest(count).index.tolist()


def matches_published(rows: pd.DataFrame) -> pd.Series:
    """Whether a row reproduces Table 2, the forecast, and Alabama's and California's errors, all at once."""
    table = (rows["distance"] <= 0.02) & (rows["matches"] >= 18)
    leaders = (rows["top_ten"] >= 7) & rows["tipping"].between(6, 8)
    return table & leaders & rows["others_hold"]


def summarise_choices(search: pd.DataFrame, params: Params, network_count: int) -> pd.DataFrame:
    """Summarise each choice over the rows with `fits`, in a search with `network_count` networks per run.

    `share` is the part of the searched range, or of the searched values, that the region covers. If nothing fits, the
    row with the least distance is used.
    """
    region = search[search["fits"]] if search["fits"].any() else search.nsmallest(1, "distance")
    rows = []
    for choice, (lower_bound, upper_bound) in RANGES.items():
        low, high = region[choice].min(), region[choice].max()
        span = {"least": lower_bound, "most": upper_bound, "low": low, "high": high}
        rows.append({"choice": choice, "share": np.log(high / low) / np.log(upper_bound / lower_bound)} | span)
    for choice in DISCRETE:
        counts = region[choice].value_counts().sort_index()
        values = ", ".join(f"{value} ({count})" for value, count in counts.items())
        rows.append({"choice": choice, "share": len(counts) / search[choice].nunique(), "values": values})
    table = pd.DataFrame(rows)
    table["pinned"] = table["share"] <= 0.5
    table["blind"] = table["choice"].map(_get_default_choices(params))
    table["middle"] = table["choice"].map(select_central_settings(region, params, network_count))
    return table


def select_central_settings(region: pd.DataFrame, params: Params, network_count: int) -> dict[str, Any]:
    """Select the settings of the run `inferred`. Each keeps its default value if `region` contains it.

    Otherwise it takes the region's mode, or its rounded median. The scoring choices are selected first, and only rows
    with that scoring count from then on, because each rule for the electors needs its own range of errors.
    """
    defaults, central = _get_default_choices(params), {}
    for choice in DISCRETE:
        central[choice] = (
            defaults[choice] if (region[choice] == defaults[choice]).any() else region[choice].mode().iloc[0]
        )
        if choice not in TRAINED:
            region = region[region[choice] == central[choice]]
    if central["pooling"] == "equal":  # A denser grid has a lower variance, so a full run needs a wider range.
        searched, full = (np.linspace(-1, 1, count).std() for count in (network_count, params.election.national_errors))
        region = region.assign(error_range=region["error_range"] * searched / full)
    for choice, unit in _ROUNDING.items():
        median = round(round(region[choice].median() / unit) * unit, 2)
        central[choice] = (
            defaults[choice] if region[choice].min() <= defaults[choice] <= region[choice].max() else median
        )
    return central


def summarise_interpretations(all_rows: pd.DataFrame) -> pd.DataFrame:
    """For each sampler and reading, the best row on the training half, and the optima over all rows."""
    keys, defaults = ["sampler", "reading"], all_rows[all_rows["blind_to_held_out"]]
    chosen = defaults.loc[defaults.groupby(keys)["choosing"].idxmin()].drop(columns="blind_to_held_out").set_index(keys)
    with_the_gap = all_rows["distance"].where(all_rows["gap_holds"])
    groups = all_rows.assign(with_the_gap=with_the_gap).groupby(keys, sort=False)
    overall = groups.agg(
        tried=("distance", "size"),
        least_distance=("distance", "min"),
        least_distance_with_the_gap=("with_the_gap", "min"),
        most_matches=("matches", "max"),
        fitting=("fits", "sum"),
    )
    return overall.join(chosen).reset_index()


def score_null_models(choosing: list[str], held_out: list[str]) -> pd.DataFrame:
    """Score the null models. The two levels are means of the training states, given each state's half of Table 2."""
    nulls = _build_null_coefficients(choosing)
    return pd.DataFrame({"held_out": compute_subset_distance(held_out, nulls)}).rename_axis("null").reset_index()


def score_random_splits(search: pd.DataFrame, count: int, rng: np.random.Generator) -> pd.DataFrame:
    """The held-out check over random splits of Table 2, each with five high and five low rows on either side."""
    rows = []
    for _ in range(count):
        choosing = [
            str(state) for half in (TABLE_STATES[:10], TABLE_STATES[10:]) for state in rng.permutation(half)[:5]
        ]
        held_out = [state for state in TABLE_STATES if state not in choosing]
        chosen = search.loc[[compute_subset_distance(choosing, search).idxmin()]]
        distance, levels = (
            compute_subset_distance(held_out, chosen).iloc[0],
            score_null_models(choosing, held_out)["held_out"].iloc[-1],
        )
        row = chosen.iloc[0]
        rows.append(
            {
                "unpaired": row["reading"] == "unpaired",
                "held_out": distance,
                "held_out_holds": distance <= table_2.TOLERANCE,
                "two_levels": levels,
                "beats_two_levels": distance < levels,
                "top_ten": row["top_ten"],
                "tipping_holds": 6 <= row["tipping"] <= 8,
                "gap": row["gap"],
                "gap_holds": row["gap_holds"],
                "fits": row["fits"],
            }
        )
    summary = pd.DataFrame(rows).astype(float).agg(["mean", "min", "max"])
    return summary.T.rename_axis("figure").reset_index()


def _build_null_coefficients(choosing: list[str]) -> pd.DataFrame:
    published = pd.Series(table_2.PUBLISHED)
    is_high = published.index.isin(TABLE_STATES[:10])
    levels = published.where(published.index.isin(choosing)).groupby(is_high).transform("mean")
    return pd.DataFrame({"all zeros": 0 * published, "one level for each half": levels}).T


def _get_default_choices(params: Params) -> dict[str, Any]:
    steps, scoring = params.get_steps(RunVariant.from_params(params, "gibbs").run), params.scoring
    return params.election.model_dump(include={"slope", "error_range", "past_elections"}) | {
        "bias_step": steps.bias,
        "coupling_step": steps.coupling,
        "reading": scoring.pairing,
        "pooling": scoring.pooling,
        "electors": scoring.omitted_electors,
    }


def _sweep_bias_step(params: Params, central: pd.Series, bias_steps: Sequence[float]) -> pd.DataFrame:
    """Train the central settings at each bias step. Full size is needed, since noise would symmetrise the errors."""
    settings = pd.DataFrame([central[TRAINED].to_dict() | {"bias_step": step} for step in bias_steps])
    rows = _train_and_score(params, "gibbs", {}, settings)
    scoring = ["reading", "pooling", "electors"]
    return rows[(rows[scoring] == central[scoring]).all(axis="columns")]


def _train_and_score(params: Params, sampler: str, size: dict[str, int], settings: pd.DataFrame) -> pd.DataFrame:
    """Train and score each setting in a process of its own, since scoring holds the GIL."""
    base, settings_by_index = RunVariant.from_params(params, sampler), settings.to_dict("index")
    variants = [_build_variant(base, size, setting) for setting in settings_by_index.values()]
    scores = run_jobs(_score_variant, variants, f"Search, {sampler}", processes=True)
    tables = [
        pd.DataFrame([{"sampler": sampler, "setting": index} | setting]).merge(table, "cross")
        for (index, setting), table in zip(settings_by_index.items(), scores, strict=True)
    ]
    rows = pd.concat(tables, ignore_index=True)
    rows["choosing"], rows["held_out"] = (
        compute_subset_distance(TRAINING_STATES, rows),
        compute_subset_distance(HELD_OUT_STATES, rows),
    )
    return rows.assign(gap_holds=rows["gap"].between(15, 25), fits=matches_published(rows))


def _score_variant(variant: RunVariant) -> pd.DataFrame:
    return score_interpretations(run_plan(variant.params.plan(variant.run)), variant.params.scoring)


def _build_variant(base: RunVariant, size: dict[str, int], setting: dict[Any, Any]) -> RunVariant:
    election = {key: setting[key] for key in ("slope", "error_range", "past_elections")}
    return base.apply_overrides(
        election=election | size, steps={"bias": setting["bias_step"], "coupling": setting["coupling_step"]}
    )
