"""Sixteen doubles as one value in numba code, which LLVM maps onto any processor's vectors.

numba vectorises only long loops, and a loop over tags is short. Arithmetic works lane by lane, and
a plain number stands for itself in every lane. Arrays are C-contiguous, and no bounds are checked.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 16
ALL = 2**WIDTH - 1

_DOUBLES, _INTEGERS = (ir.VectorType(one, WIDTH) for one in (ir.DoubleType(), ir.IntType(64)))
_PLACES = ir.VectorType(ir.IntType(32), WIDTH)
# Adding this rounds a double to a whole number, and leaves that number in the lowest bits.
_ROUNDER = 1.5 * 2**52
_EXPONENT_BIAS, _FRACTION_BITS = 1023, 52
_SERIES_TERMS = 10  # For a relative error under 1e-11.

Code = Callable[..., Any]


class _Lanes(types.Type):
    pass


_lanes = _Lanes("Lanes")


@register_model(_Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _DOUBLES)


def _spread(builder: Any, value: Any) -> Any:
    if isinstance(value.type, ir.VectorType):
        return value
    empty = ir.VectorType(value.type, WIDTH)(None)
    first = builder.insert_element(empty, value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, _PLACES(None))


def _lanewise(build: Code) -> Code:
    """Generate code from `build`, which takes a builder and a vector for each argument."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        doubles = (
            value if kind == _lanes else context.cast(builder, value, kind, types.float64)
            for value, kind in zip(arguments, signature.args, strict=True)
        )
        return build(builder, *(_spread(builder, value) for value in doubles))

    return generate


def _define(operation: Code, instruction: str) -> None:
    def build(builder: Any, left: Any, right: Any) -> Any:
        return getattr(builder, instruction)(left, right, flags=("contract",))

    type_callable(operation)(lambda _: lambda left, right: _lanes if left == _lanes else None)
    for right in (_lanes, types.Number):
        lower_builtin(operation, _lanes, right)(_lanewise(build))


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> tuple[Any, Any, Any]:
    """Where a row's lanes start, their type in memory, and how many columns are left from there."""
    kind = signature.args[0]
    array, (row, column) = context.make_array(kind)(context, builder, arguments[0]), arguments[1:3]
    columns = builder.extract_value(array.shape, 1)
    start = builder.gep(array.data, [builder.add(builder.mul(row, columns), column)])
    stored = ir.VectorType(context.get_data_type(kind.dtype), WIDTH)
    return builder.bitcast(start, stored.as_pointer()), stored, builder.sub(columns, column)


def _first(builder: Any, count: Any) -> Any:
    places = _PLACES(list(range(WIDTH)))
    return builder.icmp_signed("<", places, _spread(builder, builder.trunc(count, ir.IntType(32))))


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


@intrinsic
def load(_: Any, array: Any, row: Any, column: Any) -> Any:
    """From a matrix of doubles whose rows are a whole number of lanes wide."""

    def generate(context: Any, builder: Any, *given: Any) -> Any:
        address, stored, _ = _address(context, builder, *given)
        return builder.load(address, align=8, typ=stored)

    return _lanes(array, types.intp, types.intp), generate


@intrinsic
def store(_: Any, array: Any, row: Any, column: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[3], _address(context, builder, signature, arguments)[0], align=8)

    return types.void(array, types.intp, types.intp, _lanes), generate


@intrinsic
def load_floats(_: Any, array: Any, row: Any, column: Any, padding: Any) -> Any:
    """From a matrix of float32 of any width, with `padding` past the row's end."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address, stored, left = _address(context, builder, signature, arguments)
        given = address, ir.IntType(32)(4), _first(builder, left), _spread(builder, arguments[3])
        floats = _call(builder, f"llvm.masked.load.v{WIDTH}f32.p0", stored, *given)
        return builder.fpext(floats, _DOUBLES)

    return _lanes(array, types.intp, types.intp, types.float32), generate


@intrinsic
def store_floats(_: Any, array: Any, row: Any, column: Any, values: Any) -> Any:
    """To a matrix of float32 of any width, as far as the row's end."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address, stored, left = _address(context, builder, signature, arguments)
        floats = builder.fptrunc(arguments[3], stored)
        given = floats, address, ir.IntType(32)(4), _first(builder, left)
        _call(builder, f"llvm.masked.store.v{WIDTH}f32.p0", ir.VoidType(), *given)

    return types.void(array, types.intp, types.intp, _lanes), generate


@intrinsic
def full(_: Any, value: Any) -> Any:
    return _lanes(value), _lanewise(lambda _, vector: vector)


def _larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


@intrinsic
def maximum(_: Any, left: Any, right: Any) -> Any:
    """It is `right` where either is not a number."""
    return _lanes(left, right), _lanewise(_larger)


@intrinsic
def where_positive(_: Any, test: Any, if_so: Any, if_not: Any) -> Any:
    def build(builder: Any, test: Any, if_so: Any, if_not: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", test, _DOUBLES(None)), if_so, if_not)

    return _lanes(test, if_so, if_not), _lanewise(build)


@intrinsic
def equal_bits(_: Any, left: Any, right: Any) -> Any:
    """An integer with a bit set for each lane in which the two are equal, lowest lane first."""

    def build(builder: Any, left: Any, right: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("==", left, right), ir.IntType(WIDTH))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(left, right), _lanewise(build)


def _folding(combine: Code) -> Code:
    def build(builder: Any, values: Any) -> Any:
        while half := values.type.count // 2:
            places = ir.VectorType(ir.IntType(32), half)
            halves = (places(list(range(start, start + half))) for start in (0, half))
            values = combine(builder, *(builder.shuffle_vector(values, values, h) for h in halves))
        return builder.extract_element(values, ir.IntType(32)(0))

    return _lanewise(build)


@intrinsic
def total(_: Any, values: Any) -> Any:
    return types.float64(values), _folding(ir.IRBuilder.fadd)


@intrinsic
def highest(_: Any, values: Any) -> Any:
    return types.float64(values), _folding(_larger)


@intrinsic
def exp(_: Any, values: Any) -> Any:
    """For values within ±700: a whole power of two, times a series for what is left."""

    def build(builder: Any, values: Any) -> Any:
        def constant(value: float) -> Any:
            return _DOUBLES([value] * WIDTH)

        def multiply_add(*vectors: Any) -> Any:
            return _call(builder, f"llvm.fmuladd.v{WIDTH}f64", _DOUBLES, *vectors)

        rounder = constant(_ROUNDER + _EXPONENT_BIAS)
        rounded = multiply_add(values, constant(1 / math.log(2)), rounder)
        rest = multiply_add(builder.fsub(rounded, rounder), constant(-math.log(2)), values)
        series = constant(1 / math.factorial(_SERIES_TERMS - 1))
        for term in reversed(range(_SERIES_TERMS - 1)):
            series = multiply_add(series, rest, constant(1 / math.factorial(term)))
        power = builder.shl(
            builder.bitcast(rounded, _INTEGERS), _INTEGERS([_FRACTION_BITS] * WIDTH)
        )
        return builder.fmul(series, builder.bitcast(power, _DOUBLES))

    return _lanes(values), _lanewise(build)
