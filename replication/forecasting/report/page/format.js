// Formatting of numbers, scenarios and verdicts.

const LIST_FORMAT = new Intl.ListFormat("en-GB");

/** The minimum percentage for each verdict, in descending order. */
const VERDICTS = [
  [95, "very likely"],
  [85, "clearly favoured"],
  [70, "favoured"],
  [60, "slightly favoured"],
];
/** The largest difference between the sides' probabilities in a toss-up: that of 60% against 40%. */
const MAX_TOSS_UP_LEAD = 0.2;
/** The verdict mentions a tie from this probability. */
const MIN_NOTABLE_TIE = 0.15;

const formatNumber = (value) => value.toLocaleString("en-US");

/** Only a probability of exactly 0 or 1 is formatted as 0% or 100%. */
function formatPercent(probability) {
  if (Number.isNaN(probability)) return "–";
  if (probability > 0 && probability < 0.005) return "<1%";
  if (probability >= 0.995 && probability < 1) return ">99%";
  return `${Math.round(100 * probability + 1e-7)}%`;
}

/** Format a sample fraction, which can be 0 or 1 without being certain. */
const formatEstimate = (fraction) => formatPercent(constrainProbability(fraction, true, false));

/** With hundreds of seats every tipping-point probability is small, so values below 1% get one decimal. */
function formatTippingPercent(probability) {
  if (probability < 0.0005) return "<0.1%";
  return probability < 0.0095 ? `${(100 * probability).toFixed(1)}%` : formatEstimate(probability);
}

function formatVotes(count) {
  return `${formatNumber(count)} ${data.vote_noun}${count === 1 ? "" : "s"}`;
}

function formatDate(date, parts = { day: "numeric", month: "long", year: "numeric" }) {
  return new Date(date).toLocaleDateString("en-GB", { ...parts, timeZone: "UTC" });
}

/** For example, "Ohio, 17 electoral votes: Republican 62%". */
function formatUnitTooltip(unit, probability) {
  const leader = probability >= 0.5 ? FIRST : SECOND;
  const odds = `${data.sides[leader]} ${formatPercent(leader === FIRST ? probability : 1 - probability)}`;
  return `${data.names[unit]}, ${formatVotes(data.votes[unit])}: ${Number.isNaN(probability) ? "no odds" : odds}`;
}

/** For example, "Democrat wins Ohio and Iowa, and Republican wins Maine". */
function formatWinners(winners) {
  const clauses = [];
  for (const side of SIDES) {
    const names = [...winners.keys()].filter((unit) => winners.get(unit) === side).map((unit) => data.names[unit]);
    if (names.length > 0) clauses.push(`${data.sides[side]} wins ${LIST_FORMAT.format(names)}`);
  }
  return clauses.join(", and ");
}

function formatVerdict(odds) {
  if (odds.contradiction) return "This scenario is impossible";
  if (odds.isUndecided) return "A tie is certain";
  const leader = odds.wins[SECOND] > odds.wins[FIRST] || odds.wins[SECOND] === 1 ? SECOND : FIRST;
  const probability = odds.wins[leader];
  const name = data.sides[leader];
  if (probability === 1) return `${name} certain to win${odds.tie === 1 ? " on the tiebreak" : ""}`;
  if (!odds.isKnown) return "This scenario is too rare for odds";

  const tie = data.tiebreak === null ? odds.tie : 0;
  if (tie > probability) return "A tie is the likeliest result";
  const verdict = VERDICTS.find(([minPercent]) => Math.round(100 * probability) >= minPercent)?.[1];
  const isTossUp = !verdict && probability - odds.wins[1 - leader] < MAX_TOSS_UP_LEAD;
  if (isTossUp) return tie < MIN_NOTABLE_TIE ? "The race is a toss-up" : "The race is close, and could end in a tie";
  const lead = verdict ? `${name} ${verdict} to win` : `${name} ahead`;
  return tie < MIN_NOTABLE_TIE ? lead : `${lead}, but it could end in a tie`;
}

/** State the probability of the reader's choices, to the precision that their simulation count supports. */
function formatFrequency(odds) {
  if (odds.contradiction) return `That is impossible. ${odds.contradiction}`;
  if (odds.count === 0) {
    return `That is rare: no simulation on this page has it${odds.isCertain ? "" : ", so there are no odds"}.`;
  }
  const inverse = 1 / odds.frequency;
  const rarity = odds.isKnown
    ? `about 1 in ${formatNumber(Number(inverse.toPrecision(2)))}`
    : `of the order of 1 in ${formatNumber(10 ** Math.round(Math.log10(inverse)))}`;
  const frequency =
    odds.frequency >= 0.01
      ? `That happens in ${formatPercent(odds.frequency)} of ${GIVEN.size > 0 ? "those " : ""}simulations.`
      : `That is rare: ${rarity}.`;
  if (odds.isKnown || odds.isCertain) return frequency;
  return `${frequency} Odds need ${data.min_simulation_count} simulations, and this page has ${odds.count} with it.`;
}

/** The placeholder text of a chart whose odds are unknown. */
function formatMissingOdds(odds) {
  return odds.contradiction ? "No election ends this way." : "Too few simulations end this way.";
}
