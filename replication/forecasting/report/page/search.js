// Search of the units by name, code or state.

/** Remove case, accents, punctuation, spaces and leading zeros, so that "ca 01" equals "CA-1". */
function normaliseSearchText(text) {
  const folded = text.normalize("NFKD").toLowerCase();
  return folded.replace(/(?<!\d)0+(?=\d)/g, "").replace(/[^\p{L}\p{N}]/gu, "");
}

const SEARCH_TERMS = data.search_terms.map((terms) => terms.map(normaliseSearchText));

/** Return the `units` that match `text`: exact matches, then prefixes, then substrings, each in the given order. */
function searchUnits(units, text) {
  const query = normaliseSearchText(text);
  const predicates = [(term) => term === query, (term) => term.startsWith(query), (term) => term.includes(query)];
  if (query === "") return units;
  return [...new Set(predicates.flatMap((predicate) => units.filter((unit) => SEARCH_TERMS[unit].some(predicate))))];
}
