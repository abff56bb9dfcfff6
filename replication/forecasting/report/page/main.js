// The entry point. The URL is the single source of the page's state: every change goes through it.

/** Call `update`, and scroll so that `anchor` keeps its position in the viewport and is not covered. */
function preservePosition(anchor, update) {
  const topBefore = anchor.getBoundingClientRect().top;
  update();
  scrollBy(0, anchor.getBoundingClientRect().top - topBefore);
  moveScenarioBarOff(anchor);
}

/** Return the focused control if it is in the viewport, and otherwise the first section that is. */
function findVisibleAnchor() {
  const focused = document.activeElement.closest("tbody tr, .tile");
  const candidates = [focused, ...document.querySelectorAll("main > :is(header, section)")];
  return candidates.find((element) => {
    const box = element?.getBoundingClientRect();
    return box?.bottom > 0 && box.top < innerHeight;
  });
}

async function startPage() {
  const root = document.documentElement;
  const computeOdds = createOddsCalculator(await loadSimulations());
  const renderTimeline = data.timeline ? await setUpTimeline() : () => {};
  const renderMap = setUpMap(setWinner);
  const renderTable = setUpTable(setWinner);
  let choices;
  let odds;

  function renderFromUrl(anchor) {
    const parsed = readChoices();
    choices = parsed.choices;
    odds = computeOdds(choices);
    getElement("invalid-url").hidden = parsed.invalidCount === 0;
    renderHeadline(odds, choices);
    renderHistogram(odds);
    renderMap(odds, choices);
    if (HAS_TIPPING_POINTS) renderTippingPoints(odds);
    renderPath(odds);
    renderTable(odds, choices, anchor);
  }

  function applyChoices(newChoices, anchor) {
    pushChoices(newChoices);
    preservePosition(anchor, () => renderFromUrl(anchor));
  }

  /** Assign `unit` to `side`, or clear its winner if `side` is undefined. */
  function setWinner(unit, side, anchor) {
    const newChoices = new Map(choices);
    if (side === undefined) newChoices.delete(unit);
    else newChoices.set(unit, side);
    applyChoices(newChoices, anchor);
  }

  function resetChoices() {
    const isBarFocused = getElement("scenario").contains(document.activeElement);
    applyChoices(new Map(), findVisibleAnchor() ?? root);
    if (isBarFocused) focusMap(); // The focused button is now hidden.
  }

  function renderCharts() {
    renderHistogram(odds);
    renderPath(odds);
    renderTimeline();
  }

  root.classList.add("ready");
  renderFromUrl();
  renderTimeline();
  setUpTooltip();
  getElement("reset").addEventListener("click", resetChoices);
  addEventListener("keydown", ({ key, target }) => {
    if (key === "Escape" && choices.size > 0 && target !== getElement("search")) resetChoices();
  });
  addEventListener("popstate", () => renderFromUrl(document.activeElement));

  let renderedWidth = root.clientWidth;
  addEventListener("resize", () => {
    if (root.clientWidth === renderedWidth) return;
    renderedWidth = root.clientWidth;
    renderScenario(odds, choices);
    renderCharts();
  });
  addEventListener("beforeprint", () => {
    root.classList.add("printing");
    renderCharts();
  });
  addEventListener("afterprint", () => {
    root.classList.remove("printing");
    setTimeout(renderCharts); // Firefox still applies the print styles during this event.
  });
}

startPage();
