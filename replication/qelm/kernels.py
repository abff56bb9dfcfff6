"""Compiled kernels of the simulation: encoding, evolution and measurement.

States are the columns of a C-ordered complex array, and each loop works on a block of a few at a time. A row of a
block holds their amplitudes of one basis state, as floats that the processor handles as one vector.
"""

from math import factorial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.registry import cpu_target
from numba.extending import intrinsic, models, register_model

from replication.runtime.jit import kernel, subroutine

_, _, _CPU_FEATURES = cpu_target.target_context.codegen().magic_tuple()  # numba's cache is keyed by them too
BLOCK = 8 if "+avx512f" in _CPU_FEATURES else 4
"""States in a block. A row fills two registers, so a loop's accumulators fit in the remaining ones."""
_FLOATS = 2 * BLOCK
_VECTOR = ir.VectorType(ir.DoubleType(), _FLOATS)
_operation: Any = intrinsic
_TAYLOR = tuple(((-1) ** k / factorial(2 * k), (-1) ** k / factorial(2 * k + 1)) for k in range(8, -1, -1))
"""The coefficients of cos x and of sin x / x in x², from the highest. They are exact to rounding up to π / 4."""


class _RowType(types.Type):
    """numba's name for a row of a block, held in registers."""


_ROW = _RowType("AmplitudeRow")
register_model(_RowType)(lambda manager, row: models.PrimitiveModel(manager, row, _VECTOR))


def _get_vector_pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), _VECTOR.as_pointer())


@_operation
def _load_vector(_: Any, array: Any, start: Any) -> Any:
    """array.flat[start : start + BLOCK]"""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_get_vector_pointer(context, builder, signature, arguments), align=8, typ=_VECTOR)

    return _ROW(array, types.intp), generate_code


@_operation
def _store_vector(_: Any, array: Any, start: Any, values: Any) -> Any:
    """array.flat[start : start + BLOCK] = values"""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _get_vector_pointer(context, builder, signature, arguments), align=8)

    return types.void(array, types.intp, _ROW), generate_code


