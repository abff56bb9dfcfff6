# raw -> targets -> samples -> summaries -> exhibits -> paper. DVC does not follow imports, so each stage lists
# the code that it runs; tests/pipeline/test_dependencies.py checks these lists.
vars:
  # DVC_ROOT is the project directory, also when an experiment runs in a temporary copy of it.
  - python: PATH="$DVC_ROOT/.venv/bin:$PATH" python

stages:
  validate:
    cmd: ${python} -m replication.stages validate
    deps:
      - params.yaml
      - replication/stages/validate.py
      # Imported by every stage:
      - &lock requirements.lock
      - &package replication/__init__.py
      - &main replication/stages/__main__.py
      - &errors replication/runtime/errors.py
      - &files replication/runtime/files.py
      - &jit replication/runtime/jit.py
      - &parallel replication/runtime/parallel.py
      - &paths replication/runtime/paths.py
      - &settings replication/runtime/settings.py
      # Imported by every stage that reads params.yaml:
      - &params replication/params.py
      - &sampling replication/sampling
      - &boltzmann replication/boltzmann
      - &election replication/election
      - &qelm replication/qelm
      - &tutorial replication/tutorial
    outs:
      - &valid results/params.json

  qelm:
    cmd: ${python} -m replication.stages qelm
    params: [seed, qelm]
    deps: [replication/stages/qelm.py, *valid, *params, *sampling, *boltzmann, *election, *qelm, *tutorial,
           *lock, *package, *main, *errors, *files, *jit, *parallel, *paths, *settings]
    outs: [results/qelm]

  raw:
    cmd: ${python} -m replication.stages raw
    params: [headline, control, alternative, runs, download_all, election, repair, polls]
    deps: [replication/stages/raw.py, *valid, *params, *sampling, *boltzmann, *election, *qelm, *tutorial,
           *lock, *package, *main, *errors, *files, *jit, *parallel, *paths, *settings]
    outs:
      - data/raw
      - data/downloads: {persist: true}  # a rerun reads the pulled files instead of downloading them

  targets:
    cmd: ${python} -m replication.stages targets
    params: [seed, headline, control, alternative, runs, samplers, steps, election, repair, chains]
    deps: [replication/stages/targets.py, data/raw, data/downloads, data/reference, data/collected,
           &experiments replication/experiments,
           *params, *sampling, *boltzmann, *election, *qelm, *tutorial,
           *lock, *package, *main, *errors, *files, *jit, *parallel, *paths, *settings]
    outs: [data/targets]

  # A plan holds every parameter that its samples depend on.
  sample:
    foreach: ${runs}
    do:
      cmd: ${python} -m replication.stages sample ${key}
      deps: [replication/stages/sample.py, "data/targets/election/${key}.npz", *sampling, *boltzmann,
             *lock, *package, *main, *errors, *files, *jit, *parallel, *paths, *settings]
      outs: ["data/samples/election/${key}.npz"]

  sample_chains:
    cmd: ${python} -m replication.stages sample_chains
    deps: [replication/stages/sample_chains.py, data/targets/chains, *sampling, *boltzmann,
           *lock, *package, *main, *errors, *files, *jit, *parallel, *paths, *settings]
    outs: [data/samples/chains]

  summary:
    cmd: ${python} -m replication.stages summary
    params: [headline, control, alternative, runs, scoring, election, repair]
    deps: [replication/stages/summary.py, data/samples/election, data/targets/provenance.json, data/raw, data/downloads,
           *params, *sampling, *boltzmann, *election, *qelm, *tutorial,
           *lock, *package, *main, *errors, *files, *jit, *parallel, *paths, *settings]
    outs: [results/election]

  chain_summary:
    cmd: ${python} -m replication.stages chain_summary
    deps: [replication/stages/chain_summary.py, data/samples/chains, *sampling, *boltzmann,
           *lock, *package, *main, *errors, *files, *jit, *parallel, *paths, *settings]
    outs: [results/chains]

  recorded:
    cmd: ${python} -m replication.stages recorded
    params: [seed, headline, control, alternative, runs, samplers, steps, election, repair, polls, scoring, chains]
    deps: [replication/stages/recorded.py, *valid, data/recorded, replication/studies, *experiments, replication/claims,
           *params, *sampling, *boltzmann, *election, *qelm, *tutorial,
           *lock, *package, *main, *errors, *files, *jit, *parallel, *paths, *settings]
    outs: [results/studies]

  scorecard:
    cmd: ${python} -m replication.stages scorecard
    deps: [replication/stages/scorecard.py, results/qelm, results/chains, results/election, replication/claims,
           *experiments, *sampling, *boltzmann, *election,
           *lock, *package, *main, *errors, *files, *jit, *parallel, *paths, *settings]
    outs:
      - paper/scorecard.csv: {cache: false}
      - paper/metrics.json: {cache: false}
    metrics:
      - paper/headline.json: {cache: false}

  # This stage discovers the exhibits, and redraws only those whose inputs have changed.
  exhibits:
    cmd: ${python} -m replication.stages exhibits
    deps: [replication, walkthroughs, results/qelm, results/chains, results/election, results/studies,
           data/recorded/archive, paper/scorecard.csv, *lock]
    outs:
      - figures: {cache: false, persist: true}
      - results/exhibits.json

  paper:
    cmd: ${python} -m replication.stages paper
    deps: [replication/stages/paper.py, paper/source, paper/scorecard.csv, figures, replication/claims,
           results/qelm, results/chains, results/election, results/studies,
           *lock, *package, *main, *errors, *files, *paths]
    outs:
      - paper/paper.pdf: {cache: false}
      - paper/supplement.pdf: {cache: false}

plots:
  - figures/forecast_comparison.png
  - figures/training_error.csv: {x: iteration, y: error}
  - figures/qelm_sweep.csv: {template: scatter, x: uploads, y: r2}
  - figures/chain_rmse.csv: {template: scatter, x: qubits, y: rmse}
