#import "common.typ": *
#let settings = read-about(alternative).election
#let scores = read-study("backtest/scores")
#let scorer = read-study("backtest/scorer").last()
#let poll-distances = read-study("archive/distance")
#let format-setting(name) = format-number(settings.at(name, default: none), digits: 2)
#let get-original(column, year) = get-cell(scores, column, year: year, method: "original's method")

= The repair

In the _model of margins_, each state's margin has a Student's $t$ error with
#format-number(settings.degrees_of_freedom) degrees of freedom, whose scale shrinks towards election day. The errors of
two states have the correlation #format-setting("national_correlation") + #format-setting("regional_correlation")
$a_(i j)$. The scale and the first number were fitted to FiveThirtyEight's forecasts of 2016 (@backtest_calibration), so
the gap of 2016 closes by construction. The second number was not fitted. In place of $a_(i j)$ the model can use
demographic similarity \[7\], which the original proposes as future work.

@repaired_forecast runs the repair from raw polls \[5\]. The mean absolute difference between our poll average and
FiveThirtyEight's state margins is #format-number(poll-distances.first().all_states, digits: 1) points on the first date
and #format-number(poll-distances.last().all_states, digits: 1) on the last. The original trains many networks because,
it says, one cannot represent the national error. Here the targets include that error, so each date needs only one.

#show-exhibit("repaired_forecast")[The model of margins on our poll average, and a Boltzmann machine trained on its
  moments.]

@backtest_scores scores the final forecasts against the outcomes. As a check of the scorer, FiveThirtyEight's polls-only
forecast of November 7, 2016 gets a Brier score of #format-number(scorer.brier, digits: 4), or
#format-number(scorer.weighted_brier, digits: 4) weighted by electors; BuzzFeed News published
#published.brier.at(scorer.method).map(format-number.with(digits: 4)).join[ and ] \[8\].
#checked("the original's scores", get-original("last_forecast", 2020) < 0.5 and get-original("vote_score", 2016) <
  get-cell(scores, "vote_score", year: 2016, method: "model"))[The original's method scores well on electors, because
  its coding favours the Republican and the polls overstated the Democrat in both years. It gives Clinton
  #format-percent(get-original("last_forecast", 2016)), and Biden, who won,
  #format-percent(get-original("last_forecast", 2020)).] Two elections are weak evidence about any method.

#show-exhibit("backtest_scores")[The last forecast of each campaign: the Democrat's probability, the Brier and log
  scores by state, and the ranked probability score of the electoral vote. Distance is the mean absolute difference from
  FiveThirtyEight's national forecast, in points. Lower scores are better.]
#show-exhibit("backtest_calibration")[The calibration of the state forecasts, and the fit of the national correlation.]
