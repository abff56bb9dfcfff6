// DOM and chart helpers, and the tooltip. User-supplied names enter the DOM only as text nodes and attribute values.

/** A lower bound for the layout, because an element in a hidden frame has a width of 0. */
const MIN_CHART_WIDTH = 240;

/** The probabilities at which a unit's colour changes. theme.css has a colour for each band between them. */
const BAND_EDGES = [0.05, 0.2, 0.4, 0.6, 0.8, 0.95];

const getElement = (id) => document.getElementById(id);

function populateElement(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function createHtml(tag, attributes = {}, ...children) {
  return populateElement(document.createElement(tag), attributes, children);
}

function createSvg(tag, attributes = {}, ...children) {
  return populateElement(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** During `beforeprint` the layout is still the screen's, so each chart declares its width on paper. */
function getChartWidth(container) {
  const isPrinting = document.documentElement.classList.contains("printing");
  return isPrinting ? Number(container.dataset.printWidth) : Math.max(container.clientWidth, MIN_CHART_WIDTH);
}

/** Replace the chart in `container`. One SVG unit is one pixel, so that text keeps its size. */
function drawChart(container, height, shapes) {
  container.replaceChildren(createSvg("svg", { viewBox: `0 0 ${getChartWidth(container)} ${height}` }, ...shapes));
}

function drawEmptyChart(container, height, odds) {
  const centre = { x: getChartWidth(container) / 2, y: height / 2, class: "centred" };
  drawChart(container, height, [createSvg("text", centre, formatMissingOdds(odds))]);
}

/** Create the linear function that maps `from` to `start` and `to` to `end`. */
const createLinearScale = (from, to, start, end) => (value) => start + ((value - from) / (to - from)) * (end - start);

/** Return the smallest of 1, 2, 5, 10, 20, 50 and so on that divides `span` into at most `maxIntervals`. */
function chooseTickStep(span, maxIntervals) {
  const minStep = Math.max(1, span / maxIntervals);
  const power = 10 ** Math.floor(Math.log10(minStep));
  return [1, 2, 5, 10].map((factor) => factor * power).find((step) => step >= minStep);
}

function listMultiples(from, to, step) {
  const multiples = [];
  for (let value = Math.ceil(from / step) * step; value <= to; value += step) multiples.push(value);
  return multiples;
}

function getColourBand(probability) {
  return Number.isNaN(probability) ? "none" : BAND_EDGES.filter((edge) => probability >= edge).length;
}

/** Show the `data-tooltip` of the element under the pointer, except when a button is tapped. */
function setUpTooltip() {
  const tooltip = getElement("tooltip");
  const hideTooltip = () => (tooltip.hidden = true);
  const updateTooltip = ({ target, clientX, clientY, pointerType }) => {
    const owner = target.closest?.("[data-tooltip]");
    tooltip.hidden = !owner || (pointerType === "touch" && owner.matches("button"));
    if (tooltip.hidden) return;
    tooltip.textContent = owner.dataset.tooltip;
    const maxLeft = document.documentElement.clientWidth - tooltip.offsetWidth - 4;
    tooltip.style.left = `${Math.max(4, Math.min(clientX - tooltip.offsetWidth / 2, maxLeft))}px`;
    tooltip.style.top = `${clientY - tooltip.offsetHeight - 16}px`;
  };
  for (const type of ["pointermove", "pointerdown"]) document.addEventListener(type, updateTooltip);
  for (const type of ["scroll", "keydown"]) document.addEventListener(type, hideTooltip);
  getElement("map").addEventListener("click", hideTooltip);
}
