#import "common.typ": *
#let seeds = read-study("seeds/claims")
#let format-key(row, verdict) = (row.run, row.claim, verdict).join(" ")
#let seed-verdicts = seeds.map(row => (format-key(row, row.verdict), true)).to-dict()
#let opposite-verdicts = (reproduced: "not reproduced", "not reproduced": "reproduced")
#let is-seed-dependent(row) = format-key(row, opposite-verdicts.at(row.verdict)) in seed-verdicts

#let format-value(value, is-exact: true) = if type(value) == str {
  value } else if value == none [–] else if 0 < calc.abs(value) and calc.abs(value) < 1e-4 {
  format-scientific(value)
} else {
  let digits = if is-exact and calc.fract(value) == 0 { 0 } else if calc.abs(value) > 4 { 1 } else { 3 }
  format-number(value, digits: digits)
}
#let format-result(row) = if row == none [–] else {
  let mark = if row.verdict == "reproduced" { text(fill: accent)[✓] } else { text(fill: rgb("#D55E00"))[✗] }
  box[#format-value(row.ours, is-exact:
  row.stderr == none)~#mark#if row.calibrated == "True" [\*]#if is-seed-dependent(row) [†]]
}
#let describe-claim(row) = (row.statement.replace("'", "’"), format-value(row.published), row.tolerance)
#let runs = (headline, control)
#let make-election-row(claim) = {
  let rows = filter-rows(scorecard, claim: claim)
  (..describe-claim(rows.first()),
  format-value(rows.first().null), ..runs.map(run => format-result(rows.find(row => row.run == run))))
}
#let election-claims = get-column(scorecard.filter(row => row.run in runs), "claim").dedup().filter(claim => not
  claim.starts-with("correlation.value"))

= Scorecard

These tables list the claims in `paper/scorecard.csv`. A tick marks a value within its tolerance, and an asterisk a
calibrated one. We repeated every sampled claim with #get-column(seeds, "seed").dedup().len() other seeds, or
#get-column(seeds, "seed", run: "reference").dedup().len() on the emulator. A dagger
marks a verdict that changes with the seed, which should be read as undecided.

The tolerances were fixed before our runs, except for seven that were set with results in view: Table 2 as a whole, its
bottom ten, the uniform gap, the similarity of the networks, the fading of the chain effect, the chains' length ratios,
and over-scrambling. Reads share their iteration's weights, so they are not independent. Networks are, and a standard
error is estimated from each network's distance to the smooth curve through its neighbours.

#figure(
  draw-table(
    ([Claim], [Published], [Tolerance], [Null], ..runs.map(run => read-about(run).sampler)),
    (
      ..election-claims.map(make-election-row),
      ([Table 2’s coefficients, one by one], [20 values], get-claim("correlation.value.OH", headline, column:
      "tolerance"), [#published.table_2_zero_matches],
        ..runs.map(run => format-tally(select-claims("correlation.value", run)))),
    ),
    columns: (1.6fr, 1fr, 1.2fr, auto, 50pt, 50pt), align: (left, left, left, center, center, center), size: 8pt,
    row-padding: 3pt, row-rules: true,
  ),
  caption: [The claims about the election. A null is the score of an answer that needs no trained model: independent
  states for the trend, zeros for Table 2’s values, and a ranking by closeness for its lists.],
)

#figure(
  draw-table(
    ([Claim], [Published], [Tolerance], [Ours]),
    (filter-rows(scorecard, run: "chains") + filter-rows(scorecard, run: "qelm")).map(row => (..describe-claim(row),
    format-result(row))),
    columns: (1fr, auto, auto, auto), align: (left, left, left, center), size: 8pt,
  ),
  caption: [The claims about chain length, and the tutorial's. The number of matching cells of Table 1 is not evidence
  for the original's explanation, because a stable step also matches some.],
)
