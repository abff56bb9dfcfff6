"""Target rules, which convert win probabilities (..., unit) to target moments (..., unit, unit)."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from replication.boltzmann.feasibility import clip_to_pair_bounds
from replication.election.dependence import agreement, build_latent_correlation, compute_demographic_similarity
from replication.election.margins import MarginModel, find_at_large_states
from replication.election.settings import ElectionSettings
from replication.election.units import WINNERS, history

type TargetRule = Callable[[np.ndarray], np.ndarray]
TITLES = {
    "paper": "equations 6-7",
    "clipped": "equation 7 clipped to its bounds",
    "independent": "independent states",
    "feasible": "feasible targets",
}


def paper_moments(agreed: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Apply equation 7: ⟨s_i s_j⟩ = a_ij · min(p_i, p_j).

    Parameters
    ----------
    agreed : ndarray of shape (unit, unit)
        The agreement a_ij of equation 6.
    probabilities : ndarray of shape (..., unit)
        The probability p_i that unit i is 1.

    Returns
    -------
    ndarray of shape (..., unit, unit)
        The target moments, with `probabilities` on the diagonal. No distribution need have them.
    """
    return agreed * np.minimum(probabilities[..., None], probabilities[..., None, :])


def compute_independent_moments(probabilities: np.ndarray) -> np.ndarray:
    """Return ⟨s_i s_j⟩ = p_i p_j, with p_i on the diagonal."""
    rows, columns = probabilities[..., None], probabilities[..., None, :]
    return np.where(np.eye(probabilities.shape[-1], dtype=bool), rows, rows * columns)


def build_us_margin_model(probabilities: np.ndarray, units: Sequence[str], settings: ElectionSettings) -> MarginModel:
    """Build the margin model of US `units` from their win `probabilities` (date, unit) and earlier elections."""
    if settings.dependence == "history":
        similarity = _compute_agreement(units, settings)
    else:
        similarity = compute_demographic_similarity(units)
    correlation = build_latent_correlation(similarity, settings.national_correlation, settings.regional_correlation)
    return MarginModel.from_probabilities(
        probabilities, correlation, find_at_large_states(units), settings.degrees_of_freedom
    )


def build_target_rule(name: str, units: Sequence[str], settings: ElectionSettings) -> TargetRule:
    """Build the rule `name`, a key of `TITLES`, for US `units`. It uses only elections before the forecast one.

    The rule takes the Democrat's win probabilities, and returns moments in the coding of `settings.party_coding`.
    """
    apply_equation_7 = partial(paper_moments, _compute_agreement(units, settings))

    def compute_model_moments(probabilities: np.ndarray) -> np.ndarray:
        model = build_us_margin_model(probabilities.reshape(-1, len(units)), units, settings)
        return model.compute_moments().reshape(*probabilities.shape, len(units))

    rules: dict[str, TargetRule] = {
        "paper": apply_equation_7,
        "clipped": lambda probabilities: clip_to_pair_bounds(apply_equation_7(probabilities)),
        "independent": compute_independent_moments,
        "feasible": compute_model_moments,
    }
    rule = rules[name]
    return rule if settings.party_coding == "democratic" else lambda probabilities: rule(1 - probabilities)


def _compute_agreement(units: Sequence[str], settings: ElectionSettings) -> np.ndarray:
    """Apply equation 6. A third party's win is 0 in either party coding."""
    year = settings.last_day.year
    wins = history(year, units, settings.past_elections)
    if settings.party_coding == "republican":
        third_party_states = WINNERS.loc[: year - 1, "third_party_states"].tail(len(wins))
        third_party_wins = np.array([[unit[:2] in states.split() for unit in units] for states in third_party_states])
        wins = 1 - wins - third_party_wins
    return agreement(wins)
