// The list of the most probable tipping points.

const MAX_TIPPING_POINTS = 10;

function formatMissingTippingPoints(odds) {
  if (odds.isUndecided) return "A tie has no tipping point.";
  if (!odds.isKnown) return formatMissingOdds(odds);
  if (data.simulations.tipping) return "Every simulation of this scenario is a tie, which has no tipping point.";
  return "A machine’s samples have no margins, so there are no tipping points once you fix a winner.";
}

function renderTippingPoints(odds) {
  const ranking = UNITS.filter((unit) => odds.tipping[unit] > 0).sort((a, b) => odds.tipping[b] - odds.tipping[a]);
  const items = ranking.slice(0, MAX_TIPPING_POINTS).map((unit) => {
    const bar = createHtml("i", { style: `width: ${(100 * odds.tipping[unit]) / odds.tipping[ranking[0]]}%` });
    const percent = createHtml("b", {}, formatTippingPercent(odds.tipping[unit]));
    return createHtml("li", {}, createHtml("span", {}, data.names[unit]), createHtml("span", {}, bar), percent);
  });
  if (items.length === 0) items.push(createHtml("li", { class: "empty" }, formatMissingTippingPoints(odds)));
  getElement("tipping").replaceChildren(...items);
}
