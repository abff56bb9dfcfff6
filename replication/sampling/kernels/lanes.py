"""A numba type for a SIMD vector, by default of 64 numbers, which LLVM splits into the registers of the target CPU.

Vectors of one data type add, subtract and multiply with the usual operators. Each operation is rounded separately, so
results are bit-identical on every CPU.
"""

import operator
from collections.abc import Iterable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as _typed_intrinsic
from numba.extending import lower_builtin, models, register_model, type_callable

LANES = 64
KERNEL_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False}
"""Options for kernels that allocate nothing. Reference counting of their arrays can double their run time."""
INT8, INT16, INT32 = ir.IntType(8), ir.IntType(16), ir.IntType(32)
_CACHE_LINE_BYTES = 64
intrinsic: Any = _typed_intrinsic  # numba drops an intrinsic's first argument, which its type hints do not show


class Lanes(types.Type):
    """The numba type of a vector of `count` values of `dtype`."""

    def __init__(self, dtype: types.Type, count: int = LANES) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {count})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), lanes.count))


def allocate_aligned(length: int, dtype: Any) -> np.ndarray:
    """Allocate zeros that start on a cache line. A load that crosses two lines takes twice as long."""
    buffer = np.zeros(length * np.dtype(dtype).itemsize + _CACHE_LINE_BYTES, np.uint8)
    start = -buffer.__array_interface__["data"][0] % _CACHE_LINE_BYTES
    return buffer[start : start - _CACHE_LINE_BYTES].view(dtype)


def make_constant(element_type: Any, values: Iterable[Any]) -> Any:
    """Return an LLVM vector constant."""
    elements = list(values)
    return ir.Constant(ir.VectorType(element_type, len(elements)), elements)


def emit_shuffle(builder: Any, vector: Any, indices: Iterable[int], other: Any = None) -> Any:
    """Emit the elements at `indices` of the concatenation of `vector` and `other`."""
    return builder.shuffle_vector(vector, vector if other is None else other, make_constant(INT32, indices))


def emit_concatenation(builder: Any, vectors: list[Any]) -> Any:
    """Emit the concatenation of `vectors`, which have one type and whose count is a power of 2."""
    if len(vectors) == 1:
        return vectors[0]
    middle = len(vectors) // 2
    left, right = emit_concatenation(builder, vectors[:middle]), emit_concatenation(builder, vectors[middle:])
    return emit_shuffle(builder, left, range(2 * left.type.count), right)


def emit_address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    """Emit the address of `array[index]`, with no bounds check or wraparound."""
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [index])


def emit_load(builder: Any, address: Any, value_type: Any) -> Any:
    """Emit an unaligned load."""
    return builder.load(builder.bitcast(address, value_type.as_pointer()), align=1, typ=value_type)


def emit_store(builder: Any, address: Any, value: Any) -> None:
    """Emit an unaligned store."""
    builder.store(value, builder.bitcast(address, value.type.as_pointer()), align=1)


def _define_operator(operation: Any, float_instruction: str, integer_instruction: str) -> None:
    @type_callable(operation)
    def infer_type(_: Any) -> Any:
        return lambda left, right: left if isinstance(left, Lanes) and left == right else None

    @lower_builtin(operation, Lanes, Lanes)
    def emit_code(_: Any, builder: Any, signature: Any, args: Any) -> Any:
        is_float = isinstance(signature.return_type.dtype, types.Float)
        return getattr(builder, float_instruction if is_float else integer_instruction)(*args)


_define_operator(operator.add, "fadd", "add")
_define_operator(operator.sub, "fsub", "sub")
_define_operator(operator.mul, "fmul", "mul")


