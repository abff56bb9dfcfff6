# Every assumption of the replication. Edit one and run `make repro`: only what depends on it runs again.
# docs/parameters.md lists every key, and docs/choices.md gives the reasons for these values.

seed: 2016

headline: reference          # the run that our figures show
control: reference_ideal     # shown beside it in Figures 5 and 6
alternative: repaired        # shown in the exhibit repaired_forecast

# A run names a source (polls or fivethirtyeight), a target rule (paper, clipped, independent or feasible) and one
# of the samplers below. `election: {...}` and `scoring: {...}` change settings for that run alone.
# With `replay: true`, data/reference/NAME.npz replaces sampling as long as the plan and the code reproduce it.
# After an edit the run is sampled again. `replay: false` always samples.
# `build: false` leaves a run out of `dvc repro`, unless one of the three keys above names it.
runs:
  reference: {source: fivethirtyeight, targets: paper, sampler: emulator, replay: true}
  reference_ideal: {source: fivethirtyeight, targets: paper, sampler: gibbs, replay: true}
  repaired: {source: polls, targets: feasible, sampler: equilibrium}
  annealer: {source: polls, targets: paper, sampler: emulator, build: false}
  ideal: {source: polls, targets: paper, sampler: gibbs, build: false}
  inferred:                  # the middle of the settings that reproduce the published numbers: docs/inferred.md
    build: false
    source: fivethirtyeight
    targets: paper
    sampler: gibbs
    calibrated: true
    election: {slope: 0.7, error_range: 4.5}
    scoring: {pairing: unpaired, pooling: equal}
  election_2020:             # downloads FiveThirtyEight's 2020 forecast
    build: false
    source: fivethirtyeight
    targets: paper
    sampler: gibbs
    election: {first_day: "2020-06-03", last_day: "2020-11-03"}

samplers:
  gibbs:                     # the logical model at beta = 1; like an annealer, it starts each read from a random state
    {kind: gibbs, sweeps: 10}
  equilibrium:               # its chains persist across iterations
    {kind: gibbs, sweeps: 8, persistent: true}
  emulator:                  # a classical emulator of the D-Wave 2X
    kind: emulator
    topology: chimera        # or pegasus or zephyr, which hold all 56 units
    sweeps: 100              # beta rises geometrically over these
    beta_start: 0.1
    beta_end: 8.0
    transverse_field: 0.0    # above 0, a classical path-integral simulation, which is much slower
    chain_strength: 1.0
    auto_scale: false        # scaling would change the temperature as the weights grow
    missing_qubits: 0.0      # a fraction of the graph; the original used a chip with none
    bias_offset: 0.0         # standard deviation of each qubit's own error in h
    coupler_offset: 0.0      # and of each coupler's in J
    bias_jitter: 0.0         # the same two, drawn anew for each problem
    coupler_jitter: 0.0
    gauges: 0                # random spin reversals that share each problem's reads
    shim_rounds: 0           # empty problems that measure and cancel each qubit's offset
  pegasus:
    {kind: emulator, topology: pegasus, sweeps: 100, beta_start: 0.1, beta_end: 8.0}
  quench:                    # calibrated on the 5-node rows of Table 1
    {kind: emulator, sweeps: 20, beta_start: 0.1, beta_end: 4.0}
  qpu:                       # real hardware; only `replication collect RUN` contacts it
    {kind: qpu, solver: null, options: {annealing_time: 20}}

qpu_budget_seconds: 60       # `replication collect` refuses a run whose estimate is above this
download_all: false          # true puts every source file in data/downloads, under DVC, including the studies'

# The learning step (the original's 1/eta) by sampler, chosen for the lowest steady training error.
# `centred` is the rate of the rule that feasible targets use.
steps:
  default: {bias: 0.1, coupling: 0.1, centred: 0.5}
  equilibrium: {bias: 0.1, coupling: 0.1, centred: 0.6}
  pegasus: {bias: 0.1, coupling: 0.1, centred: 0.6}

