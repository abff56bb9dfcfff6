// Formats values for the text. `none` is printed as n/a.
#import "data.typ": *

#let format-number(value, digits: 0, scale: 1) = if value == none [n/a] else {
  let rounded = calc.round(value * scale, digits: digits)
  let (integer, ..fraction) = str(calc.abs(rounded)).split(".")
  let grouped = integer.clusters().rev().chunks(3).map(group => group.rev().join()).rev().join(",")
  let decimals = if digits > 0 { "." + (fraction.at(0, default: "") + "0" * digits).slice(0, digits) }
  (if rounded < 0 { "−" }) + grouped + decimals
}
#let format-percent(value, digits: 0) = [#format-number(value, digits: digits, scale: 100)%]
#let format-scientific(value, digits: 3) = if value in (none, 0) { format-number(value) } else {
  let exponent = int(calc.floor(calc.log(calc.abs(value)) + 1e-9))
  let mantissa = format-number(value / calc.pow(10.0, exponent), digits: digits)
  box(if mantissa == "1" { $10^#exponent$ } else [#mantissa$thin times 10^#exponent$])
}
#let format-range(values, ..options) = (find-min(values),
  find-max(values)).map(format-number.with(..options)).dedup().join[ to ]

// The standard error gets one more digit where it would round to zero.
#let format-estimate(value, stderr, digits: 1) = if stderr in (none, 0) { format-number(value, digits: digits) } else {
  let digits = digits + int(calc.round(stderr, digits: digits) == 0)
  box[#format-number(value, digits: digits) ± #format-number(stderr, digits: digits)]
}
#let format-cell(rows, column, digits: 0, ..conditions) = format-number(get-cell(rows, column, ..conditions), digits:
  digits)
#let format-claim(claim, run, column: "ours", ..options) = format-number(get-claim(claim, run, column:
  column), ..options)
#let format-tally(claims) = [#filter-rows(claims, verdict: "reproduced").len() of #claims.len()]
