#import "common.typ": *
#let training = read-summary(headline, "training")
#let sensitivity = filter-rows(read-study("sensitivity/claims"), claim: "forecast.gap")
#let agreement = read-study("nearest/agreement")
#let decomposition = read-study("gap/ladder")
#let resampling = filter-rows(read-study("gap/equilibrium"), run: "gibbs")
#let mitigation = filter-rows(read-study("mitigation/errors"), unit: "CA")
#let backtests = filter-rows(read-study("backtest/scores"), year: 2020)

= The election forecast

== Training and the forecast <forecast>

#checked("the training error", is-reproduced("training.falls", headline, control))[The training error falls and then
  levels off, as in the original: on the emulator it falls #format-claim("training.falls", headline)-fold during the
  first date (@training_error).]
#checked("the networks' similarity", is-reproduced("training.similar", headline, control))[The networks of all national
  errors behave alike.]
#checked("the broken chains", training.last().broken > 2 * find-min(get-column(training, "broken")))[Training has not
  converged, however. The weights keep growing,
and the fraction of chains whose qubits disagree rises from #format-percent(find-min(get-column(training, "broken"))) to
  #format-percent(training.last().broken).]

#show-exhibit("training_error", placement: auto)[The original's Figure 4, redrawn (A), and the emulator's broken chains
  and clipped weights (B).]

#let sweep-gaps = filter-rows(sensitivity, sampler: "gibbs").filter(row => row.variant == "defaults" or "Gibbs sweeps"
  in row.variant).map(row => row.ours)
#let select-variants(sampler) = filter-rows(sensitivity, sampler: sampler)
*The size of the gap.* The mean gap is #format-claim("forecast.gap", control, digits: 1) points on the #control-sampler
and #format-claim("forecast.gap", headline, digits: 1) on the #headline-sampler (@forecast_comparison). Without the
electors of DC and Maryland, which the original may not have added back, it is
#format-claim("forecast.gap.uncounted", control, digits: 1) and
#format-claim("forecast.gap.uncounted", headline, digits: 1).
#checked("the two counts of electors", is-reproduced("forecast.gap", control) and
  is-reproduced("forecast.gap.uncounted", headline))[Each count reproduces the published gap on one sampler, so a gap of
  that size needs no annealer.] We chose the Gibbs sampler's number of sweeps after seeing a prototype's gap, but the
  gap is #format-range(sweep-gaps, digits: 1) at 3 to 30 sweeps. Other unpublished settings matter more. Moderate
  changes, one at a time, give gaps of #format-range(get-column(sensitivity, "ours")) points, which are within tolerance
  in #format-tally(select-variants("gibbs")) cases on the Gibbs sampler and #format-tally(select-variants("emulator"))
  on the emulator (#cite-supplement("gap")).

#show-exhibit("forecast_comparison", placement: auto)[The original's Figure 5, redrawn on both samplers.]

*The trend.* Our forecasts correlate with FiveThirtyEight's at #format-claim("forecast.trend", control, digits: 2) and
#format-claim("forecast.trend", headline, digits: 2).
#checked("the trend's null", is-above(get-claim("forecast.trend", control, column: "null"),
  find-max(get-column(scorecard, "ours", claim: "forecast.trend"))))[This is weak evidence for the method, because the
  input is FiveThirtyEight's own margins: independent states, with no training, give
  #format-claim("forecast.trend", control, column: "null", digits: 2).]
#checked("the order of the networks", is-reproduced("forecast.bias_order", headline, control))[The biased networks are
  in the published order on every date.]

#include "drift.typ"

== The targets are infeasible

If Clinton wins each of two states with probability 0.9, she wins both with probability at least 0.8. In general
$chevron.l s_i s_j chevron.r >= p_i + p_j - 1$, the lower Fréchet bound. Equation 7 ignores it: if the two states agreed
in half of the past elections, it asks for 0.45. On the last date #format-number(feasibility.pairs_violated) of the
#format-number(feasibility.pairs) pairs violate the bound (@violating_pairs), and one such pair proves that no
distribution has the targets. The bound is positive only when $p_i + p_j > 1$, so the violations are on the side of the
party coded as 1.

#show-exhibit("violating_pairs", placement: auto)[The pairs of states whose target violates the lower Fréchet bound.]

With infeasible targets the update never vanishes. The weights grow without limit, and the sampled moments approach the
nearest feasible ones, which can be computed without training (#cite-supplement("gap")).
#checked("the nearest moments", find-min(get-column(agreement, "r_last_date")) > 0.9)[That projection takes
  #format-cell(agreement, "lost_last_date", source: "predicted") expected electors from Clinton on the last date. It
  predicts the trained states' errors with a correlation of #format-cell(agreement, "r_last_date", source: "gibbs",
  digits: 2) on the Gibbs sampler and #format-cell(agreement, "r_last_date", source: "emulator", digits: 2) on the
  emulator.]
