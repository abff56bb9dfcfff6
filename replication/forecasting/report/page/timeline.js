// The win probability and the votes by date, with the odds and the tiles of a selected date.

const PLOT = { height: 190, top: 12, baseline: 164, left: 42, right: 10 };
const MILLISECONDS_PER_DAY = 86_400_000;
/** Sentinel values in `data.timeline.percents`: a certain loss, a certain win, and unknown. */
const SENTINEL_PROBABILITIES = { 253: 0, 254: 1, 255: NaN };
const MAX_DATE_TILES = 24;

/** Compute round ticks that cover `values` and span at least `minSpan`, within 0 to `maxValue`. */
function computeValueTicks(values, minSpan, maxValue) {
  const known = values.filter((value) => value !== null);
  const padding = Math.max(0, minSpan - (Math.max(...known) - Math.min(...known))) / 2;
  const low = Math.max(0, Math.min(...known) - padding);
  const high = Math.min(maxValue, Math.max(...known) + padding);
  const step = chooseTickStep(high - low, 5);
  return listMultiples(Math.floor(low / step) * step, Math.ceil(high / step) * step, step);
}

/** Compute at most `maxCount` ticks {time, label}, on days, months or years. */
function computeDateTicks(firstTime, lastTime, maxCount) {
  const days = listMultiples(firstTime, lastTime, MILLISECONDS_PER_DAY);
  const dayStep = [1, 2, 7, 14].find((step) => days.length / step <= maxCount);
  if (dayStep) {
    const tickDays = days.filter((_, index) => index % dayStep === 0);
    return tickDays.map((time) => ({ time, label: formatDate(time, { day: "numeric", month: "short" }) }));
  }
  const months = days.map((time) => new Date(time)).filter((date) => date.getUTCDate() === 1);
  const yearStep = chooseTickStep(months.length / 12, maxCount);
  const monthStep = [1, 2, 3, 6].find((step) => months.length / step <= maxCount) ?? 12 * yearStep;
  const tickMonths = months.filter((date) => (12 * date.getUTCFullYear() + date.getUTCMonth()) % monthStep === 0);
  return tickMonths.map((date) => ({
    time: date.getTime(),
    label: formatDate(date, date.getUTCMonth() === 0 ? { year: "numeric" } : { month: "short" }),
  }));
}

/** Split the indices of `values` into runs of consecutive non-null values. */
function splitAtNulls(values) {
  const runs = [[]];
  values.forEach((value, day) => (value === null ? runs.push([]) : runs.at(-1).push(day)));
  return runs.filter((run) => run.length > 0);
}

/**
 * Draw `values` against `times`, with an optional `band` of [lows, highs] and a dashed line at `threshold`.
 * Returns the function that moves the chart's cursor to a day.
 */
function drawSeries(container, times, { values, band, ticks, threshold, formatTick }) {
  const right = getChartWidth(container) - PLOT.right;
  const toX = createLinearScale(times[0], times.at(-1), PLOT.left, right);
  const toY = createLinearScale(ticks[0], ticks.at(-1), PLOT.baseline, PLOT.top);
  const toPoints = (series, run) => run.map((day) => `${toX(times[day]).toFixed(1)},${toY(series[day]).toFixed(1)}`);
  const createRule = (name, value) => createSvg("path", { class: name, d: `M${PLOT.left},${toY(value)}H${right}` });

  const shapes = [];
  for (const tick of ticks) {
    shapes.push(createRule("grid", tick));
    shapes.push(createSvg("text", { class: "end", x: PLOT.left - 6, y: toY(tick) + 4 }, formatTick(tick)));
  }
  for (const { time, label } of computeDateTicks(times[0], times.at(-1), (right - PLOT.left) / 64)) {
    const x = toX(time);
    shapes.push(createSvg("path", { class: "axis", d: `M${x},${PLOT.baseline}v5` }));
    shapes.push(createSvg("text", { class: "centred", x: Math.min(x, right - 10), y: PLOT.baseline + 19 }, label));
  }
  for (const run of splitAtNulls(values)) {
    if (band) {
      const outline = [...toPoints(band[0], run), ...toPoints(band[1], run).reverse()];
      shapes.push(createSvg("polygon", { class: "band", points: outline.join(" ") }));
    }
    const line = `M${toPoints(values, run).join("L")}h0`; // With round caps, h0 draws a single point as a dot.
    shapes.push(createSvg("path", { class: run.length > 1 ? "line" : "line isolated", d: line }));
  }
  if (threshold >= ticks[0] && threshold <= ticks.at(-1)) shapes.push(createRule("threshold", threshold));

  const dot = createSvg("circle", { class: "dot", r: 5 });
  const cursor = createSvg("g", {}, createSvg("path", { class: "axis", d: `M0,${PLOT.top}V${PLOT.baseline}` }), dot);
  drawChart(container, PLOT.height, [...shapes, cursor]);
  return (day) => {
    cursor.setAttribute("transform", `translate(${toX(times[day])})`);
    dot.style.display = values[day] === null ? "none" : "";
    dot.setAttribute("cy", toY(values[day]));
  };
}

