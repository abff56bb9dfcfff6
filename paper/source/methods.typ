#import "common.typ": *
#let archive-slope = read-study("archive/slope").first().slope
#let versions = inputs.environment

= Introduction

The original argues that most forecasts of the 2016 US presidential election were too confident of a Clinton win because
they neglected the correlations between states. It proposes to model them with a fully connected Boltzmann machine, and
to draw the samples that its training needs from a D-Wave 2X quantum annealer. It reports that longer chains of qubits
improve training, and that the resulting forecast follows FiveThirtyEight's \[3\] at a lower level. We had its text, but
not its figures, code, samples or device settings.

We ask which of its results follow from the method as described, and which need the annealer. A result that also appears
on an ordinary classical sampler does not need it. We redraw all six figures and both tables. We also replicate the
three figures of a tutorial on the quantum extreme learning machine \[2\], which is independent of the original and
specifies every setting (@qelm).

= Methods

== The original's model

Each of #read-about(headline).units.len() states is a binary unit $s_i$, which is 1 for a Democratic win; DC and
Maryland are omitted. A Boltzmann machine assigns the probability $p(s) prop
exp(beta (sum_i b_i s_i + sum_(i<j) W_(i j) s_i s_j))$, where $beta$ is the sampler's inverse temperature. Each
iteration draws #format-number(election.reads) samples, or _reads_, and moves the parameters by a _step_ $1 slash eta$
times the difference between the target moments ($D$) and the sampled ones ($M$). We keep the original's equation
numbers:
#let number-equation(number, body) = math.equation(block: true, numbering: _ => [(#number)], body)
#number-equation([3, 4], $Delta W_(i j) = 1/eta (chevron.l s_i s_j chevron.r_D - chevron.l s_i s_j chevron.r_M), quad
  quad
  Delta b_i = 1/eta (chevron.l s_i chevron.r_D - chevron.l s_i chevron.r_M).$)
A state's target $p_i = chevron.l s_i chevron.r_D$ is a sigmoid of FiveThirtyEight's projected margin
(@vote_share_sigmoid). A pair's target uses the agreement $a_(i j)$ of the two states in past elections, where $i_n$ is
state $i$'s result in election $n$ and later elections weigh more:
#number-equation([6], $a_(i j) = (sum_(n=1)^11 n (2 i_n j_n - i_n - j_n + 1)) / (sum_(n=1)^11 n),$)
#number-equation([7], $chevron.l s_i s_j chevron.r_D = a_(i j) min(p_i, p_j).$) The original trains
#election.national_errors machines, or _networks_, each with all margins shifted by a different _national error_. A
network trains for #election.first_iterations iterations on the first date and #election.later_iterations on each later
one. The reads of the last #election.kept_iterations iterations of a date are its simulated elections. The forecast is
the fraction that Clinton wins, weighted over the networks by Student's $t$ density.

#show-exhibit("vote_share_sigmoid", placement: auto)[The original's Figure 2, redrawn: projected vote shares become win
  probabilities through a sigmoid.]

== Samplers

The _emulator_ is programmed like the device. A qubit has at most six neighbours, so each unit is embedded as a _chain_
of coupled qubits (@chimera_cells). The emulator anneals the qubits thermally and decodes each chain by majority vote.
The _Gibbs sampler_ is the control: it updates the units directly at $beta = 1$, and has no qubits. Like an annealer,
both start every read from a random state. Both are tested against exact enumeration and D-Wave's own simulators \[4\].
#cite-supplement("emulator") compares the emulator with published reads of a real D-Wave 2X \[6\].

#show-exhibit("chimera_cells", placement: auto)[The original's Figure 1, redrawn, and our embedding.
  #checked("the embedding", is-reproduced("embedding.states", headline))[All #format-claim("embedding.states", headline)
  states fit on the graph, as published.]]

== Unpublished settings and scoring

The original does not give its sigmoid, the range of its national errors, its step or its anneal. Our slope is
#election.slope per point of margin; the least-squares fit to FiveThirtyEight's state forecasts is
#format-number(archive-slope, digits: 3). Our national errors span ±#format-number(election.error_range) points. Our
step is #protocol.steps.coupling, chosen for the lowest steady-state training error. The original says 11 past elections
and lists 12; we use the last #election.past_elections. Its fortnightly dates end on October 26, but it reports November
8; our last date is #election.last_day. We add the electors of DC and Maryland to Clinton's, and also report the
forecast without them.

Each published claim has a tolerance, and a miss is reported as not reproduced. A claim is _calibrated_ if its published
value was in view when we chose a setting. #cite-supplement("scorecard") marks those, and lists the tolerances that were
set with results in view. A pair of values gives the Gibbs sampler first. A ± is a Monte Carlo standard error unless
stated otherwise.

== Computing environment

The code is Python #versions.python, with #versions.libraries.pairs().map(((name, version)) => [#name
  #version]).join(", ", last: " and "). The committed results were computed under Linux on two cores of an AMD EPYC
  processor (x86-64, AVX2). `make repro` installs the locked versions, draws every exhibit and typesets this report,
  whose results are read from the build. It replays the two reference runs from shipped samples and reads the tables of
  the slower studies; `make recordings` and `make studies` recompute those. The footer of each exhibit names its input,
  its sampler and its script.
