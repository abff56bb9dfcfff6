// The reader's choices are stored in the URL fragment, as in #PA=Republican&FL=Democrat, so that reloading,
// sharing and Back all work.

/** Parse the fragment into `choices`, and count the entries that are invalid for this forecast. */
function readChoices() {
  const choices = new Map();
  let invalidCount = 0;
  for (const [label, sideName] of new URLSearchParams(location.hash.slice(1))) {
    const unit = data.labels.indexOf(label);
    const side = data.sides.indexOf(sideName);
    if (unit < 0 || side < 0 || (GIVEN.has(unit) && GIVEN.get(unit) !== side)) invalidCount++;
    else if (!GIVEN.has(unit)) choices.set(unit, side);
  }
  return { choices, invalidCount };
}

function pushChoices(choices) {
  const url = new URL(location.href);
  url.hash = new URLSearchParams([...choices].map(([unit, side]) => [data.labels[unit], data.sides[side]]));
  history.pushState(null, "", url);
}
