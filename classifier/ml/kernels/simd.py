"""Sixteen floats that Numba treats as one value, for the solver's inner loops.

Sixteen floats are one cache line, so a pass over the documents trains sixteen classifiers in
about the time of one. Numba does not vectorise so short a loop by itself. LLVM turns these
operations into whatever vector instructions the processor has.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, njit, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from classifier.ml.kernels.layout import LANES

intrinsic: Any = extending.intrinsic  # its type hints count `typing` as an argument

_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _LanesType(types.Type):
    pass


_lanes = _LanesType("lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _row_address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    if (signature.args[0].dtype, signature.args[0].layout) != (types.float32, "C"):
        raise TypeError("A table of lanes must be contiguous float32.")
    table = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(builder.bitcast(table.data, _VECTOR.as_pointer()), [arguments[1]])


@intrinsic
def load(typing: Any, table: Any, row: Any) -> Any:
    """`table[row]`, of a contiguous float32 table with LANES columns."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_row_address(context, builder, signature, arguments), align=4)

    return _lanes(table, types.intp), build


@intrinsic
def store(typing: Any, table: Any, row: Any, value: Any) -> Any:
    """`table[row] = value`"""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _row_address(context, builder, signature, arguments), align=4)

    return types.void(table, types.intp, _lanes), build


@intrinsic
def load_bytes(typing: Any, table: Any, start: Any) -> Any:
    """`table.flat[start : start + LANES]` as floats, of a contiguous int8 table."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        pointer = ir.VectorType(ir.IntType(8), LANES).as_pointer()
        address = builder.bitcast(builder.gep(data, [arguments[1]]), pointer)
        return builder.sitofp(builder.load(address, align=1), _VECTOR)

    return _lanes(table, types.intp), build


def _prefetch(builder: Any, address: Any) -> None:
    address, number = builder.bitcast(address, cgutils.voidptr_t), ir.IntType(32)
    kind = ir.FunctionType(ir.VoidType(), [address.type, number, number, number])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [address, number(0), number(3), number(1)])  # read, keep, data


@intrinsic
def prefetch(typing: Any, table: Any, row: Any) -> Any:
    """Have the processor start to fetch `table[row]`. Waiting for memory is most of the work."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        _prefetch(builder, _row_address(context, builder, signature, arguments))

    return types.void(table, types.intp), build


@intrinsic
def prefetch_item(typing: Any, array: Any, index: Any) -> Any:
    """The same for an item of a flat array. An index past its end does no harm."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        _prefetch(builder, builder.gep(data, [arguments[1]]))

    return types.void(array, types.intp), build


@intrinsic
def count_bits(typing: Any, number: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, arguments: builder.ctpop(arguments[0])


@intrinsic
def spread(typing: Any, number: Any) -> Any:
    """The number in every lane."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return _lanes(types.float32), build


@intrinsic
def at_least_zero(typing: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        is_positive = builder.fcmp_ordered(">", arguments[0], _VECTOR(None))
        return builder.select(is_positive, arguments[0], _VECTOR(None))

    return _lanes(_lanes), build


@intrinsic
def square_root(typing: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind, name = ir.FunctionType(_VECTOR, [_VECTOR]), f"llvm.sqrt.v{LANES}f32"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)

    return _lanes(_lanes), build


@intrinsic
def _split_float(typing: Any, value: Any) -> Any:
    """m from √½ to √2, and a whole e, such that the value, which is above 0, is m × 2^e."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        whole = ir.VectorType(ir.IntType(32), LANES)
        bits, root_half, shift = builder.bitcast(arguments[0], whole), 0x3F3504F3, whole(23)
        exponent = builder.ashr(builder.sub(bits, whole(root_half)), shift)
        mantissa = builder.bitcast(builder.sub(bits, builder.shl(exponent, shift)), _VECTOR)
        pair = mantissa, builder.sitofp(exponent, _VECTOR)
        return context.make_tuple(builder, signature.return_type, pair)

    return types.UniTuple(_lanes, 2)(_lanes), build


@njit(inline="always")
def log(value: Any) -> Any:
    """To six decimals, by the series of 2 artanh. LLVM's own would take one lane at a time."""
    mantissa, exponent = _split_float(value)
    x = (mantissa - spread(1)) / (mantissa + spread(1))
    series = x * (spread(2) + x * x * (spread(2 / 3) + x * x * spread(0.408)))
    return series + exponent * spread(math.log(2))


@intrinsic
def any_lane(typing: Any, value: Any) -> Any:
    """Whether any lane is not zero."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(
            builder.fcmp_ordered("!=", arguments[0], _VECTOR(None)), ir.IntType(LANES)
        )
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(_lanes), build


def _define(operation: Callable[..., Any], instruction: str) -> None:
    @type_callable(operation)
    def result_type(context: Any) -> Any:
        return lambda left, right: _lanes if left == right == _lanes else None

    @lower_builtin(operation, _LanesType, _LanesType)
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
