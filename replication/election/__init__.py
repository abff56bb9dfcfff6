"""From polls to targets to a training plan, and from samples to a forecast. A unit's 1 is a Democratic win."""
