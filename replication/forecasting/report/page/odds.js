// Conditional probabilities from the embedded simulations. This file does not access the DOM.

/** Return 1 if the first side wins the unit of `column` in `simulation`, and 0 otherwise. */
const getBit = (column, simulation) => (column[simulation >> 3] >> (simulation & 7)) & 1;

async function loadSimulations() {
  const encoded = data.simulations;
  const [bits, votes, weights] = await Promise.all([encoded.bits, encoded.votes, encoded.weights].map(decodeArray));
  const columnLength = bits.byteLength / UNITS.length;
  return {
    columns: UNITS.map((unit) => new Uint8Array(bits, unit * columnLength, columnLength)),
    tipping: encoded.tipping && new Int16Array(await decodeArray(encoded.tipping)), // null for a Boltzmann machine
    votes: new Int32Array(votes),
    weights: new Float32Array(weights),
  };
}

/** Return the indices of the simulations that have all the `winners`. */
function filterSimulations(simulations, winners) {
  const mask = new Uint8Array(simulations.columns[0].length).fill(255);
  for (const [unit, side] of winners) {
    const column = simulations.columns[unit];
    const inversion = side === FIRST ? 0 : 255;
    for (let index = 0; index < mask.length; index++) mask[index] &= column[index] ^ inversion;
  }
  const matches = new Int32Array(simulations.weights.length);
  let count = 0;
  for (let simulation = 0; simulation < matches.length; simulation++) {
    if (getBit(mask, simulation)) matches[count++] = simulation;
  }
  return matches.subarray(0, count);
}

function sumWinningWeights(column, weights, matches) {
  let total = 0;
  for (let index = 0; index < matches.length; index++) {
    total += getBit(column, matches[index]) * weights[matches[index]];
  }
  return total;
}

function computeQuantile(distribution, level) {
  let cumulative = 0;
  return distribution.findIndex((probability) => (cumulative += probability) >= level - 1e-9);
}

/** Compute the national odds among the simulations in `matches`. `count` is Kish's effective sample size. */
function summariseSimulations({ votes, tipping, weights }, matches) {
  const voteWeights = new Float64Array(data.total + 1);
  const tippingWeights = new Float64Array(UNITS.length);
  const winWeights = [0, 0];
  let totalWeight = 0;
  let squares = 0;
  let winningSquares = 0;
  for (let index = 0; index < matches.length; index++) {
    const simulation = matches[index];
    const weight = weights[simulation];
    const winner = getWinner(votes[simulation]);
    voteWeights[votes[simulation]] += weight;
    if (tipping && tipping[simulation] >= 0) tippingWeights[tipping[simulation]] += weight;
    if (winner !== null) winWeights[winner] += weight;
    if (winner === FIRST) winningSquares += weight * weight;
    totalWeight += weight;
    squares += weight * weight;
  }
  const normalise = (weight) => weight / totalWeight;
  const wins = winWeights.map(normalise);
  const distribution = voteWeights.map(normalise);
  const squaredError = winningSquares * (1 - wins[FIRST]) ** 2 + (squares - winningSquares) * wins[FIRST] ** 2;
  return {
    totalWeight,
    count: totalWeight === 0 ? 0 : Math.round(totalWeight ** 2 / squares),
    wins,
    tie: data.total % 2 === 0 ? distribution[data.total / 2] : 0,
    stderr: Math.sqrt(squaredError) / totalWeight,
    range: [0.1, 0.5, 0.9].map((level) => computeQuantile(distribution, level)),
    distribution,
    tipping: tipping ? tippingWeights.map(normalise) : tippingWeights.fill(NaN),
  };
}

/** Return exactly 0 or 1 only if the constraints imply it, whatever the estimate `probability` is. */
function constrainProbability(probability, isPossible, isCertain) {
  if (isCertain) return 1;
  return isPossible ? clamp(probability, 1e-9, 1 - 1e-9) : 0;
}

function applyConstraints(odds, { certainWinners, canWin, mustWin, canTie, mustTie }) {
  const isUndecided = mustTie && data.tiebreak === null;
  return {
    ...odds,
    isUndecided,
    isCertain: isUndecided || mustWin.includes(true),
    wins: SIDES.map((side) => constrainProbability(odds.wins[side], canWin[side], mustWin[side])),
    tie: constrainProbability(odds.tie, canTie, mustTie),
    tipping: isUndecided ? UNITS.map(() => NaN) : odds.tipping,
    probabilities: odds.probabilities.map((probability, unit) =>
      constrainProbability(probability, certainWinners.get(unit) !== SECOND, certainWinners.get(unit) === FIRST),
    ),
  };
}

/** Create odds in which every value is NaN, except the probabilities of the `fixed` units. */
function createUnknownOdds(fixed) {
  const probabilities = UNITS.map((unit) => (fixed.has(unit) ? Number(fixed.get(unit) === FIRST) : NaN));
  return { isKnown: false, wins: [NaN, NaN], tie: NaN, probabilities, tipping: UNITS.map(() => NaN) };
}

/**
 * Create the function from the reader's choices to the odds. `isKnown` is false if the choices have a
 * `contradiction`, or match too few simulations. `frequency` is the probability of the choices themselves.
 */
function createOddsCalculator(simulations) {
  const baseline = summariseSimulations(simulations, filterSimulations(simulations, new Map()));
  // A Boltzmann machine's samples are correlated. `data.odds.stderr` accounts for that, so scale by the same factor.
  const inflation = baseline.stderr > 0 ? Math.max(1, data.odds.stderr / baseline.stderr) : 1;

  return (choices) => {
    const fixed = new Map([...GIVEN, ...choices]);
    const constraints = propagateConstraints(fixed);
    if (constraints.contradiction) return { ...createUnknownOdds(fixed), ...constraints };
    if (choices.size === 0) {
      return applyConstraints({ ...baseline, ...data.odds, isKnown: true, frequency: 1 }, constraints);
    }

    const matches = filterSimulations(simulations, choices);
    const odds = summariseSimulations(simulations, matches);
    const frequency = odds.totalWeight / baseline.totalWeight;
    if (odds.count < data.min_simulation_count) {
      return applyConstraints({ ...createUnknownOdds(fixed), count: odds.count, frequency }, constraints);
    }
    const probabilities = simulations.columns.map(
      (column) => sumWinningWeights(column, simulations.weights, matches) / odds.totalWeight,
    );
    const stderr = inflation * odds.stderr;
    return applyConstraints({ ...odds, isKnown: true, frequency, probabilities, stderr }, constraints);
  };
}
