#import "common.typ": *
#let agreement = read-study("nearest/agreement")
#let decomposition = filter-rows(read-exhibit("gap_decomposition"), part: "ladder")
#let steps = read-study("steps/steps")
#let sensitivity = read-study("sensitivity/claims")
#let errors = filter-rows(read-study("gap/errors"), unit: "CA")

= The gap

== The nearest feasible moments

Each update adds the error in the moments to the weights. With infeasible targets the weights therefore grow along the
mean error, and the sampler comes to return only the states that score highest in that direction. The mean error stops
changing when no state would bring the moments nearer to the targets, which is the optimality condition of the Euclidean
projection onto the feasible moments. The argument assumes one step for all parameters, a sampler that finds the best
states, and no clipping. We compute the projection by the Frank–Wolfe method with a heuristic search for new states, so
the true projection may be slightly nearer (@nearest_moments).

It predicts a gap of #format-cell(agreement, "gap", source: "predicted") points for the neutral network, where training
gives #format-cell(agreement, "gap", source: "gibbs") on the Gibbs sampler and
#format-cell(agreement, "gap", source: "emulator") on the emulator. The prediction takes the electoral vote to be
normal, because two moments do not fix its shape.

#show-exhibit("nearest_moments")[The projection of the targets predicts the trained moments on both samplers.]

== One change at a time

#let format-change(name) = format-cell(decomposition, "change", rung: name, digits: 1)
@gap_decomposition goes from FiveThirtyEight's forecast to the original's method. Independent states change the gap by
#format-change("independent states") points, because they seldom all go wrong together. Equation 7 adds
#format-change("equation 7 within bounds") when each pair is clipped to its bounds, and a further
#format-change("equation 7 as printed") as printed. The emulator changes it by #format-change("annealer"). Over the
steps that we tried, the gap is #format-range(get-column(steps, "gap", sampler: "gibbs")) points on the Gibbs sampler
and #format-range(get-column(steps, "gap", sampler: "emulator")) on the emulator.
#checked("California's error", get-cell(errors, "mean", run: "gibbs") > 5 and get-cell(errors, "mean", run: "clipped") <
  5)[Clipping also reduces California's mean error from #format-cell(errors, "mean", run: "gibbs", digits: 1) to
  #format-cell(errors, "mean", run: "clipped", digits: 1) points (@error_causes).]

#show-exhibit("gap_decomposition")[The mean gap, decomposed (A), and as a function of the step (B). The parts depend on
  their order.]
#show-exhibit("error_causes")[California's error changes with the targets, and not with qubit offsets, spin reversals or
  shimming.]

== Sensitivity to the open choices

#let format-survival(claim) = ("gibbs", "emulator").map(sampler => format-tally(filter-rows(sensitivity, claim: claim,
  sampler: sampler))).join[ and ]
@sensitivity changes each open choice in turn. The counts include the default once, and omit every choice that cannot affect the
claim. On the Gibbs sampler and the emulator, the gap is within tolerance in #format-survival("forecast.gap") cases, the
trend in #format-survival("forecast.trend"), California's errors in #format-survival("errors.california"), and Table 2’s
values in #format-survival("correlation.distance").
#checked("the sign of the gap", find-min(get-column(sensitivity, "ours", claim: "forecast.gap")) > 0)[The gap is
  positive in every one of these cases.] Larger changes can remove it (@robustness).

#show-exhibit("sensitivity")[Four claims under other choices. The shaded band is the tolerance.]

#let format-variant(variant, claim, digits: 0, ..options) = {
  let value = format-number(get-variant-claim(variant, claim, ..options), digits: digits)
  if get-variant-claim(variant, claim, column: "verdict", ..options) == "reproduced" { strong(value) } else { value }
}
#let make-variant-row(variant) = (
  variant,
  format-variant(variant, "forecast.gap", digits: 1),
  format-variant(variant, "forecast.gap", digits: 1, coding: "republican"),
  format-variant(variant, "forecast.uniform_gap"),
  [#format-variant(variant, "forecast.trend", digits: 2) (#format-number(get-variant-claim(variant, "forecast.trend",
  column: "null"), digits: 2))],
  format-variant(variant, "errors.california_tail"),
  format-variant(variant, "correlation.top_ten"),
  format-variant(variant, "correlation.bottom_ten"),
  format-variant(variant, "correlation.distance", digits: 2),
  format-variant(variant, "correlation.distance", digits: 2, coding: "republican"),
)
#figure(
  draw-table(
    ([Setting], [Gap], [Gap, \ R = 1], [Uniform \ dates], [Trend \ (null)], [California's \ mode], [Top \ ten], [Bottom
    \ ten], [Table 2 \ distance], [Distance, \ R = 1]),
    robustness-variants.map(make-variant-row),
    align: (left, ..(center,) * 9),
  ),
  caption: [Attempts to contradict the main verdicts. Bold values are within tolerance. "R = 1" codes a Republican win
  as 1; the other columns use the original's coding. #json("/results/studies/robustness/about.json").origin],
) <robustness>
