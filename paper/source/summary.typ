#import "common.typ": *

#let stale-studies = json("/results/studies/stale.json")
#if stale-studies.len() > 0 {
  block(stroke: 0.8pt + rgb("#D55E00"), inset: 6pt, width: 100%)[*Stale studies:* #stale-studies.join[, ]. Their numbers
  were recorded with other code or parameters. `make studies` recomputes them.]
}

*Abstract.* Henderson, Novak and Cook \[1\], _the original_, forecast the 2016 US election with Boltzmann machines
trained on a D-Wave quantum annealer, and gave Clinton about #format-number(published.gap) points less than
FiveThirtyEight did. We reimplemented the method from its equations.
#checked("the absence of hardware", is-classical and has-default-samplers)[We used *no quantum hardware*: our samplers
  are a classical emulator of the annealer and a Gibbs sampler.]
#checked("the party coding", coding-reverses-gap)[We find that *the forecast depends on which party is coded as 1*. With
  a Democratic win as 1, as in the original, the Gibbs sampler puts Clinton
  #format-number(get-coding-gap("democratic", "gibbs"), digits: 1) points below FiveThirtyEight. With a Republican win
  as 1, it puts her #format-number(-get-coding-gap("republican", "gibbs"), digits: 1) points above. An arbitrary label
  thus moves the forecast by #format-number(compute-coding-shift("gibbs"), digits: 1) points, and by
  #format-number(compute-coding-shift("emulator"), digits: 1) on the emulator (@party_coding).]
#checked("the range of the shift", find-min(variant-shifts) > 0)[With other settings or another update rule, the shift
  is #format-range(variant-shifts) points.]
#checked("the infeasible targets", feasibility.pairs_violated > 0)[The method's target moments are asymmetric in the
  parties, and no probability distribution has them: #format-number(feasibility.pairs_violated) of
  #format-number(feasibility.pairs) pairs of states violate an elementary bound.]
#checked("the effective step", step-explains-chains)[The original's second result, that short chains of qubits train
  badly, can be produced by *too large a learning step* for the sampler's temperature: an exact sampler with no chains
  shows the same instability.]
#checked("the tutorial", tutorial-is-reproduced)[We also reproduce all #tutorial-claims.len() numbers of an unrelated
  tutorial on quantum machine learning~\[2\].]

#text(size: 9pt)[*Keywords:* replication, Boltzmann machine, quantum annealing, election forecasting, Python. *Code:*
  MIT licence; `make repro` rebuilds this report.]

#show-exhibit("party_coding")[The same polls and method under the two codings. The _gap_ is FiveThirtyEight's
  probability minus ours, in points,
  averaged over the dates. Lines and bars are the Gibbs sampler, and circles the emulator (@coding).]

#let make-row(claim, topic, condition, verdict, evidence) = (
  claim,
  ..if condition { (strong(verdict), evidence) } else {
    (table.cell(colspan: 2, checked("the verdict on " + topic, false, none)),)
  },
)
#let format-both(claim, ..options) = {
  let (gibbs, emulator) = (control, headline).map(run => format-claim(claim, run, ..options))
  if gibbs == emulator [#gibbs (both samplers)] else [#gibbs (Gibbs) and #emulator (emulator)]
}
#let format-ends(run) = {
  let gaps = compute-gaps(run)
  [#format-number(gaps.at(0, default: none)) to #format-number(gaps.at(-1, default: none))]
}
#let trend-null = get-claim("forecast.trend", control, column: "null")
#figure(
  draw-table(
    ([Published], [Verdict, at our settings], [Evidence]),
    (
      make-row([The forecast is about #format-number(published.gap) points below FiveThirtyEight's.], "the gap",
        is-reproduced("forecast.gap", control) and is-missed("forecast.gap", headline), [Reproduced on Gibbs; not on the
        emulator],
        [Gaps of #format-both("forecast.gap", digits: 1), against a tolerance of
        #get-claim("forecast.gap", control, column: "tolerance"). The Gibbs value is calibrated (@forecast).]),
      make-row([The gap is almost uniform over the campaign.], "the uniform gap",
        is-missed("forecast.uniform_gap", control, headline), [Not reproduced],
        [It grows from #format-ends(control) points on Gibbs, and from #format-ends(headline) on the emulator
        (@forecast).]),
      make-row([The forecast follows FiveThirtyEight's trend.], "the trend",
        is-reproduced("forecast.trend", control, headline) and
        (control, headline).all(run => is-above(trend-null, get-claim("forecast.trend", run))),
        [Reproduced, but no better than a null],
        [Correlations of #format-both("forecast.trend", digits: 2). Independent states, with no training, give
        #format-number(trend-null, digits: 2) (@forecast).]),
      make-row([California's errors are larger than Alabama's, with a long tail.], "the state errors",
        is-reproduced("errors.california", control, headline) and is-missed("errors.california_tail", control, headline)
        and coding-moves-error,
        [Size reproduced, but not the shape],
        [Ours are a shift, with a mode in points of #format-both("errors.california_tail"). The other coding moves the
        error to Alabama (@errors).]),
      make-row([Table 2 lists the states most and least correlated with the result.], "Table 2",
        is-reproduced("correlation.top_ten", control, headline) and is-missed("correlation.distance", control, headline)
          and is-missed("correlation.bottom_ten", control, headline),
        [Only the top ten are reproduced],
        [Of the top ten we share #format-both("correlation.top_ten"), and the closest races share
        #format-claim("correlation.top_ten", headline, column: "null"). The RMS error of our values is
        #format-both("correlation.distance", digits: 2) (@correlations).]),
      make-row([Longer chains of qubits train better (Table 1).], "the chains",
        is-reproduced("chain.order.5", "chains") and is-reproduced("chain.order.9", "chains") and step-explains-chains,
        [Reproduced, as an effect of step × β],
        [An exact sampler at the same step × β explains #format-percent(collapse-r2) of the variance of the training
        error. With the step scaled by 1/β,
        #(chain-betas.len() - unstable-configurations.len()) of #chain-betas.len() configurations train well
        (@chains).]),
      make-row([The tutorial's circuit fits a curve, until over-scrambled.], "the tutorial",
        tutorial-is-reproduced and is-missed("qelm.overscrambling", "qelm"), [Numbers reproduced, but not the
        explanation],
        [#format-tally(tutorial-claims) numbers agree to the printed digits. The fit does not fall steadily with
        scrambling (@qelm).]),
    ),
    columns: (1.25fr, 1fr, 2.1fr), align: left, row-padding: 4pt, row-rules: true,
  ),
  caption: [The main verdicts; β is a sampler's inverse temperature.
    #checked("the limits of the verdicts", verdicts-depend-on-settings)[Those on the gap,
    the trend's null, California's tail and the top ten change with settings that the original does not give
    (@forecast, @robustness).] #cite-supplement("scorecard") scores every claim.
    We number our own figures and tables as exhibits,
    so "Figure 5" and "Table 2" always refer to the original's.],
)
