"""A quantum extreme learning machine: a fixed spin chain computes features, and a linear readout is trained.

`reservoir` evolves states, `observables` measures them, `features` composes the two, and `kernels` holds their compiled
loops. `scaling` maps inputs to angles, `readout` fits ridge regressions, and `selection` chooses both on training data.
`estimator` is the scikit-learn interface, and `qasm` exports the circuit.
"""
