#import "common.typ": *
#let step = json("/results/chains/about.json").protocol.steps.coupling
#let cells = read-study("effective_step/cells")
#let exact = read-study("effective_step/exact")
#let percentiles = read-study("effective_step/published")

= Chain length and the effective step <chains>

The original trains small machines on random targets, embedded with the shortest chains (1x) and with longer ones
(2x, 3x). It finds that the shortest chains train badly, and argues that they make the annealer too cold.
#checked("the order of the chains", is-reproduced("chain.order.5", "chains") and
  is-reproduced("chain.order.9", "chains"))[We reproduce this with a step of #format-number(step)
  (@chain_training, @chain_rmse), having calibrated that step and the emulated device on the published 5-node cells.]
#checked("the fading of the effect", is-missed("chain.fades", "chains"))[The published effect falls to
  #format-percent(get-claim("chain.fades", "chains", column: "published")) of its size between 5 and 9 nodes; at our
  step it keeps #format-percent(get-claim("chain.fades", "chains")).]
#let get-effect(nodes, step) = (1, 2).map(multiple => get-cell(cells, "rmse", device: "quench", nodes: nodes, multiple:
  multiple, step: step)).reduce((short, long) => short - long)
#checked("the fading at a smaller step", get-effect(9, 4) < 0.6 * get-effect(5, 4))[At a step of 4 it keeps
  #format-percent(get-effect(9, 4) / get-effect(5, 4)), so that verdict depends on the step.]
#checked("the chains' lengths", is-missed("chain.length_ratio.5.2x", "chains") and
  is-missed("chain.length_ratio.5.3x", "chains"))[Built as described, the 5-node chains are
  #format-claim("chain.length_ratio.5.2x", "chains", digits: 1) and
  #format-claim("chain.length_ratio.5.3x", "chains", digits: 1) times as long as the shortest, and not 2 and 3 times.]

#show-exhibit("chain_training", placement: auto)[The original's Figure 3, redrawn: every moment of one machine during
  training, with 1x and 2x chains.]
#show-exhibit("chain_rmse", placement: auto)[The original's Table 1 beside ours: the root-mean-square error (RMSE) of
  the moments after training. The original does not define its ±, so we give the standard deviation both over random
  targets and over one machine's moments.]

#let format-threshold(nodes) = format-cell(exact, "threshold", nodes: nodes, digits: 1)
#let outliers = cells.filter(row => calc.abs(row.rmse - row.exact_rmse) > 0.03)
#let (low-outliers, high-outliers) = (outliers.filter(row => row.rmse < row.exact_rmse),
  outliers.filter(row => row.rmse > row.exact_rmse))
#let is-coldest(row) = row.device == "cold" and row.nodes == 5 and row.multiple == 1
#let format-r2(measure) = format-cell(collapse, "r2", beta_measure: measure, digits: 2)
*The effect needs no chains.* A sampler at inverse temperature $beta$ multiplies every update by $beta$. Gradient ascent
is stable only while step $times beta times lambda < 2$, where $lambda$ is the largest eigenvalue of the moments'
covariance. For these targets the limit on step × $beta$ is #format-threshold(5) at 5 nodes and #format-threshold(9)
at 9. Longer chains freeze earlier in the anneal, so they lower $beta$ and with it the effective step.
#checked("the collapse", step-explains-chains)[We trained #cells.len() combinations of device, size, chain length and
  step, and compared each with an exact sampler at the same step × $beta$ (@effective_step). With no fitted parameter,
the exact curve gives $R^2$ = #format-r2("response"), and #(cells.len() - outliers.len()) combinations are within 0.03
  of it. Here $beta$ is the measured response of the moments at the trained weights, which was the best of three
  definitions: a measurement at small weights gives #format-r2("pilot"), and a likelihood fit #format-r2("likelihood").]
#checked("the exceptions to the collapse", low-outliers.all(row => row.clipped > 0.1) and
  high-outliers.all(is-coldest))[The collapse fails in two places. In #low-outliers.len() combinations the error is
  lower than predicted, and in each the device clips many weights. In #high-outliers.len() it is higher; these are the
  5-node 1x chains on our coldest device, where some units are single qubits.]

#show-exhibit("effective_step", placement: auto)[The training error of every device, size and chain length against the
  step (A), and against step × β × λ beside the exact sampler's curve for each size (B). Panel C places the published
  cells among single targets trained on the exact sampler, at a stable and at a saturating step.]

#let min-step = find-min(get-column(cells, "step"))
#let format-cold-rmse(multiple) = format-cell(cells, "rmse", device: "cold", nodes: 5, multiple: multiple, step:
  min-step, digits: 3)
*The temperature matters.* The original says that the effective temperature need not be known. That holds only below the
threshold, which depends on it.
#checked("the cold device", get-cell(cells, "rmse", device: "cold", nodes: 5, multiple: 1, step: min-step) >
  get-cell(cells, "rmse", device: "cold", nodes: 5, multiple: 2, step: min-step) + 0.02)[On our coldest device, longer
  chains help even at a step of #min-step: the RMSE is #format-cold-rmse(1) with 1x chains and #format-cold-rmse(2) with
  2x.]
#checked("the scaled step", step-explains-chains and unstable-configurations.all(is-coldest))[With the step set from a
  pilot measurement of $beta$, #(chain-betas.len() - unstable-configurations.len()) of #chain-betas.len() configurations
  train to within 0.03 of the least possible RMSE, whatever their chain length. The exception is that same coldest
  case.] The package chooses a QPU's step for this study in the same way.

#let format-percentile(regime, nodes, multiple) = format-cell(percentiles, regime + "_percentile", nodes: nodes,
  multiple: multiple)
#let get-percentile(regime, nodes, multiple) = get-cell(percentiles, regime + "_percentile", nodes: nodes, multiple:
  multiple)
#let stable-cells = percentiles.filter(row => row.multiple > 1)
*The published cells.* The original may have trained one target for each cell, and single targets vary widely, so we do
not count matching cells as evidence. Instead we place each cell among
#filter-rows(read-study("effective_step/targets"), nodes: 5).len() single targets on the exact sampler.
#checked("the published cells", stable-cells.all(row => 5 < row.stable_percentile and row.stable_percentile < 95) and
  get-percentile("saturated", 5, 1) < 95
  and get-percentile("stable", 9, 1) > 95 and get-percentile("saturated", 9, 1) < 5)[The 2x and 3x cells lie at
  percentiles #stable-cells.map(row => format-number(row.stable_percentile)).join(", ", last: " and ") of stable
  training. The 5-node 1x cell lies at percentile #format-percentile("saturated", 5, 1) of saturated, fully unstable
  training. The 9-node 1x cell lies between the two regimes.]
