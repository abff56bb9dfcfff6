# The studies that need a download or minutes of sampling: `make studies`.
# This is a DVC project of its own, so that the main `dvc repro` reads their tables and never starts them.
vars:
  - python: PATH="$PWD/.venv/bin:$PATH" python

stages:
  fingerprints:
    cmd: cd .. && ${python} -m replication.stages fingerprints
    always_changed: true
    outs:
      - fingerprints: {cache: false}

  study:
    foreach: [archive, steps, effective_step, real_reads, transverse, mitigation, gap, party_coding, robustness, nearest, inferred, backtest, sensitivity, seeds]
    do:
      cmd: cd .. && ${python} -m replication.stages study ${item}
      deps:
        - fingerprints/${item}.json
      outs:
        - ../data/recorded/${item}: {cache: false, persist: true}