#let clipped-gap = get-cell(decomposition, "gap", rung: "equation 7 within bounds")
#checked("the clipped targets", clipped-gap < 0)[Clipping each pair to its bounds changes the Gibbs gap to
  #format-number(clipped-gap) points. Infeasible targets are therefore _sufficient_ to cause a gap of the published
  size. We have not shown that they caused the original's, whose device we could not test.]

#let max-sweeps = find-max(get-column(resampling, "sweeps"))
#let kept-probability = get-cell(resampling, "probability", start: "kept")
#let long-probability = get-cell(resampling, "probability", start: "random", sweeps: max-sweeps)
#checked("the resampled weights", long-probability < kept-probability / 2)[The simulated elections are also not draws
  from the trained machine's Boltzmann distribution. On the last date, the neutral network's reads give Clinton
  #format-percent(kept-probability). Its final weights, sampled for #format-number(max-sweeps) Gibbs sweeps, give her
  #format-percent(long-probability). The forecast is a property of the weights and a short, non-equilibrium sampler
  together.]

== The forecast depends on the party coded as 1 <coding>

Which party is 1 is a convention, and a probabilistic model should not depend on it. Equation 6 does not, but equation 7
does. Applied to $1 - p_i$, it implies a different joint probability for the same two states, and its violations move to
the Republican side. We trained both codings at full size, on both samplers (@party_coding).
#let format-gaps(coding, year: 2016) = ("gibbs", "emulator").map(sampler => format-number(get-coding-gap(coding,
  sampler, year: year), digits: 1)).join[ and ]
#checked("the reversed gap", coding-reverses-gap)[The gap changes sign: from #format-gaps("democratic") points on the
  Gibbs sampler and the emulator, to #format-gaps("republican").]
#checked("the coding in 2020", ("gibbs", "emulator").all(sampler => get-coding-gap("democratic", sampler, year: 2020) >
  5 and get-coding-gap("republican", sampler, year: 2020) < 0))[It does so in 2020 too, from
  #format-gaps("democratic", year: 2020) to #format-gaps("republican", year: 2020).]

The original proposes to average over _gauges_, some of which "flip Republican = 1, Democrat = 0". This has two
readings. A physical spin reversal changes the qubits' signs but no target.
#let format-mitigation(column, device) = format-cell(mitigation, column, chip: device, digits: 1)
#checked("the physical gauges", get-cell(mitigation, "idle", chip: "offsets, 8 gauges") <
  get-cell(mitigation, "idle", chip: "offsets") / 3
  and get-cell(mitigation, "mean", chip: "offsets, both") > 5)[On an emulated device with biased qubits, such gauges
  reduce an unprogrammed unit's bias from #format-mitigation("idle", "offsets") to
  #format-mitigation("idle", "offsets, 8 gauges") points. California's mean error stays at
  #format-mitigation("mean", "offsets, 8 gauges") points, and shimming does not reduce it either
  (#cite-supplement("gap")).]
#checked("the averaged codings", ("gibbs", "emulator").all(sampler => calc.abs(get-coding-gap("averaged", sampler)) <
  5))[Read as a change of coding, the proposal removes the mean gap of 2016: the average of the two forecasts has gaps
  of #format-gaps("averaged"). In 2020 its gaps are #format-gaps("averaged", year: 2020). The average cancels two
  opposite errors, and neither set of targets becomes feasible.]

== State errors <errors>

#checked("the state errors", is-reproduced("errors.alabama", headline) and is-reproduced("errors.california", headline)
  and is-missed("errors.california_tail", headline)
  and is-missed("errors.swing", headline))[We reproduce the original's contrast between safe states (@state_errors). On
  the emulator, #format-percent(get-claim("errors.alabama", headline)) of Alabama's errors are within 5 points, and
  #format-percent(get-claim("errors.california", headline)) of California's are outside. The shapes differ from its
  description. California's errors are a shift, with a mode of #format-claim("errors.california_tail", headline) points,
  and not a tail. The swing states' errors are not centred on zero: Florida's mean is
  #format-cell(read-summary(headline, "errors"), "mean", unit: "FL") points.] We had only the text that describes this
  figure, and may read it too strictly.
#checked("the errors under the other coding", coding-moves-error)[The contrast follows the coding. With a Republican win
  as 1, California's mean error on the Gibbs sampler falls from
  #format-number(get-coding-error("CA", "democratic", "gibbs"), digits: 1) to
  #format-number(get-coding-error("CA", "republican", "gibbs"), digits: 1) points, and Alabama's grows from
  #format-number(get-coding-error("AL", "democratic", "gibbs"), digits: 1) to
  #format-number(get-coding-error("AL", "republican", "gibbs"), digits: 1).]

#show-exhibit("state_errors", placement: auto)[The original's Figure 6, redrawn on both samplers. The grey band is ±5
  points.]

