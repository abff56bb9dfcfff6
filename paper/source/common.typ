// What every section imports: the helpers, and the results that several sections use.
#import "format.typ": *
#import "layout.typ": *

#let (election, protocol, feasibility, ..) = read-about(headline)
#let (headline-sampler, control-sampler) = (headline, control).map(run => read-about(run).sampler)
#let is-classical = (headline, control, alternative).all(run => read-about(run).hardware == false)
// The text calls the headline run "the emulator" and the control run "the Gibbs sampler".
#let has-default-samplers = headline-sampler == "annealer emulator" and control-sampler == "Gibbs sampler"

// The gap of a run on each date that has a benchmark, in points.
#let compute-gaps(run) = {
  let rows = filter-rows(read-summary(run, "forecast"), line: "average", electors: "counted")
  rows.filter(row => row.benchmark != none).map(row => 100 * (row.benchmark - row.probability))
}

#let coding-gaps = read-study("party_coding/gaps")
#let get-coding-gap(coding, sampler, year: 2016) = get-cell(coding-gaps, "gap", year: year, sampler: sampler, coding:
  coding)
#let compute-coding-shift(sampler, year: 2016) = {
  get-coding-gap("democratic", sampler, year: year) - get-coding-gap("republican", sampler, year: year)
}
#let coding-reverses-gap = ("gibbs", "emulator").all(sampler => {
  get-coding-gap("democratic", sampler) > 5 and get-coding-gap("republican", sampler) < -5
})
#let coding-errors = filter-rows(read-study("party_coding/errors"), year: 2016)
#let get-coding-error(unit, coding, sampler) = get-cell(coding-errors, "mean", unit: unit, coding: coding, sampler:
  sampler)
#let coding-moves-error = ("gibbs", "emulator").all(sampler => {
  let is-large(unit, coding) = calc.abs(get-coding-error(unit, coding, sampler)) > 5
  is-large("CA", "democratic") and is-large("AL", "republican") and not is-large("CA",
  "republican") and not is-large("AL", "democratic")
})

#let robustness = read-study("robustness/claims")
#let robustness-variants = get-column(robustness, "variant").dedup()
#let get-variant-claim(variant, claim, column: "ours", coding: "democratic") = get-cell(robustness, column, variant:
  variant, claim: claim, coding: coding)
#let variant-shifts = robustness-variants.map(variant => get-variant-claim(variant, "forecast.gap") -
  get-variant-claim(variant, "forecast.gap", coding: "republican"))
#let is-reproduced-in(variant, claim) = get-variant-claim(variant, claim, column: "verdict") == "reproduced"
#let verdicts-depend-on-settings = (
  get-variant-claim("bias step 2", "forecast.gap") < 5 and get-variant-claim("centred update rule", "forecast.gap") < 5
  and get-variant-claim("slope 0.4", "forecast.trend") > get-variant-claim("slope 0.4", "forecast.trend", column:
  "null") and not is-reproduced-in("slope 0.4", "correlation.top_ten")
  and is-reproduced-in("slope 1.1", "errors.california_tail")
)

#let collapse = read-study("effective_step/collapse")
#let chain-betas = read-study("effective_step/betas")
#let collapse-r2 = get-cell(collapse, "r2", beta_measure: "response")
// The devices, sizes and chain lengths that train badly even with the step scaled by the measured β.
#let unstable-configurations = chain-betas.filter(row => row.scaled_rmse > row.least_rmse + 0.03)
#let step-explains-chains = collapse-r2 > 0.8 and unstable-configurations.len() < 0.1 * chain-betas.len()

#let tutorial-claims = select-claims("qelm", "qelm").filter(row => row.claim != "qelm.overscrambling")
#let tutorial-is-reproduced = tutorial-claims.all(row => row.verdict == "reproduced")
