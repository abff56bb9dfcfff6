"""Each claim in words."""

from fnmatch import fnmatch

_STATEMENTS = {
    "qelm.observables": "The number of observables",
    "qelm.r2": "The fit's R²",
    "qelm.mse": "The fit's mean squared error",
    "qelm.overscrambling": "R² falls with scrambling (largest change)",
    "qelm.sweep.*": "R² with {2} scrambling and L = {3[1]}",
    "embedding.states": "The states that fit on the chip",
    "chain.rmse.*": "The error of {2} nodes on {3} chains",
    "chain.by_moment.*": "The error of {2} nodes on {3} chains, averaged moment by moment",
    "chain.order.*": "With {2} nodes the shortest chains train worst (their extra error)",
    "chain.length_ratio.*": "With {2} nodes, the length of {3} chains relative to 1x",
    "chain.fades": "The effect of chain length fades (its size at 9 nodes over that at 5)",
    "training.falls": "The training error falls, then holds (the factor)",
    "training.similar": "Every network's training error falls, then holds (networks)",
    "forecast.gap*": "The forecast lies below FiveThirtyEight's (points)",
    "forecast.uniform_gap*": "The gap is almost uniform (dates within 5 points of its mean)",
    "forecast.trend*": "The forecast rises and falls with FiveThirtyEight's (r)",
    "forecast.bias_order*": "The biased networks lie in order (dates)",
    "correlation.value.*": "Table 2's coefficient for {2}",
    "correlation.distance": "Table 2 as a whole (the distance from its values)",
    "correlation.top_ten": "Table 2's ten leading states (those shared)",
    "correlation.bottom_ten": "Table 2's ten least correlated states (those shared)",
    "correlation.tipping": "The ten leading states are tipping points (those shared)",
    "errors.alabama": "Alabama's errors are small (the share within 5 points)",
    "errors.california": "California's errors are large (the share beyond 5 points)",
    "errors.california_tail": "California's errors form a tail (their mode, in points)",
    "errors.swing": "Swing states' errors are even (the share above zero)",
}


def format_statement(claim: str) -> str:
    """Fill the claim's template with the dot-separated parts of its name.

    >>> format_statement("chain.rmse.5.2x")
    'The error of 5 nodes on 2x chains'
    """
    template = next(template for pattern, template in _STATEMENTS.items() if fnmatch(claim, pattern))
    suffix = ", without DC and Maryland" if claim.endswith(".uncounted") else ""
    return template.format(*claim.split(".")) + suffix
