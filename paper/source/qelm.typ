#import "common.typ": *
#let circuit = json("/results/qelm/settings.json")
#let ridge = read-rows("/results/qelm/ridge.csv")
#let scrambling = read-rows("/results/qelm/scrambling.csv")

#place.flush()
= The quantum extreme learning machine <qelm>

The tutorial \[2\] encodes an input $x$ in #published.qelm_qubits simulated qubits by $L$ rotations, or _uploads_, each
between two evolutions of an Ising chain for a time $t$. The expectation values of
#format-claim("qelm.observables", "qelm", column: "published") Pauli strings are the features (@qelm_features) of a
ridge regression on $sin 3x + 0.5 sin 7x$. We get a test $R^2$ of #format-claim("qelm.r2", "qelm", digits: 4) and a mean
squared error of #format-scientific(get-claim("qelm.mse", "qelm")) (@qelm_fit). With the sweep over $L$ (@qelm_sweep),
#format-tally(tutorial-claims) published numbers agree to the printed digits. The tutorial's formula for $chevron.l Y
chevron.r$ has the wrong sign, which inverts two curves and changes no score.

#show-exhibit("qelm_features")[The tutorial's first figure, redrawn: the features as functions of the input.]
#show-exhibit("qelm_fit")[The tutorial's second figure, redrawn, with the residuals.]
#show-exhibit("qelm_sweep")[The tutorial's third figure, redrawn, with its published values.]

#let plateau = filter-rows(ridge, scrambling: "weak", uploads: 2).sorted(key: row => -row.ridge)
#let format-plateau(index) = {
  let row = plateau.at(index, default: (r2: none, ridge: none))
  [#format-number(row.r2, digits: 2) at a penalty of #format-scientific(row.ridge, digits: 0)]
}
#let tutorial-scores = get-column(scrambling, "r2", bank: "tutorial")
#let distinct-score = find-min(get-column(scrambling, "r2", bank: "distinct"))
Two of its explanations need qualification.
#checked("the weak plateau", plateau.len() > 1 and plateau.first().r2 < 0.85 and plateau.last().r2 > 0.999)[First, it
  says that weak scrambling needs a third upload. That plateau comes from the ridge penalty, which suppresses the small
  amplitude at frequency 7: with two uploads, $R^2$ is #format-plateau(0) and #format-plateau(-1).]
#checked("over-scrambling", is-missed("qelm.overscrambling", "qelm") and is-above(distinct-score, 0.99))[Second, it
  attributes the fall at large $L$ to over-scrambling. Scrambling does set the size of the fall, but not monotonically:
  at $L$ = #format-cell(scrambling, "uploads") and $t$ = #get-column(scrambling, "time", bank:
  "tutorial").map(str).join(", ", last: " and "), $R^2$ is #tutorial-scores.map(format-number.with(digits:
  3)).join(", ", last: " and "). The fall itself comes from too few independent features. The chain is mirror-symmetric,
  so many observables are duplicates. The same number of distinct observables, measured on the same states, gives an
  $R^2$ of at least #format-number(distinct-score, digits: 3) at each of those times (#cite-supplement("qelm")).]
