// Logical constraints on the result. Simulations alone cannot distinguish impossible outcomes from rare ones.

/** Return the winning side when the first side has `votes`, or null for a tie with no tiebreak. */
function getWinner(votes) {
  if (2 * votes === data.total) return data.tiebreak;
  return 2 * votes > data.total ? FIRST : SECOND;
}

/** Partition the units into groups that constrain each other: an at-large state with its districts, or one unit. */
function listConstraintGroups() {
  const grouped = new Set(data.at_large_groups.flat());
  return [...data.at_large_groups, ...UNITS.filter((unit) => !grouped.has(unit)).map((unit) => [unit])];
}

/** List the valid assignments of sides to `group`. An at-large state must agree with at least one district. */
function listAssignments(group, winners) {
  let assignments = [[]];
  for (const unit of group) {
    const sides = winners.has(unit) ? [winners.get(unit)] : SIDES;
    assignments = assignments.flatMap((assignment) => sides.map((side) => [...assignment, side]));
  }
  return assignments.filter(([state, ...districts]) => districts.length === 0 || districts.includes(state));
}

/**
 * Derive what the `fixed` winners imply. Returns `{contradiction}`, a sentence, if they are inconsistent. Otherwise
 * returns `certainWinners`, and whether each side can or must win and whether the result can or must be a tie.
 */
function propagateConstraints(fixed) {
  const certainWinners = new Map(data.certain);
  for (const [unit, side] of fixed) {
    if (certainWinners.has(unit) && certainWinners.get(unit) !== side) {
      return { contradiction: `The input gives ${data.sides[side]} no chance in ${data.names[unit]}.` };
    }
    certainWinners.set(unit, side);
  }

  let reachable = 1n << BigInt(data.holdovers[FIRST]); // Bit n is set if the first side can get n votes.
  let minVotes = data.holdovers[FIRST];
  let maxVotes = minVotes;
  for (const group of listConstraintGroups()) {
    const assignments = listAssignments(group, certainWinners);
    if (assignments.length === 0) {
      return { contradiction: `${data.names[group[0]]} cannot go against all of its districts.` };
    }
    group.forEach((unit, index) => {
      const side = assignments[0][index];
      if (assignments.every((assignment) => assignment[index] === side)) certainWinners.set(unit, side);
    });
    const gains = assignments.map((assignment) =>
      sum(group.map((unit, index) => (assignment[index] === FIRST ? data.votes[unit] : 0))),
    );
    reachable = gains.reduce((union, gain) => union | (reachable << BigInt(gain)), 0n);
    minVotes += Math.min(...gains);
    maxVotes += Math.max(...gains);
  }

  const canTie = data.total % 2 === 0 && ((reachable >> BigInt(data.total / 2)) & 1n) === 1n;
  const canWin = [getWinner(maxVotes) === FIRST, getWinner(minVotes) === SECOND];
  const mustWin = [getWinner(minVotes) === FIRST, getWinner(maxVotes) === SECOND];
  return { certainWinners, canWin, mustWin, canTie, mustTie: canTie && minVotes === maxVotes };
}
