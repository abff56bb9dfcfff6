// The verdict, the national odds, the vote ranges and the scenario bar.

function renderOdds(odds) {
  for (const side of SIDES) {
    for (const figure of document.querySelectorAll(`.${SIDE_CLASSES[side]} .odds-figure`)) {
      figure.textContent = formatPercent(odds.wins[side]);
    }
    getElement(`${SIDE_CLASSES[side]}-bar`).style.flexGrow = 100 * odds.wins[side] || 0;
  }
  const hasTiebreak = data.tiebreak !== null;
  getElement("tie-bar").hidden = hasTiebreak || !(odds.tie >= 0.005);
  getElement("tie-bar").style.flexGrow = 100 * odds.tie || 0;
  const half = formatNumber(data.total / 2);
  const outcome = hasTiebreak ? `, won by ${data.sides[data.tiebreak]}` : "";
  getElement("tie").textContent =
    odds.tie > 0 ? `Chance of a ${half}–${half} tie${outcome}: ${formatPercent(odds.tie)}` : "";
}

function renderVoteRanges(odds) {
  const firstRange = odds.range ?? [];
  const ranges = [firstRange, firstRange.map((votes) => data.total - votes).reverse()];
  for (const side of SIDES) {
    const [low, median, high] = ranges[side].map(formatNumber);
    getElement(`${SIDE_CLASSES[side]}-median`).textContent = odds.isKnown ? median : "–";
    getElement(`${SIDE_CLASSES[side]}-range`).textContent = odds.isKnown ? `${low} to ${high}` : "–";
  }
}

function formatPrecision(odds) {
  if (!odds.isKnown) return "";
  const sampleSize = `From ${formatNumber(odds.count)} simulations.`;
  const probability = odds.wins[FIRST];
  if (probability < 0.0005 || probability >= 0.9995) return sampleSize;
  const percent = (100 * probability).toFixed(1);
  const stderr = (100 * odds.stderr).toFixed(odds.stderr < 0.001 ? 2 : 1);
  return `${sampleSize} ${data.sides[FIRST]}: ${percent}%, with a standard error of ${stderr} points.`;
}

function renderScenario(odds, choices) {
  const sentences = [];
  if (choices.size > 0) sentences.push(`Suppose ${GIVEN.size > 0 ? "also " : ""}that ${formatWinners(choices)}.`);
  if (choices.size > 0 || odds.contradiction) sentences.push(formatFrequency(odds));
  getElement("condition").textContent = sentences.join(" ");
  getElement("status").textContent = choices.size > 0 ? sentences.join(" ") : "";
  getElement("sensitivity").hidden = choices.size > 0;
  const bar = getElement("scenario");
  bar.classList.toggle("idle", choices.size === 0);
  bar.classList.toggle("no-odds", !odds.isKnown);
  if (choices.size === 0) document.documentElement.classList.remove("bar-on-top");
  document.documentElement.style.setProperty("--scenario-height", `${bar.offsetHeight}px`);
}

/** If the scenario bar overlaps `element`, dock it at the edge of the viewport that is further from `element`. */
function moveScenarioBarOff(element) {
  const bar = getElement("scenario").getBoundingClientRect();
  const { top, bottom } = element.getBoundingClientRect();
  if (bar.height > 0 && bottom > bar.top && top < bar.bottom) {
    document.documentElement.classList.toggle("bar-on-top", top + bottom > innerHeight);
  }
}

function renderHeadline(odds, choices) {
  getElement("verdict").textContent = formatVerdict(odds);
  getElement("precision").textContent = formatPrecision(odds);
  renderOdds(odds);
  renderVoteRanges(odds);
  renderScenario(odds, choices);
}