election:
  units: paper               # 49 states; `states` adds DC and Maryland, `districts` Maine's and Nebraska's too
  first_day: "2016-06-08"
  last_day: "2016-11-08"
  days_between: 14
  fivethirtyeight_model: polls   # or plus, or now
  probabilities: sigmoid     # or `source`, for FiveThirtyEight's own state probabilities
  slope: 0.198               # of the logistic curve, a point of margin
  national_errors: 25        # an odd number, equally spaced
  error_range: 3.0           # points of margin on either side
  degrees_of_freedom: 10     # of the t density that weights them
  past_elections: 11         # in equation 6
  party_coding: democratic   # or republican: whose win is 1 in equations 6 and 7; results are always the Democrat's
  rule: plain                # steps on the 0/1 parameters; or spin, or centred
  initial_deviation: 0.01
  first_iterations: 150
  later_iterations: 25
  kept_iterations: 10
  reads: 1000

repair:                      # what feasible targets change in `election`
  probabilities: student     # a margin's error is Student's t, and its scale shrinks towards election day:
  final_scale: 5.7           # sqrt(final_scale^2 + daily_drift^2 * days left), in points of margin;
  daily_drift: 0.65          # both are fitted to FiveThirtyEight's 2016 state forecasts, and to no outcome
  dependence: history        # or demographics, which is downloaded
  national_correlation: 0.5  # near the best fit to FiveThirtyEight's 2016 forecasts, 0.45; no outcome was used
  regional_correlation: 0.3
  units: districts
  days_between: 1
  national_errors: 1         # the targets hold the national error already
  rule: centred
  initial_deviation: 0.0
  first_iterations: 80
  later_iterations: 25
  kept_iterations: 15
  dates_per_network: 20      # date ranges train in parallel
  reads: 2000

polls:
  national_half_life: 7      # days
  state_half_life: 28
  lean_weight: 0.5           # the last election's relative margin counts as this many new polls of 600

scoring:                     # how samples are summarised; changing these does not resample
  omitted_electors: democratic   # DC and Maryland, in Figure 5's networks and Table 2; or uncounted
  biased_error: null         # Figure 5's biased networks, in points; null takes the extremes
  pooling: weighted          # of the networks in Table 2 and Figure 6; or equal, or neutral
  pairing: paired            # Table 2 matches each read's states with its own winner; or unpaired
  swing_states: [FL, OH]

chains:                      # the chain-length study of section 3.1
  sampler: quench
  nodes: [5, 9]              # the rows of Table 1; the original also trained 6, 7 and 8 nodes
  multiples: [1, 2, 3]
  targets: 20                # random targets in each cell
  iterations: 200
  kept_iterations: 10
  reads: 1000
  rule: plain
  step: 8.0                  # calibrated with the sampler; a remote sampler does not use it
  qpu_step: pilot            # the step on a remote sampler: a number, or 1 / (the beta that `collect chains --pilot` measures)
  initial_deviation: 0.01

qelm:
  n_qubits: 5                # length of the Ising chain, 1 to 16
  uploads: 2                 # times the input is written in, 1 to 10
  time: 0.6                  # evolution time of each reservoir layer
  coupling: 1.0              # J, between neighbours
  transverse_field: 0.9      # h_x
  longitudinal_field: 0.8    # h_z
  ridge: 1.0e-8              # penalty on the readout's weights
  target:                    # the curve to learn: the sum of amplitude * sin(frequency * x)
    - {frequency: 3, amplitude: 1.0}
    - {frequency: 7, amplitude: 0.5}
  train_points: 80           # equally spaced on [0, 2 pi)
  test_points: 400           # equally spaced on [0, 2 pi]
  weak_time: 0.15            # the sweep's two evolution times
  strong_time: 0.6
  max_uploads: 4             # the sweep, the spectrum and the rank run from 1 upload to this many
  shots: [100, 1000, 10000, 100000, 1000000, 10000000, 100000000]  # for each observable and input
  label_noise: 0.1           # standard deviation, in the baselines' noisy task
  repeats: 100               # random draws behind each Monte Carlo spread