== The states that predict the result <correlations>

#let correlations = filter-rows(read-exhibit("state_correlations"), role: "headline")
Table 2 correlates each state's result with the election's, over the reads of the last date (@state_correlations). The
emulator shares #format-claim("correlation.top_ten", headline) of the published top ten, but simply listing the ten
closest races shares #format-claim("correlation.top_ten", headline, column: "null").
#checked("Virginia", is-below(get-cell(correlations, "rank", unit: "VA"), 11))[Virginia has rank
  #format-cell(correlations, "rank", unit: "VA") in our list, and the original notes that it is not among its ten.]
Of the bottom ten, the emulator shares #format-claim("correlation.bottom_ten", headline) and the Gibbs sampler
#format-claim("correlation.bottom_ten", control).
#checked("Table 2’s values", is-missed("correlation.distance", headline, control) and
  is-above(get-claim("correlation.distance", headline), get-claim("correlation.distance", headline, column:
  "null")))[The values are not reproduced. Their root-mean-square (RMS) distance from ours is
  #format-claim("correlation.distance", headline, digits: 2), which is more than their distance from zero,
#format-claim("correlation.distance", headline, column: "null", digits: 2).]

#let readings = filter-rows(read-study("inferred/readings"), sampler: "gibbs")
#checked("the explanation of Table 2", get-cell(readings, "fitting", reading: "paired") == 0 and
  get-cell(readings, "fitting", reading: "unpaired") > 0)[No setting that we searched gives the table as described. One
  possible explanation is that the vectors of states and of winners were in different orders. It needs four changes at
  once: that reordering, equally weighted networks,
a steeper sigmoid and wider national errors. We found it with the table in view, other explanations remain open, and it
  is no evidence of what the authors did (#cite-supplement("table-2")).]

#show-exhibit("state_correlations", placement: auto)[The original's Table 2 beside ours: absolute correlations, with our
  ranks in brackets. Rows without a published value are in the #headline-sampler's top or bottom ten only. Standard
  errors are at most #format-number(find-max(get-column(read-exhibit("state_correlations"), "correlation_stderr")),
  digits: 3).]

== Attempts to contradict these verdicts <robustness>

#let format-variant(variant, claim, column: "ours", digits: 0) = format-number(get-variant-claim(variant, claim, column:
  column), digits: digits)
#let is-never-reproduced(claim) = robustness-variants.all(variant => not is-reproduced-in(variant, claim))
We swept the slope, the step on the biases and the update rule far from our choices, in both codings
(#cite-supplement("gap")).
#checked("the verdicts that survive the sweeps", find-min(variant-shifts) > 0 and
  ("forecast.uniform_gap", "correlation.distance", "correlation.bottom_ten").all(is-never-reproduced))[The coding always
  moves the forecast in the same direction, by #format-range(variant-shifts) points. In the original's coding, none of
  these settings gives a uniform gap, Table 2’s values or its bottom ten.]
#checked("the verdicts that depend on the settings", verdicts-depend-on-settings)[The other verdicts depend on our
  settings. The gap falls to #format-variant("bias step 2", "forecast.gap") points with a step of 2 on the biases, and
  to #format-variant("centred update rule", "forecast.gap") with a centred update, which is not the original's. At a
  slope of 0.4 the trend beats its null, #format-variant("slope 0.4", "forecast.trend", digits: 2) to
  #format-variant("slope 0.4", "forecast.trend", column: "null", digits: 2), but only
  #format-variant("slope 0.4", "correlation.top_ten") of the top ten are shared. At a slope of 1.1, the mode of
  California's errors is within tolerance.]

== Feasible targets repair the method

Moments taken from a distribution are feasible, and independent of the coding. We take them from a model of correlated
errors in the states' margins, fitted to FiveThirtyEight's forecasts of 2016 and to no outcome
(#cite-supplement("repair")).
#checked("the repair", get-cell(backtests, "distance", method: "machine") < 2.5 and
  get-cell(backtests, "distance", method: "original's method") > 10)[Given FiveThirtyEight's state probabilities for
  2020, a machine trained on these targets is on average #format-cell(backtests, "distance", method: "machine", digits:
  1) points from its national forecast. The original's method is
  #format-cell(backtests, "distance", method: "original's method") points away.] Our prototypes had seen 2020, so this
  is not a blind test. The model can also be simulated directly, with no machine.
