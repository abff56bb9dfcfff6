// The snake chart: all votes along one path, from the first side's safest unit to the second side's.

const PATH = { thickness: 34, rowPitch: 64, top: 24, bottom: 24, maxLength: 2800 };
const CHARACTER_WIDTH = 7;

/** Lay out straight rows joined by semicircles. The row count is odd, so that the midpoint is the chart's centre. */
function createPathLayout(width) {
  const labelLength = sum(UNITS.map((unit) => 40 + 2 * CHARACTER_WIDTH * getShortLabel(unit).length));
  const targetLength = Math.min(PATH.maxLength, (labelLength * data.total) / sum(data.votes));
  const rowCount = 2 * Math.max(0, Math.round((targetLength / width - 1) / 2)) + 1;
  const radius = PATH.rowPitch / 2;
  const inset = rowCount === 1 ? 0 : radius + PATH.thickness / 2;
  const straightLength = width - 2 * inset;
  const rowLength = straightLength + Math.PI * radius;

  function getPoint(distance) {
    const row = Math.min(Math.floor(distance / rowLength), rowCount - 1);
    const offset = distance - row * rowLength;
    const angle = Math.max(0, offset - straightLength) / radius;
    const x = inset + Math.min(offset, straightLength) + radius * Math.sin(angle);
    const y = PATH.top + PATH.thickness / 2 + row * PATH.rowPitch + radius * (1 - Math.cos(angle));
    return [row % 2 === 0 ? x : width - x, y];
  }
  const height = PATH.top + (rowCount - 1) * PATH.rowPitch + PATH.thickness + PATH.bottom;
  return { getPoint, height, length: (rowCount - 1) * rowLength + straightLength };
}

/** List the segments {unit, votes, votesBefore, label, tooltip, band}. Holdovers are the two ends, with no unit. */
function listSegments(probabilities) {
  const order = [...UNITS].sort((a, b) => probabilities[b] - probabilities[a] || data.targets[b] - data.targets[a]);
  const races = order.map((unit) => ({
    unit,
    votes: data.votes[unit],
    label: getShortLabel(unit),
    tooltip: formatUnitTooltip(unit, probabilities[unit]),
    band: getColourBand(probabilities[unit]),
  }));
  const [start, end] = SIDES.map((side) => ({
    votes: data.holdovers[side],
    label: `${formatNumber(data.holdovers[side])} not up for election`,
    tooltip: `${data.sides[side]} holds ${formatVotes(data.holdovers[side])} not up for election`,
    band: `held-${SIDE_CLASSES[side]}`,
  }));
  const segments = [start, ...races, end].filter((segment) => segment.votes > 0);
  let votesBefore = 0;
  for (const segment of segments) {
    segment.votesBefore = votesBefore;
    votesBefore += segment.votes;
  }
  return segments;
}

/** Find a point between `from` and `to` at which `label` fits, or undefined. A long label needs a straight row. */
function findLabelPoint(layout, from, to, label) {
  const width = CHARACTER_WIDTH * label.length;
  if (to - from < width) return undefined;
  const middle = (from + to) / 2;
  if (width <= PATH.thickness) return layout.getPoint(middle);
  const isStraight = (centre) => layout.getPoint(centre - width / 2)[1] === layout.getPoint(centre + width / 2)[1];
  const candidates = listMultiples(from + width / 2, to - width / 2, 4);
  const centre = candidates.sort((a, b) => Math.abs(a - middle) - Math.abs(b - middle)).find(isStraight);
  return centre === undefined ? undefined : layout.getPoint(centre);
}

/** Truncate `label` to `width` pixels, unless fewer than four characters would remain. */
function truncateLabel(label, width) {
  const characters = [...label];
  const maxLength = Math.floor(width / CHARACTER_WIDTH);
  if (characters.length <= maxLength || maxLength < 6) return label;
  return `${characters.slice(0, maxLength - 2).join("").trimEnd()}…`;
}

function createSegmentShape(layout, { votesBefore, votes, label, tooltip, band }) {
  const pixelsPerVote = layout.length / data.total;
  const gap = Math.min(0.75, (votes * pixelsPerVote) / 8);
  const from = votesBefore * pixelsPerVote + gap;
  const to = (votesBefore + votes) * pixelsPerVote - gap;
  const points = [from, from + 0.05, ...listMultiples(from + 0.1, to - 0.1, 3), to - 0.05, to].map(layout.getPoint);
  const shape = createSvg("g", { "data-band": band, "data-tooltip": tooltip });
  shape.append(createSvg("polyline", { points: points.join(" "), "stroke-width": PATH.thickness }));
  const text = truncateLabel(label, to - from);
  const point = findLabelPoint(layout, from, to, text);
  if (point) shape.append(createSvg("text", { class: "centred", x: point[0], y: point[1] + 4 }, text));
  return shape;
}

function createPathAnnotations(layout) {
  const [startX] = layout.getPoint(0);
  const [middleX, middleY] = layout.getPoint(layout.length / 2);
  const [endX] = layout.getPoint(layout.length);
  const halfHeight = PATH.thickness / 2 + 4;
  const [startLabel, endLabel] = data.sides.map((name) => `Safest for ${name}`);
  return [
    createSvg("text", { class: "strong first", x: startX, y: 15 }, startLabel),
    createSvg("text", { class: "strong second end", x: endX, y: layout.height - 6 }, endLabel),
    createSvg("path", { class: "majority thick", d: `M${middleX},${middleY - halfHeight}v${2 * halfHeight}` }),
    createSvg("text", { class: "strong centred", x: middleX, y: middleY - halfHeight - 4 }, "Majority"),
  ];
}

function formatCrossing(segments, odds) {
  if (odds.isUndecided) return "Neither side reaches a majority.";
  const { unit } = segments.find(({ votesBefore, votes }) => votesBefore + votes >= data.votes_to_win);
  if (unit === undefined) return "The seats that are not up for election already make a majority.";
  return (
    `Counting from its safest, ${data.sides[FIRST]} reaches ${formatNumber(data.votes_to_win)} with ` +
    `${data.names[unit]}, where its chance is ${formatPercent(odds.probabilities[unit])}.`
  );
}

function renderPath(odds) {
  const container = getElement("path");
  const layout = createPathLayout(getChartWidth(container));
  getElement("crossing").textContent = "";
  if (!odds.isKnown) return drawEmptyChart(container, layout.height, odds);
  const segments = listSegments(odds.probabilities);
  const shapes = segments.map((segment) => createSegmentShape(layout, segment));
  drawChart(container, layout.height, [...shapes, ...createPathAnnotations(layout)]);
  getElement("crossing").textContent = formatCrossing(segments, odds);
}
