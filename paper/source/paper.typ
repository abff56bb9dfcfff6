#import "layout.typ": format-document

#show: format-document.with(
  [\[Re\] Leveraging adiabatic quantum computation for election forecasting],
  [A replication on classical hardware, with a replication of a tutorial on quantum extreme learning machines],
)

#include "summary.typ"
#pagebreak(weak: true)
#include "methods.typ"
#include "election.typ"
#include "chains.typ"
#include "qelm.typ"
#include "discussion.typ"
