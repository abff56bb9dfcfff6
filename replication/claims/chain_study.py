"""The claims of the chain-length study. The 5-node rows calibrated the device; the 9-node rows are predictions."""

import numpy as np
import pandas as pd

from replication.claims.finding import Finding
from replication.claims.published import CHAIN_RMSE

CALIBRATED_NODES, PREDICTED_NODES = 5, 9
_LENGTH_RATIO_TOLERANCE = 0.25


def score_chain_claims(scores: pd.DataFrame) -> list[Finding]:
    """Score each claim whose cells are in `scores`, the result of `compute_chain_scores`."""
    rmse = scores.pivot(index="target", columns=["nodes", "multiple"], values="rmse")
    by_moment = scores.pivot(index="target", columns=["nodes", "multiple"], values="moment_rmse")
    cells = [cell for cell in CHAIN_RMSE if cell in rmse]
    findings = [_score_cell("chain.rmse", cell, rmse[cell], calibrated=cell[0] == CALIBRATED_NODES) for cell in cells]
    # This reading of the table was chosen after seeing all six cells.
    findings += [_score_cell("chain.by_moment", cell, by_moment[cell], calibrated=True) for cell in cells]
    qubit_counts = scores.groupby(["nodes", "multiple"])["qubits"].first()
    findings += [
        _score_length_ratio(nodes, multiple, qubit_counts[nodes, multiple] / qubit_counts[nodes, 1])
        for nodes, multiple in cells
        if multiple > 1 and (nodes, 1) in cells
    ]
    for nodes in (CALIBRATED_NODES, PREDICTED_NODES):
        if all((nodes, multiple) in rmse for multiple in (1, 2, 3)):
            findings.append(_score_order(nodes, rmse[nodes]))
    if all((nodes, multiple) in rmse for nodes in (CALIBRATED_NODES, PREDICTED_NODES) for multiple in (1, 2)):
        findings.append(_score_size_dependence(rmse))
    return findings


def _score_cell(prefix: str, cell: tuple[int, int], errors: pd.Series, *, calibrated: bool) -> Finding:
    (nodes, multiple), (value, spread) = cell, CHAIN_RMSE[cell]
    claim, holds = f"{prefix}.{nodes}.{multiple}x", abs(errors.mean() - value) <= spread
    return Finding(claim, value, errors.mean(), f"within {spread}", holds, errors.sem(), calibrated)


def _score_length_ratio(nodes: int, multiple: int, ratio: float) -> Finding:
    """`ratio` is the mean chain length relative to 1x. The original says that it equals `multiple`."""
    holds = abs(ratio - multiple) <= _LENGTH_RATIO_TOLERANCE * multiple
    return Finding(f"chain.length_ratio.{nodes}.{multiple}x", multiple, ratio, "within 25%", holds)


def _score_order(nodes: int, rmse: pd.DataFrame) -> Finding:
    """The cells share their targets, so the differences are paired. The less significant one is reported."""
    difference = min(
        (rmse[1] - rmse[2], rmse[1] - rmse[3]), key=lambda difference: difference.mean() - 2 * difference.sem()
    )
    return Finding(
        f"chain.order.{nodes}",
        "1x is worse than 2x and 3x",
        difference.mean(),
        "by two standard errors",
        difference.mean() > 2 * difference.sem(),
        difference.sem(),
        calibrated=nodes == CALIBRATED_NODES,
    )


def _score_size_dependence(rmse: pd.DataFrame) -> Finding:
    """The effect is the 1x error minus the 2x error. The claim requires it to be significant at 5 nodes."""
    sizes = CALIBRATED_NODES, PREDICTED_NODES
    small, large = (rmse[nodes, 1] - rmse[nodes, 2] for nodes in sizes)
    published_small, published_large = (CHAIN_RMSE[nodes, 1][0] - CHAIN_RMSE[nodes, 2][0] for nodes in sizes)
    ratio = large.mean() / small.mean()
    return Finding(
        "chain.fades",
        round(published_large / published_small, 2),
        ratio,
        "at most a half",
        small.mean() > 2 * small.sem() and large.mean() <= small.mean() / 2,
        np.hypot(large.sem(), ratio * small.sem()) / abs(small.mean()),
        calibrated=True,
    )
