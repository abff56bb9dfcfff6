// The histogram of the first side's votes.

const HISTOGRAM = { height: 230, top: 24, baseline: 190, margin: 6, minBarWidth: 8 };

/** Return the range of votes to draw: the central 99.8%, extended to include the majority threshold. */
function getVisibleRange(distribution) {
  return [
    Math.min(computeQuantile(distribution, 0.001), Math.max(0, Math.floor(data.total / 2) - 1)),
    Math.max(computeQuantile(distribution, 0.999), Math.min(data.total, Math.ceil(data.total / 2) + 1)),
  ];
}

/** Create ascending bins {from, to}, aligned at the majority threshold. A tie has its own bin. */
function createBins([minVotes, maxVotes], binSize, canTie) {
  const majority = Math.floor(data.total / 2) + 1;
  const bins = canTie ? [{ from: data.total / 2, to: data.total / 2 }] : [];
  for (let from = majority; from <= maxVotes; from += binSize) {
    bins.push({ from, to: Math.min(from + binSize - 1, data.total) });
  }
  for (let to = data.total - majority; to >= minVotes; to -= binSize) {
    bins.unshift({ from: Math.max(to - binSize + 1, 0), to });
  }
  return bins;
}

/** Create the function from votes to x. All bins are drawn equally wide, so that the tie's bin is visible. */
function createVoteScale(bins, barWidth) {
  return (votes) => {
    const index = bins.findIndex((bin) => votes <= bin.to);
    const { from, to } = bins[index];
    return HISTOGRAM.margin + barWidth * (index + Math.max(0, (votes - from + 0.5) / (to - from + 1)));
  };
}

function createBar({ from, to, probability }, x, width, maxProbability) {
  const { top, baseline } = HISTOGRAM;
  const isTie = 2 * from === data.total;
  const height = probability > 0 ? Math.max(1, ((baseline - top - 8) * probability) / maxProbability) : 0;
  const votes = from === to ? formatVotes(to) : `${formatNumber(from)} to ${formatVotes(to)}`;
  const gap = Math.max(1, 0.1 * width);
  return createSvg(
    "g",
    { "data-tooltip": `${isTie ? "A tie at " : ""}${votes}: ${formatEstimate(probability)}` },
    createSvg("rect", { class: "hit-area", x, y: top, width, height: baseline - top }),
    createSvg("rect", {
      class: `bar ${isTie ? "tied" : SIDE_CLASSES[getWinner(from)]}`,
      x: x + gap / 2,
      y: baseline - height,
      width: width - gap,
      height,
    }),
  );
}

function createThresholdMarker(x, chartWidth) {
  const alignment = x > chartWidth - 90 ? { x: x - 6, class: "strong end" } : { x: x + 6, class: "strong" };
  return [
    createSvg("path", { class: "majority", d: `M${x},4V${HISTOGRAM.baseline}` }),
    createSvg("text", { ...alignment, y: 15 }, `${formatNumber(data.votes_to_win)} to win`),
  ];
}

function createHistogramAxis(bins, toX, [low, median, high], chartWidth) {
  const { baseline } = HISTOGRAM;
  const [from, to] = [bins[0].from, bins.at(-1).to];
  const ticks = listMultiples(from, to, chooseTickStep(to - from, chartWidth / 55));
  return [
    createSvg("path", { class: "axis", d: `M0,${baseline}H${chartWidth}` }),
    createSvg("path", { class: "interval", d: `M${toX(low)},${baseline + 11}H${toX(high)}` }),
    createSvg("circle", { class: "median", cx: toX(median), cy: baseline + 11, r: 5 }),
    ...ticks.map((tick) => createSvg("text", { class: "centred", x: toX(tick), y: baseline + 34 }, formatNumber(tick))),
  ];
}

function renderHistogram(odds) {
  const container = getElement("histogram");
  getElement("histogram-caption").textContent = "";
  if (!odds.isKnown) return drawEmptyChart(container, HISTOGRAM.height, odds);

  const chartWidth = getChartWidth(container);
  const [minVotes, maxVotes] = getVisibleRange(odds.distribution);
  const binSize = Math.ceil(((maxVotes - minVotes + 1) * HISTOGRAM.minBarWidth) / chartWidth);
  const bins = createBins([minVotes, maxVotes], binSize, odds.tie > 0);
  for (const bin of bins) bin.probability = sum(odds.distribution.subarray(bin.from, bin.to + 1));
  const maxProbability = Math.max(...bins.map((bin) => bin.probability));
  const barWidth = (chartWidth - 2 * HISTOGRAM.margin) / bins.length;
  const getBarLeft = (index) => HISTOGRAM.margin + index * barWidth;
  const firstWinningIndex = bins.filter((bin) => getWinner(bin.from) !== FIRST).length;
  drawChart(container, HISTOGRAM.height, [
    ...bins.map((bin, index) => createBar(bin, getBarLeft(index), barWidth, maxProbability)),
    ...createThresholdMarker(getBarLeft(firstWinningIndex), chartWidth),
    ...createHistogramAxis(bins, createVoteScale(bins, barWidth), odds.range, chartWidth),
  ]);
  const sentences = ["The dot is the median, and its line spans 80% of simulations."];
  if (binSize > 1) sentences.push(`A bar holds ${formatVotes(binSize)}.`);
  if (odds.tie >= 0.001) sentences.push("The yellow bar is a tie.");
  getElement("histogram-caption").textContent = sentences.join(" ");
}
