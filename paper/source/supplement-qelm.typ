#import "common.typ": *
#let circuit = json("/results/qelm/settings.json")
#let ranks = filter-rows(read-exhibit("qelm_rank"), scrambling: "strong", uploads: circuit.max_uploads, bank:
  "tutorial")
#let shots = read-exhibit("qelm_shots")
#let baselines = read-exhibit("qelm_baselines")
#let format-shot-score(count) = format-estimate(get-cell(shots, "mean", shots: count),
  get-cell(shots, "stderr", shots: count), digits: 3)
#let get-median-error(model) = get-cell(baselines, "median", model: model)

= The quantum extreme learning machine

With $L$ uploads on $N$ qubits, each feature is a Fourier series of degree at most $L N$ (@qelm_spectrum). To isolate
one frequency, the readout must cancel all others, and its degrees of freedom are the rank of the feature matrix.
#checked("the rank", is-below(get-cell(ranks, "rank"), get-cell(ranks, "dimensions")))[At $L$ = #circuit.max_uploads the
  rank is #format-cell(ranks, "rank"), in a space of #format-cell(ranks, "dimensions") dimensions (@qelm_rank).]

The tutorial uses exact expectation values, which a device would estimate from repeated measurements, or _shots_. With
$10^3$ shots for each feature and input, $R^2$ is #format-shot-score(1e3)\; with $10^4$ it is #format-shot-score(1e4),
and with $10^6$ it is #format-shot-score(1e6) (@qelm_shots).
#checked("the baselines", is-above(get-median-error("QELM"), get-median-error("Fourier features")) and
  is-below(get-median-error("QELM"), get-median-error("classical ELM")))[On the tutorial's target, the quantum features
  beat as many random classical features, and lose to Fourier features (@qelm_baselines).]

#show-exhibit("qelm_spectrum")[The features' spectrum for each number of uploads.]
#show-exhibit("qelm_rank")[More independent observables restore the fit, with the quantum states unchanged.]
#show-exhibit("qelm_shots")[The fit under shot noise.]
#show-exhibit("qelm_baselines")[Classical models with the same number of features and the same readout.]