@_operation
def _broadcast_real(_: Any, value: Any) -> Any:
    """Broadcast `value` to all floats of a row."""

    def generate_code(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        row = _VECTOR(None)
        for index in range(_FLOATS):
            row = builder.insert_element(row, arguments[0], ir.IntType(32)(index))
        return row

    return _ROW(types.float64), generate_code


@_operation
def _multiply_rows(_: Any, first: Any, second: Any) -> Any:
    """The product of two rows, float by float."""
    return _ROW(_ROW, _ROW), lambda _, builder, __, rows: builder.fmul(*rows, flags=["contract"])


@_operation
def _add_rows(_: Any, first: Any, second: Any) -> Any:
    """The sum of two rows."""
    return _ROW(_ROW, _ROW), lambda _, builder, __, rows: builder.fadd(*rows, flags=["contract"])


@_operation
def _multiply_complex(_: Any, first: Any, second: Any) -> Any:
    """The product of two rows, amplitude by amplitude: u v = Re(u) v + Im(u) i v."""

    def generate_code(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        def shuffle_lanes(row: Any, other: Any, indices: list[int]) -> Any:
            return builder.shuffle_vector(row, other, ir.VectorType(ir.IntType(32), _FLOATS)(indices))

        u, v = arguments
        real = shuffle_lanes(u, u, [index & ~1 for index in range(_FLOATS)])
        imaginary = shuffle_lanes(u, u, [index | 1 for index in range(_FLOATS)])
        rotated_block = builder.fmul(
            shuffle_lanes(v, v, [index ^ 1 for index in range(_FLOATS)]), _VECTOR([-1.0, 1.0] * BLOCK)
        )
        return builder.fadd(builder.fmul(real, v), builder.fmul(imaginary, rotated_block))

    return _ROW(_ROW, _ROW), generate_code


@subroutine
def _read_row(block: np.ndarray, row: int) -> Any:
    return _load_vector(block, row * BLOCK)


@subroutine
def _write_row(block: np.ndarray, row: int, values: Any) -> None:
    _store_vector(block, row * BLOCK, values)


@subroutine
def _add_scaled(total: Any, weight: float, row: Any) -> Any:
    return _add_rows(total, _multiply_rows(_broadcast_real(weight), row))


@subroutine
def _broadcast_complex(value: complex) -> Any:
    """Broadcast `value` to all amplitudes of a row."""
    block = _allocate_block(1)
    for column in range(BLOCK):
        block[0, column] = value
    return _read_row(block, 0)


@subroutine
def _allocate_block(rows: int) -> np.ndarray:
    """Allocate zeros aligned to a cache line. An unaligned vector load takes twice as long."""
    buffer = np.zeros((rows + 1) * BLOCK, dtype=np.complex128)
    start = -np.intp(buffer.ctypes.data) % 64 // 16
    return buffer[start : start + rows * BLOCK].reshape(rows, BLOCK)


@subroutine
def _copy_block(source: np.ndarray, source_start: int, target: np.ndarray, target_start: int) -> None:
    """Copy BLOCK columns, or as many as both arrays have from these starts."""
    width = min(BLOCK, source.shape[1] - source_start, target.shape[1] - target_start)
    for row in range(min(len(source), len(target))):
        if width == BLOCK:
            _store_vector(
                target, row * target.shape[1] + target_start, _load_vector(source, row * source.shape[1] + source_start)
            )
        else:
            for column in range(width):
                target[row, target_start + column] = source[row, source_start + column]


@kernel(nogil=True)
def compute_phase_factors(angles: np.ndarray) -> np.ndarray:
    """exp(i angles), as the fourth power of a series. np.exp would dominate a small circuit's run time."""
    phase_factors = np.empty(angles.shape, dtype=np.complex128)
    flat_angles, flat_factors = angles.ravel(), phase_factors.ravel()
    for index in range(len(flat_angles)):
        revolutions = flat_angles[index] * (0.5 / np.pi)
        quarter = (revolutions - np.rint(revolutions)) * (np.pi / 2)
        square, cosine, sine = quarter * quarter, 0.0, 0.0
        for cosine_coefficient, sine_coefficient in _TAYLOR:
            cosine, sine = cosine * square + cosine_coefficient, sine * square + sine_coefficient
        root = complex(cosine, sine * quarter)
        half = root * root
        flat_factors[index] = half * half
    return phase_factors


@kernel(nogil=True)
def apply_encoding(states: np.ndarray, phase_factors: np.ndarray) -> None:
    """Multiply each amplitude, in place, by row i of `phase_factors` (qubits, states) for each set bit i."""
    size, count = states.shape
    block, factors, phases = _allocate_block(size), _allocate_block(len(phase_factors)), _allocate_block(size)
    _write_row(phases, 0, _broadcast_complex(1 + 0j))
    for start in range(0, count, BLOCK):
        _copy_block(states, start, block, 0)
        _copy_block(phase_factors, start, factors, 0)
        for site in range(len(phase_factors)):
            filled_count, factor = 1 << site, _read_row(factors, site)
            for lower in range(filled_count):
                phase = _multiply_complex(factor, _read_row(phases, lower))
                _write_row(phases, filled_count + lower, phase)
                _write_row(
                    block, filled_count + lower, _multiply_complex(phase, _read_row(block, filled_count + lower))
                )
        _copy_block(block, 0, states, start)


@kernel(nogil=True)
def block_diagonalize(matrix: np.ndarray, mirror: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    """Return the arguments of `apply_matrix` for a matrix that commutes with the permutation b -> mirror[b].

    Such a matrix acts separately on the sums ψ[mirror[b]] + ψ[b] and the differences, which halves
    the work. The folded matrix has the sums' block in its first `split` rows and columns, and then the differences'.
    Its row r belongs to b = row_states[r], and gives half of the new sum or difference.
    """
    size = len(matrix)
    row_states, split = np.empty(size, dtype=np.intp), 0
    for basis in range(size):
        if basis <= mirror[basis]:
            row_states[split] = basis
            split += 1
        else:
            row_states[size - 1 - (basis - split)] = basis
    folded = np.zeros_like(matrix)
    for row, b in enumerate(row_states):
        for column, c in enumerate(row_states):
            if row < split and column < split:
                folded[row, column] = (matrix[b, c] + matrix[b, mirror[c]]) * (0.25 if c == mirror[c] else 0.5)
            elif row >= split and column >= split:
                folded[row, column] = (matrix[b, c] - matrix[b, mirror[c]]) * 0.5
    return folded, row_states, mirror, split


@kernel(nogil=True)
def apply_matrix(
    states: np.ndarray, folded: np.ndarray, row_states: np.ndarray, mirror: np.ndarray, split: int
) -> None:
    """Apply a matrix that `block_diagonalize` has prepared, in place. Its size is a multiple of 4.

    Four rows of the product are summed at once, so each loaded amplitude is used four times.
    """
    size, count = states.shape
    block, amplitude_block, rotated_block, i = (
        _allocate_block(size),
        _allocate_block(size),
        _allocate_block(size),
        _broadcast_complex(1j),
    )
    for start in range(0, count, BLOCK):
        _copy_block(states, start, block, 0)
        for row, basis in enumerate(row_states):
            pair = _add_scaled(_read_row(block, mirror[basis]), 1.0 if row < split else -1.0, _read_row(block, basis))
            _write_row(amplitude_block, row, pair)
            _write_row(rotated_block, row, _multiply_complex(i, pair))
        for row in range(0, size, 4):
            a = b = c = d = _broadcast_real(0.0)
            for column in range(0 if row < split else split, split if row + 4 <= split else size):
                u, iu, offset = _read_row(amplitude_block, column), _read_row(rotated_block, column), np.uintp(column)
                a = _add_scaled(_add_scaled(a, folded[row, offset].real, u), folded[row, offset].imag, iu)
                b = _add_scaled(_add_scaled(b, folded[row + 1, offset].real, u), folded[row + 1, offset].imag, iu)
                c = _add_scaled(_add_scaled(c, folded[row + 2, offset].real, u), folded[row + 2, offset].imag, iu)
                d = _add_scaled(_add_scaled(d, folded[row + 3, offset].real, u), folded[row + 3, offset].imag, iu)
            for output_row, product in ((row, a), (row + 1, b), (row + 2, c), (row + 3, d)):
                basis = row_states[output_row]
                if output_row < split:
                    _write_row(block, basis, product)
                    _write_row(block, mirror[basis], product)
                else:
                    _write_row(block, basis, _add_scaled(_read_row(block, basis), -1.0, product))
                    _write_row(block, mirror[basis], _add_rows(_read_row(block, mirror[basis]), product))
        _copy_block(block, 0, states, start)


@kernel(nogil=True)
def apply_series(states: np.ndarray, diagonal: np.ndarray, fields: np.ndarray, weights: np.ndarray) -> None:
    """states = Σ_k (-i)^k weights[k] T_k(G / 2) states, in place, for two or more qubits.

    G is diag(diagonal) + Σ_j fields[j] X_j. Clenshaw's recurrence runs down from the last term:
    B_k = (-i)^k weights[k] ψ + G B_{k+1} - B_{k+2}, and the last step takes half of G.
    Four basis states that differ in their two lowest bits are updated at once, since they are neighbours.
    """
    size, count = states.shape
    amplitude_block, rotated_block, current, previous = (
        _allocate_block(size),
        _allocate_block(size),
        _allocate_block(size),
        _allocate_block(size),
    )
    minus_i = _broadcast_complex(-1j)
    for start in range(0, count, BLOCK):
        _copy_block(states, start, amplitude_block, 0)
        for row in range(size):
            _write_row(rotated_block, row, _multiply_complex(minus_i, _read_row(amplitude_block, row)))
            _write_row(current, row, _broadcast_real(0.0))
            _write_row(previous, row, _broadcast_real(0.0))
        for order in range(len(weights) - 1, -1, -1):
            source = rotated_block if order % 2 else amplitude_block
            weight = -weights[order] if order % 4 >= 2 else weights[order]
            fraction = 1.0 if order else 0.5
            for row in range(0, size, 4):
                p, q, r, s = (
                    _read_row(current, row),
                    _read_row(current, row + 1),
                    _read_row(current, row + 2),
                    _read_row(current, row + 3),
                )
                a = _add_scaled(
                    _add_scaled(_multiply_rows(_broadcast_real(diagonal[row]), p), fields[0], q), fields[1], r
                )
                b = _add_scaled(
                    _add_scaled(_multiply_rows(_broadcast_real(diagonal[row + 1]), q), fields[0], p), fields[1], s
                )
                c = _add_scaled(
                    _add_scaled(_multiply_rows(_broadcast_real(diagonal[row + 2]), r), fields[0], s), fields[1], p
                )
                d = _add_scaled(
                    _add_scaled(_multiply_rows(_broadcast_real(diagonal[row + 3]), s), fields[0], r), fields[1], q
                )
                for site in range(2, len(fields)):
                    flipped, field = row ^ (1 << site), fields[site]
                    a = _add_scaled(a, field, _read_row(current, flipped))
                    b = _add_scaled(b, field, _read_row(current, flipped + 1))
                    c = _add_scaled(c, field, _read_row(current, flipped + 2))
                    d = _add_scaled(d, field, _read_row(current, flipped + 3))
                for offset, product in ((row, a), (row + 1, b), (row + 2, c), (row + 3, d)):
                    remainder = _add_scaled(
                        _multiply_rows(_broadcast_real(weight), _read_row(source, offset)),
                        -1.0,
                        _read_row(previous, offset),
                    )
                    _write_row(previous, offset, _add_scaled(remainder, fraction, product))
            current, previous = previous, current
        _copy_block(current, 0, states, start)


@kernel(nogil=True)
def compute_pauli_expectations(states: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """(states, strings), for the strings whose (x, z) are the rows of `masks`.

    With p factors of Y, ⟨P⟩ = Σ_b (-1)^|b & z| Re[conj(ψ[b ^ x]) i^p ψ[b]]. The real part of conj(u) v is the dot
    product of u and v as pairs of floats, so only ψ and iψ are needed, and i^p leaves a sign.
    The strings with x = 0 come all at once, as the Walsh-Hadamard transform of the probabilities.
    """
    size, count = states.shape
    ones = np.zeros(size, dtype=np.intp)
    for basis in range(1, size):
        ones[basis] = ones[basis >> 1] + (basis & 1)
    twice_signs = 2.0 - 4.0 * (ones & 1)

    result = np.empty((count, len(masks)))
    amplitude_block, rotated_block, z_strings, sums = (
        _allocate_block(size),
        _allocate_block(size),
        _allocate_block(size),
        _allocate_block(1),
    )
    i = _broadcast_complex(1j)
    for start in range(0, count, BLOCK):
        _copy_block(states, start, amplitude_block, 0)
        for basis in range(size):
            amplitudes = _read_row(amplitude_block, basis)
            _write_row(rotated_block, basis, _multiply_complex(i, amplitudes))
            _write_row(z_strings, basis, _multiply_rows(amplitudes, amplitudes))
        _apply_walsh_hadamard(z_strings)
        for string in range(len(masks)):
            x, z = masks[string, 0], masks[string, 1]
            y_factors = ones[x & z]
            if x == 0:
                total = _read_row(z_strings, z)
            else:
                # b and b ^ x give equal terms, so only the b without the lowest bit of x are visited.
                right = rotated_block if y_factors % 2 else amplitude_block
                total = other_total = _broadcast_real(0.0)  # Two accumulators hide the addition latency.
                for index in range(size // 2):
                    basis = _insert_zero_bit(index, x & -x)
                    term = _multiply_rows(_read_row(amplitude_block, basis ^ x), _read_row(right, basis))
                    total, other_total = other_total, _add_scaled(total, twice_signs[np.uintp(basis & z)], term)
                total = _add_rows(total, other_total)
            _write_row(sums, 0, _multiply_rows(_broadcast_real(-1.0 if y_factors % 4 >= 2 else 1.0), total))
            for column in range(min(BLOCK, count - start)):
                result[start + column, string] = sums[0, column].real + sums[0, column].imag
    return result


@subroutine
def _apply_walsh_hadamard(block: np.ndarray) -> None:
    """Row z becomes Σ_b (-1)^|b & z| block[b]."""
    bit = 1
    while bit < len(block):
        for index in range(len(block) // 2):
            row = _insert_zero_bit(index, bit)
            without, with_bit = _read_row(block, row), _read_row(block, row + bit)
            _write_row(block, row, _add_rows(without, with_bit))
            _write_row(block, row + bit, _add_scaled(without, -1.0, with_bit))
        bit *= 2


@subroutine
def _insert_zero_bit(index: int, bit: int) -> int:
    """Return the `index`-th integer in which `bit`, a power of two, is clear."""
    return index + (index & -bit)
