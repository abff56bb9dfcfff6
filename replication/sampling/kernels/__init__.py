"""The compiled loops of the samplers, in numba and LLVM. No module outside this package uses SIMD lanes."""
