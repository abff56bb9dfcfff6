// The table of units: sorting, search, and a winner menu in each row.

const COLLATOR = new Intl.Collator("en", { numeric: true, sensitivity: "base" });

function createWinnerMenu(unit) {
  const options = SIDES.map((side) => createHtml("option", { value: side }, data.sides[side]));
  const menu = createHtml("select", { "aria-label": `Winner of ${data.names[unit]}` });
  menu.append(createHtml("option", { value: "" }, "Open"), ...options);
  menu.disabled = GIVEN.has(unit);
  return menu;
}

function createRow(unit) {
  return createHtml(
    "tr",
    { "data-unit": unit },
    createHtml("th", { scope: "row" }, createHtml("span", {}, data.names[unit])),
    createHtml("td", { class: "votes" }, formatNumber(data.votes[unit])),
    createHtml("td", { class: "target" }, formatPercent(data.targets[unit])),
    createHtml("td", { class: "probability" }, createHtml("span")),
    createHtml("td", { class: "tipping" }),
    createHtml("td", { class: "winner" }, createWinnerMenu(unit)),
  );
}

function updateRow(row, odds, choices) {
  const unit = getUnit(row);
  const side = GIVEN.get(unit) ?? choices.get(unit);
  const badge = row.querySelector(".probability span");
  badge.textContent = formatPercent(odds.probabilities[unit]);
  badge.dataset.band = getColourBand(odds.probabilities[unit]);
  row.querySelector(".tipping").textContent = formatTippingPercent(odds.tipping[unit]);
  row.querySelector("select").value = side ?? "";
  row.classList.toggle("fixed", side !== undefined);
}

function sortUnits({ column, isAscending }, odds) {
  const columns = { votes: data.votes, target: data.targets, probability: odds.probabilities, tipping: odds.tipping };
  const values = columns[column];
  const compareNames = (a, b) => COLLATOR.compare(data.names[a], data.names[b]);
  const compareValues = values ? (a, b) => (values[a] || 0) - (values[b] || 0) : compareNames;
  return [...UNITS].sort((a, b) => (isAscending ? compareValues(a, b) : compareValues(b, a)) || compareNames(a, b));
}

/** Build the table, and return its render function. A selection calls `setWinner(unit, side, row)`. */
function setUpTable(setWinner) {
  const table = getElement("units");
  const [body] = table.tBodies;
  const rowCache = [];
  let sortKey = { column: HAS_TIPPING_POINTS ? "tipping" : "probability", isAscending: false };
  let isSorted = true;
  let rowLimit = INITIAL_UNIT_COUNT;
  let scenario;

  function updateRows() {
    for (const row of body.rows) updateRow(row, scenario.odds, scenario.choices);
    for (const header of table.querySelectorAll("[data-column]")) {
      if (!isSorted || header.dataset.column !== sortKey.column) header.removeAttribute("aria-sort");
      else header.setAttribute("aria-sort", sortKey.isAscending ? "ascending" : "descending");
    }
  }

  function rebuildRows() {
    const matches = searchUnits(sortUnits(sortKey, scenario.odds), getElement("search").value);
    const visible = matches.slice(0, rowLimit);
    body.replaceChildren(...visible.map((unit) => (rowCache[unit] ??= createRow(unit))));
    isSorted = true;
    updateRows();
    getElement("all-rows").hidden = visible.length === matches.length;
    getElement("match-count").textContent =
      visible.length < UNITS.length ? `Showing ${formatNumber(visible.length)} of ${formatNumber(UNITS.length)}.` : "";
  }

  table.tHead.addEventListener("click", ({ target }) => {
    const column = target.closest("[data-column]")?.dataset.column;
    if (!column) return;
    if (column !== sortKey.column) sortKey = { column, isAscending: column === "name" };
    else if (isSorted) sortKey.isAscending = !sortKey.isAscending;
    rebuildRows();
  });
  table.addEventListener("change", ({ target }) => {
    const row = target.closest("tr");
    setWinner(getUnit(row), target.value === "" ? undefined : Number(target.value), row);
  });
  getElement("search").addEventListener("input", rebuildRows);
  getElement("all-rows").addEventListener("click", () => {
    rowLimit = UNITS.length;
    rebuildRows();
  });

  // The rows keep their order if `anchor`, the control that the reader is using, is in one of them.
  return (odds, choices, anchor) => {
    scenario = { odds, choices };
    if (!body.contains(anchor)) return rebuildRows();
    isSorted = !["probability", "tipping"].includes(sortKey.column);
    updateRows();
  };
}
