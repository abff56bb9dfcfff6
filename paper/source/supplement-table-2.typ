#import "common.typ": *
#let readings = read-study("inferred/readings")
#let choices = read-study("inferred/choices")
#let splits = read-study("inferred/splits")
#let settings = filter-rows(read-exhibit("inferred_settings"), part: "settings")
#let count-settings(..conditions) = filter-rows(settings, ..conditions).len()
#let get-score(reading, column) = get-cell(readings, column, sampler: "gibbs", reading: reading)
#let find-best(reading, column) = find-min(get-column(readings, column, reading: reading))
#let format-fitted-range(choice) = format-range(("low", "high").map(column => get-cell(choices, column, choice:
  choice)), digits: 1)

= One possible explanation of Table 2

The original correlates a vector of each state's results with a vector of the winners. If the two were in different
orders within each iteration, which we call _unpaired_, they would covary only between networks and iterations. That
gives small and nearly equal coefficients, like the published ones.

We trained #count-settings(sampler: "gibbs") combinations of the unpublished settings on the Gibbs sampler and
#count-settings(sampler: "emulator") on the emulator, and scored each in every way that the original leaves open
(@inferred_settings).
#checked("the search", find-best("paired", "least_distance") > 0.06 and get-score("unpaired", "fitting") > 0)[Paired, as
  described, no setting comes nearer to the table than #format-number(find-best("paired", "least_distance"), digits: 2).
  Unpaired, #count-settings(sampler: "gibbs", fits: "True") settings on the Gibbs sampler and
  #count-settings(sampler: "emulator", fits: "True") on the emulator reproduce the table's values, the gap, the trend
  and the errors of Alabama and California together.]
#checked("the fitting settings", ("reading", "pooling", "error_range").all(choice => get-cell(choices, "pinned", choice:
  choice) == "True"))[All of them also weight the networks equally, with a largest national error of
  #format-fitted-range("error_range") points and a slope of #format-fitted-range("slope"), against our
  #get-cell(choices, "blind", choice: "slope").] The search had the published values in view, and its second round
  sampled near the first round's best settings.

#let recoded = filter-rows(robustness, coding: "republican", claim: "correlation.distance").sorted(key:
  row => row.ours).first()
#let recoded-gap = get-variant-claim(recoded.variant, "forecast.gap", coding: "republican")
#checked("Table 2 in the other coding", recoded.ours < find-best("paired", "least_distance") and recoded-gap < 0)[The
  search used only the original's coding. With a Republican win as 1 and #recoded.variant, paired vectors come within
  #format-number(recoded.ours, digits: 2) of the table, but the gap is then #format-number(recoded-gap) points
  (@robustness).]

#show-exhibit("inferred_settings")[The settings that we searched, and those that reproduce the published numbers
  together.]

As a test, we chose the settings on half of the table's rows and scored everything else (@table_2_readings).
#checked("the held-out test", get-score("unpaired", "held_out") <= 0.03 and
  get-score("unpaired", "gap_holds") == "False")[The other half is reproduced, at a distance of
  #format-number(get-score("unpaired", "held_out"), digits: 3), but the gap is not: it is
  #format-number(get-score("unpaired", "gap"), digits: 1) points. Over random splits of the rows, the gap is within
  tolerance #format-percent(get-cell(splits, "mean", figure: "gap_holds")) of the time.]
#checked("the limits of the explanation", get-score("unpaired", "held_out")
  >= get-cell(read-study("inferred/nulls"), "held_out", null: "one level for each half")
  and find-best("covariance", "least_distance_with_the_gap") <= 0.03)[Two more results count against the explanation.
  One constant for each half of the table fits the held-out rows at least as well. And two alternatives that keep the
  pairing come within tolerance of the table: it might hold covariances, or correlations attenuated by noise.] We do not
  know what the authors did.

#show-exhibit("table_2_readings")[Each hypothesis about Table 2, with its settings chosen on half of the rows.]
