#import "common.typ": *
#let drift = read-study("gap/drift")
#let get-rise(variant) = get-cell(drift, "rise", variant: variant)

// The change of a least-squares line through the gaps of untrained independent states, from the first date to the last.
#let independent-rise = {
  let rows = filter-rows(read-summary(control, "forecast"), line: "average", electors:
  "counted").filter(row => row.benchmark != none)
  let days = rows.map(row => {
    let (year, month, day) = row.date.split("-").map(int)
    datetime(year: year, month: month, day: day).ordinal()
  })
  if rows.len() > 1 {
    let centred-days = days.map(day => day - days.sum() / days.len())
    let covariance = centred-days.zip(rows).map(((day, row)) => day * 100 * (row.benchmark - row.independent)).sum()
    covariance / centred-days.map(day => day * day).sum() * (days.last() - days.first())
  }
}

*The gap is not uniform.* The original calls it almost uniform.
#checked("the rising gap", is-missed("forecast.uniform_gap", control, headline) and get-rise("as published") > 10)[Ours
  rises through the campaign, and is within 5 points of its mean on only #format-claim("forecast.uniform_gap", control)
  and #format-claim("forecast.uniform_gap", headline) of the #compute-gaps(control).len() dates. For the neutral network
  on the Gibbs sampler, a line through the gaps rises by #format-estimate(get-rise("as published"),
  get-cell(drift, "rise_stderr", variant: "as published")) points (regression standard error).]
#checked("the cause of the rise", is-above(independent-rise, get-rise("as published") / 2) and
  get-rise("each date trained separately") < get-rise("as published"))[The fixed sigmoid is not the cause: with
  FiveThirtyEight's own state probabilities the rise is
  #format-number(get-rise("FiveThirtyEight's state probabilities"), digits: 1). The growing training time explains a
  small part: with each date trained separately it is #format-number(get-rise("each date trained separately"), digits:
  1). Most of it needs no training, since the gap of independent states also rises, by
  #format-number(independent-rise, digits: 1). That points to the benchmark: FiveThirtyEight's national uncertainty
  shrinks as election day approaches, and the method has no term that does.]
#let polls-plus = filter-rows(read-study("sensitivity/claims"), variant: "polls-plus model", sampler: "emulator")
#checked("the polls-plus gap", get-cell(polls-plus, "verdict", claim: "forecast.uniform_gap") == "reproduced")[The
  benchmark may also explain the original's result. With FiveThirtyEight's polls-plus model in place of polls-only, the
  gap of a reduced-size emulator run is #format-cell(polls-plus, "ours", claim: "forecast.gap", digits: 1) points, and
  #format-cell(polls-plus, "ours", claim: "forecast.uniform_gap") dates are within 5 points of it, which just meets the
  tolerance. The original does not say which model it used.]
