// The tile map. It is a single tab stop, with arrow-key navigation (a roving tabindex).

const ARROW_DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** Format the custom properties that hold a tile's grid area in the wide and the narrow layout. */
const formatGridStyle = ({ wide, narrow }) => `--wide: ${wide}; --narrow: ${narrow}`;

function createTile(tag, unit) {
  const cell = data.map?.tiles[unit];
  const attributes = cell ? { class: `tile ${cell.placement}`, style: formatGridStyle(cell) } : { class: "tile" };
  const text = createHtml("b", {}, getShortLabel(unit));
  return createHtml(tag, { ...attributes, "data-unit": unit }, text, createHtml("span"));
}

/** Create placeholders for the US states that have no race. */
function createVacantTiles() {
  return (data.map?.vacant ?? []).map((cell) =>
    createHtml("span", { class: "vacant", style: formatGridStyle(cell), "aria-hidden": "true" }, cell.text),
  );
}

const getUnit = (element) => Number(element.dataset.unit);

function updateTile(tile, probability) {
  tile.dataset.band = getColourBand(probability);
  tile.dataset.tooltip = formatUnitTooltip(getUnit(tile), probability);
  tile.lastChild.textContent = formatPercent(probability);
}

function getCentre(element) {
  const box = element.getBoundingClientRect();
  return [box.left + box.width / 2, box.top + box.height / 2];
}

/** Find the nearest of `tiles` from `start` in the direction [dx, dy]. Lateral distance counts three times. */
function findNeighbour(start, tiles, [dx, dy]) {
  const [startX, startY] = getCentre(start);
  let nearest = start;
  let minCost = Infinity;
  for (const tile of tiles) {
    const [x, y] = getCentre(tile);
    const forward = (x - startX) * dx + (y - startY) * dy;
    const cost = forward + 3 * Math.abs((x - startX) * dy + (y - startY) * dx);
    if (forward > 1 && cost < minCost) {
      nearest = tile;
      minCost = cost;
    }
  }
  return nearest;
}

/** Cycle through undefined, FIRST and SECOND. */
function getNextWinner(side) {
  if (side === undefined) return FIRST;
  return side === FIRST ? SECOND : undefined;
}

function focusMap() {
  getElement("map").querySelector('[tabindex="0"]').focus({ preventScroll: true });
}

/** Build the map, and return its render function. A selection calls `setWinner(unit, side, tile)`. */
function setUpMap(setWinner) {
  const map = getElement("map");
  const expandButton = getElement("all-tiles");
  const { probabilities } = data.odds;
  const tiles = findClosestRaces(probabilities, UNITS.length).map((unit) => createTile("button", unit));
  const initialUnits = new Set(findClosestRaces(probabilities, INITIAL_UNIT_COUNT));
  let currentChoices = new Map();

  function setTabStop(target) {
    for (const tile of tiles) tile.tabIndex = tile === target ? 0 : -1;
  }

  for (const tile of tiles) {
    tile.hidden = !initialUnits.has(getUnit(tile));
    if (GIVEN.has(getUnit(tile))) tile.setAttribute("aria-disabled", "true");
  }
  const [closestUnit] = findClosestRaces(probabilities, 1);
  setTabStop(tiles.find((tile) => getUnit(tile) === closestUnit));
  map.append(...tiles, ...createVacantTiles());

  map.addEventListener("focusin", ({ target }) => setTabStop(target));
  map.addEventListener("click", ({ target }) => {
    const tile = target.closest(".tile");
    if (!tile || GIVEN.has(getUnit(tile))) return;
    setWinner(getUnit(tile), getNextWinner(currentChoices.get(getUnit(tile))), tile);
  });
  map.addEventListener("keydown", (event) => {
    if (!(event.key in ARROW_DIRECTIONS) || event.altKey || event.metaKey) return;
    event.preventDefault();
    const visibleTiles = tiles.filter((tile) => !tile.hidden);
    findNeighbour(event.target, visibleTiles, ARROW_DIRECTIONS[event.key]).focus();
  });
  expandButton.hidden = UNITS.length <= INITIAL_UNIT_COUNT;
  expandButton.addEventListener("click", () => {
    for (const tile of tiles) tile.hidden = false;
    expandButton.hidden = true;
    focusMap();
  });

  return (odds, choices) => {
    currentChoices = choices;
    for (const tile of tiles) {
      const unit = getUnit(tile);
      const side = GIVEN.get(unit) ?? choices.get(unit);
      updateTile(tile, odds.probabilities[unit]);
      tile.classList.toggle("fixed", side !== undefined);
      if (side !== undefined) {
        tile.hidden = false;
        tile.dataset.tooltip = `${data.names[unit]}: ${GIVEN.has(unit) ? "given to" : "fixed for"} ${data.sides[side]}`;
      }
      tile.setAttribute("aria-label", tile.dataset.tooltip);
    }
  };
}
