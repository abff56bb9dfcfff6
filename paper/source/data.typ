// Reads the build's results. A value that this build lacks is `none`, so the report typesets for any params.yaml.

#let inputs = json(bytes(sys.inputs.data))
#let published = inputs.published

#let number-pattern = regex("^-?[0-9.]+(e[-+]?[0-9]+)?$")
#let parse-cell(text) = if text == "" { none } else if number-pattern in text { float(text) } else { text }
#let read-rows(path) = {
  let (header, ..rows) = csv(path)
  rows.map(row => header.zip(row.map(parse-cell)).to-dict())
}
#let read-exhibit(name) = read-rows("/figures/" + name + ".csv")
#let read-study(name) = read-rows("/results/studies/" + name + ".csv")
#let read-summary(run, name) = read-rows("/results/election/" + run + "/" + name + ".csv")
#let read-about(run) = json("/results/election/" + run + "/about.json")

// `conditions` are named arguments, each a column with its required value.
#let filter-rows(rows, ..conditions) = conditions.named().pairs().fold(rows, (matches, (column, value)) => {
  matches.filter(row => row.at(column) == value)
})
#let get-cell(rows, column, ..conditions) = filter-rows(rows, ..conditions).at(0, default: (:)).at(column, default:
  none)
#let get-column(rows, column, ..conditions) = {
  filter-rows(rows, ..conditions).map(row => row.at(column)).filter(value => value != none)
}
#let find-min(values) = values.sorted().at(0, default: none)
#let find-max(values) = values.sorted().at(-1, default: none)
#let is-above(value, bound) = value != none and bound != none and value > bound
#let is-below(value, bound) = is-above(bound, value)

// Only the runs that have a role are read, so a user's own runs never affect the report.
#let (headline, control, alternative, ..) = json("/results/election/index.json")
#let scorecard = read-rows("/paper/scorecard.csv").filter(row => row.run in (headline, control, "chains", "qelm"))
#let get-claim(claim, run, column: "ours") = get-cell(scorecard, column, claim: claim, run: run)
#let select-claims(prefix, run) = filter-rows(scorecard, run: run).filter(row => row.claim.starts-with(prefix))
#let is-reproduced(claim, ..runs) = runs.pos().all(run => get-claim(claim, run, column: "verdict") == "reproduced")
#let is-missed(claim, ..runs) = runs.pos().all(run => get-claim(claim, run, column: "verdict") == "not reproduced")

// Prints `body`, whose wording depends on a result, only if `condition` holds. The stage reports each withdrawal.
#let checked(topic, condition, body) = if condition { body } else [
  #metadata(topic)<withdrawn>#emph[\[Withdrawn, because this build's results do not support it: #topic.\]]
]