def _emit_load_lanes(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    address = emit_address(context, builder, signature.args[0], *args[:2])
    return emit_load(builder, address, context.get_value_type(signature.return_type))


@intrinsic
def load_lanes(_: Any, array: Any, start: Any) -> Any:
    """Return `array[start : start + LANES]`."""
    return Lanes(array.dtype)(array, types.intp), _emit_load_lanes


@intrinsic
def load_lanes_like(_: Any, array: Any, start: Any, like: Any) -> Any:
    """Return as many entries from `start` as `like`, a vector or a tuple, has."""
    return Lanes(array.dtype, like.count)(array, types.intp, like), _emit_load_lanes


@intrinsic
def store_lanes(_: Any, array: Any, start: Any, values: Any) -> Any:
    """Set `array[start : start + LANES] = values`."""

    def emit_code(context: Any, builder: Any, _: Any, args: Any) -> None:
        emit_store(builder, emit_address(context, builder, array, *args[:2]), args[2])

    return types.void(array, types.intp, values), emit_code


def _emit_broadcast(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    undefined = ir.Constant(context.get_value_type(signature.return_type), ir.Undefined)
    return emit_shuffle(builder, builder.insert_element(undefined, args[0], INT32(0)), [0] * undefined.type.count)


@intrinsic
def broadcast_scalar(_: Any, value: Any) -> Any:
    """Return `value` in every lane."""
    return Lanes(value)(value), _emit_broadcast


@intrinsic
def broadcast_like(_: Any, value: Any, like: Any) -> Any:
    """Return `value` in as many lanes as `like`, a vector or a tuple, has entries."""
    return Lanes(value, like.count)(value, like), _emit_broadcast


@intrinsic
def add_product(_: Any, total: Any, weight: Any, spins: Any) -> Any:
    """Return `total + weight * spins`. The product is exact, so CPUs with and without fused multiply-add agree."""

    def emit_code(_: Any, builder: Any, __: Any, args: Any) -> Any:
        if isinstance(total.dtype, types.Integer):
            return builder.add(args[0], builder.mul(*args[1:]))
        return builder.fadd(args[0], builder.fmul(*args[1:], flags=["contract"]), flags=["contract"])

    return total(total, weight, spins), emit_code


@intrinsic
def select_spins(_: Any, gain: Any, field: Any, noise: Any) -> Any:
    """Return +1 where `gain * field < noise`, and -1 elsewhere. Integer `noise` is floor(noise / gain) already."""

    def emit_code(_: Any, builder: Any, __: Any, args: Any) -> Any:
        up, down = (ir.Constant(args[1].type, [value] * field.count) for value in (1, -1))
        if field.dtype == types.int16:
            return builder.select(builder.icmp_signed(">", *args[1:]), down, up)
        return builder.select(builder.fcmp_ordered("<", builder.fmul(*args[:2]), args[2]), up, down)

    return field(gain, field, noise), emit_code


@intrinsic
def compare_less(_: Any, left: Any, right: Any) -> Any:
    """Return a bit mask of the lanes in which `left < right`."""

    def emit_code(_: Any, builder: Any, __: Any, args: Any) -> Any:
        compare = builder.fcmp_ordered if isinstance(left.dtype, types.Float) else builder.icmp_signed
        mask = builder.bitcast(compare("<", *args), ir.IntType(left.count))
        return builder.zext(mask, ir.IntType(LANES))

    return types.uint64(left, right), emit_code


@intrinsic
def convert_lanes(_: Any, values: Any, like: Any) -> Any:
    """Convert `values` to the data type of `like`, an array or a vector. One type must be a signed integer."""

    def emit_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        target = context.get_value_type(signature.return_type)
        if isinstance(like.dtype, types.Float):
            return builder.sitofp(args[0], target)
        if isinstance(values.dtype, types.Float):
            return builder.fptosi(args[0], target)
        return (builder.sext if like.dtype.bitwidth > values.dtype.bitwidth else builder.trunc)(args[0], target)

    return Lanes(like.dtype, values.count)(values, like), emit_code


@intrinsic
def expand_bits(_: Any, bits: Any) -> Any:
    """Return int8 lanes of +1 where the bit of the 64-bit mask `bits` is set, and -1 elsewhere."""

    def emit_code(_: Any, builder: Any, __: Any, args: Any) -> Any:
        is_set = builder.bitcast(args[0], ir.VectorType(ir.IntType(1), LANES))
        return builder.select(is_set, make_constant(INT8, [1] * LANES), make_constant(INT8, [-1] * LANES))

    return Lanes(types.int8)(bits), emit_code


@intrinsic
def floor_to_integers(_: Any, values: Any, like: Any) -> Any:
    """Round float32 lanes down, to the type of the integer `like`. They are clipped to its range."""
    max_value = float(int(2 ** (like.bitwidth - 1) * (1 - 2**-24)))  # a float32

    def emit_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = args[0]
        for comparison, limit in (("<", max_value), (">", -max_value)):
            limits = ir.Constant(vector.type, limit)
            vector = builder.select(builder.fcmp_ordered(comparison, vector, limits), vector, limits)
        function_type = ir.FunctionType(vector.type, [vector.type])
        floor = cgutils.get_or_insert_function(builder.module, function_type, f"llvm.floor.v{LANES}f32")
        return builder.fptosi(builder.call(floor, [vector]), context.get_value_type(signature.return_type))

    return Lanes(like)(values, like), emit_code


@intrinsic
def count_trailing_zeros(_: Any, word: Any) -> Any:
    """Return the index of the lowest set bit of a nonzero word."""

    def emit_code(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.IntType(1)(1))

    return word(word), emit_code


@intrinsic
def count_set_bits(_: Any, word: Any) -> Any:
    """Return the population count of a word."""

    def emit_code(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return word(word), emit_code