function drawTimelineCharts(times) {
  const { wins, low, median, high } = data.timeline;
  const percents = wins[FIRST].map((probability) => (probability === null ? null : 100 * probability));
  return [
    drawSeries(getElement("probability-chart"), times, {
      values: percents,
      ticks: computeValueTicks(percents, 6, 100),
      threshold: 50,
      formatTick: (value) => `${value}%`,
    }),
    drawSeries(getElement("votes-chart"), times, {
      values: median,
      band: [low, high],
      ticks: computeValueTicks([...low, ...high, data.votes_to_win], 2, data.total),
      threshold: data.votes_to_win,
      formatTick: (value) => value.toLocaleString("en-US", { notation: value < 1e4 ? "standard" : "compact" }),
    }),
  ];
}

/** Return each unit's probability on `day`. `percents` holds integers, in the order (unit, day). */
function getDayProbabilities(day, percents) {
  return UNITS.map((unit) => {
    const percent = percents[unit * data.timeline.dates.length + day];
    if (percent in SENTINEL_PROBABILITIES) return SENTINEL_PROBABILITIES[percent];
    return constrainProbability(percent / 100, GIVEN.get(unit) !== SECOND, GIVEN.get(unit) === FIRST);
  });
}

function renderDay(day, percents) {
  const { dates, wins, low, median, high } = data.timeline;
  const isKnown = median[day] !== null;
  const odds = SIDES.map((side) => (isKnown ? formatEstimate(wins[side][day]) : "–"));
  const date = formatDate(dates[day]);
  getElement("date").textContent = date;
  for (const side of SIDES) getElement(`date-${SIDE_CLASSES[side]}`).textContent = odds[side];
  getElement("date-votes").textContent = isKnown
    ? `${data.sides[FIRST]}: ${formatVotes(median[day])}, ` +
      `with 80% from ${formatNumber(low[day])} to ${formatNumber(high[day])}.`
    : "Too few simulations have the given winners on this date.";

  const probabilities = getDayProbabilities(day, percents);
  const units = findClosestRaces(probabilities, data.map ? UNITS.length : MAX_DATE_TILES);
  const tiles = units.map((unit) => createTile("span", unit));
  for (const tile of tiles) updateTile(tile, probabilities[getUnit(tile)]);
  getElement("date-map").replaceChildren(...tiles, ...createVacantTiles());
  const subset = units.length < UNITS.length ? ` in the ${units.length} closest races` : "";
  getElement("date-caption").textContent = `Chances for ${data.sides[FIRST]}${subset}.`;
  getElement("dates").setAttribute("aria-valuenow", day);
  getElement("dates").setAttribute("aria-valuetext", `${date}: ${data.sides[FIRST]} ${odds[FIRST]}`);
}

/**
 * Handle the timeline's events, and return its render function.
 *
 * Hovering previews a day. A click, a drag or a key selects one, which suspends the preview until the pointer leaves
 * the charts, and which is restored whenever it does.
 */
async function setUpTimeline() {
  const percents = new Uint8Array(await decodeArray(data.timeline.percents));
  const times = data.timeline.dates.map((date) => Date.parse(date));
  const lastDay = times.length - 1;
  const keySteps = { ArrowLeft: -1, ArrowRight: 1, PageDown: -7, PageUp: 7, Home: -lastDay, End: lastDay };
  const charts = getElement("dates");
  let visibleDay = lastDay;
  let selectedDay;
  let isPreviewEnabled = true;
  let cursorMovers = [];

  function showDay(day) {
    visibleDay = day;
    for (const moveCursor of cursorMovers) moveCursor(day);
    renderDay(day, percents);
  }

  function selectDay(day) {
    selectedDay = day;
    isPreviewEnabled = !charts.matches(":hover");
    showDay(day);
  }

  function findNearestDay(clientX) {
    const box = charts.getBoundingClientRect();
    const pointerTime = createLinearScale(box.left + PLOT.left, box.right - PLOT.right, times[0], times.at(-1))(clientX);
    const distances = times.map((time) => Math.abs(time - pointerTime));
    return distances.indexOf(Math.min(...distances));
  }

  charts.addEventListener("pointerdown", ({ clientX }) => selectDay(findNearestDay(clientX)));
  charts.addEventListener("pointermove", ({ clientX, buttons }) => {
    const day = findNearestDay(clientX);
    if (day === visibleDay) return;
    if (buttons) selectDay(day);
    else if (isPreviewEnabled) showDay(day);
  });
  charts.addEventListener("pointerleave", () => {
    isPreviewEnabled = true;
    showDay(selectedDay ?? visibleDay);
  });
  charts.addEventListener("keydown", (event) => {
    if (!(event.key in keySteps) || event.altKey || event.metaKey) return;
    event.preventDefault();
    selectDay(clamp(visibleDay + keySteps[event.key], 0, lastDay));
  });
  return () => {
    cursorMovers = drawTimelineCharts(times);
    showDay(visibleDay);
  };
}
