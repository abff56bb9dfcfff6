// The embedded forecast. page_data.py writes it and documents its fields.

const data = JSON.parse(document.getElementById("data").textContent);

/** A side is an index of `data.sides`. Probabilities and vote counts are the first side's. */
const FIRST = 0;
const SECOND = 1;
const SIDES = [FIRST, SECOND];
const SIDE_CLASSES = ["first", "second"];

/** A unit is an index of `data.names`. A set of winners is a Map from unit to side. */
const UNITS = data.names.map((_, unit) => unit);
const GIVEN = new Map(data.given);
const HAS_TIPPING_POINTS = data.odds.tipping.some((probability) => probability > 0);

/** The number of tiles and table rows that are shown until the reader expands the list. */
const INITIAL_UNIT_COUNT = 60;

const getShortLabel = (unit) => data.map?.tiles[unit].text ?? data.labels[unit];
const sum = (values) => values.reduce((total, value) => total + value, 0);
const clamp = (value, min, max) => Math.min(Math.max(value, min), max);

/** Decode an array that packing.py encoded, as an ArrayBuffer. */
async function decodeArray(text) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).arrayBuffer();
}

/** Return the `count` units whose probabilities are nearest to 0.5, by descending probability. */
function findClosestRaces(probabilities, count) {
  const getDistance = (unit) => Math.abs(probabilities[unit] - 0.5);
  const closest = [...UNITS].sort((a, b) => getDistance(a) - getDistance(b)).slice(0, count);
  return closest.sort((a, b) => probabilities[b] - probabilities[a]);
}
