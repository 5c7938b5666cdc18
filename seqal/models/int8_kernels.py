"""What lies between two int8 products, each in one pass over a row, compiled by numba.

A row of bytes stands for `low + step * byte`, with its own `low` and `step`, so that no row's
result depends on the others.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from seqal.models.kernels import Floats

_compile = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")

# The normal distribution function is 1/2 + x P(x²) to within 1e-4, out to where it is all but flat.
_GELU_REACH = np.float32(4)
_GELU_TERMS = tuple(
    np.array(
        [
            -1.12594187e-09,
            9.36142598e-08,
            -3.39928590e-06,
            7.16107404e-05,
            -9.84159411e-04,
            9.42369958e-03,
            -6.57474633e-02,
            3.98593263e-01,
        ],
        np.float32,
    )
)
_POWER_TERMS = tuple(np.array([0.0780245, 0.2260672, 0.6958335, 0.9999252], np.float32))

# float32 or bfloat16 numbers seen as integers, since numba has no bfloat16.
type Bits = NDArray[np.signedinteger]


class Rows(NamedTuple):
    bytes: NDArray[np.uint8]
    low: Floats
    step: Floats


class Product(NamedTuple):
    """Rows of bytes times the weights, and what turns that into a linear layer's output."""

    raw: Floats
    low: Floats
    step: Floats
    weight_sums: Floats
    bias: Floats


@_compile
def quantize(values: Floats, centre: Floats, gain: Floats) -> Rows:
    rows: Rows = _empty_rows(values)
    for row in range(len(values)):
        _quantize(values, row, centre, gain, rows)
    return rows


@_compile
def split_heads(product: Product, first: int, heads: Bits) -> None:
    """Fill (3, sequences, heads, length, width) from the rows that begin at `first`."""
    _, sequences, count, length, width = heads.shape
    for sequence in range(sequences):
        for position in range(length):
            row = first + sequence * length + position
            _restore(product, row)
            for part in range(3 * count):
                source = product.raw[row, part * width : (part + 1) * width]
                target = heads[part // count, sequence, part % count, position]
                for column in range(width):
                    target[column] = _to_bits(source[column], heads)


@_compile
def softmax(scores: Bits, scale: float) -> None:
    """Of each row times `scale`, in place."""
    values, to_powers = np.empty(scores.shape[1], np.float32), np.float32(scale / np.log(2))
    for row in range(len(scores)):
        peak, total = np.int32(-(2**31)), np.float32(0)
        for column in range(len(values)):
            values[column] = _from_bits(scores[row, column], scores) * to_powers
            peak = max(peak, np.int32(values[column]))
        for column in range(len(values)):
            values[column] = _two_to_the(values[column] - np.float32(peak))
            total += values[column]
        for column in range(len(values)):
            scores[row, column] = _to_bits(values[column] / total, scores)


@_compile
def activate(product: Product, centre: Floats, gain: Floats) -> Rows:
    """GELU."""
    values = product.raw
    rows: Rows = _empty_rows(values)
    for row in range(len(values)):
        _restore(product, row)
        for column in range(values.shape[1]):
            value = values[row, column]
            bounded = min(max(value, -_GELU_REACH), _GELU_REACH)
            polynomial = np.float32(0)
            for term in _GELU_TERMS:
                polynomial = polynomial * (bounded * bounded) + term
            values[row, column] = max(value, -_GELU_REACH) * (
                np.float32(0.5) + bounded * polynomial
            )
        _quantize(values, row, centre, gain, rows)
    return rows


@_compile
def add_and_normalize(
    product: Product, residual: Floats, weight: Floats, bias: Floats, epsilon: float
) -> Floats:
    values, width = product.raw, product.raw.shape[1]
    for row in range(len(values)):
        _restore(product, row)
        total = squares = np.float32(0)
        for column in range(width):
            values[row, column] += residual[row, column]
            total += values[row, column]
        mean = np.float32(total / width)
        for column in range(width):
            squares += (values[row, column] - mean) * (values[row, column] - mean)
        scale = np.float32(1 / np.sqrt(squares / width + epsilon))
        for column in range(width):
            values[row, column] = (values[row, column] - mean) * scale * weight[column] + bias[
                column
            ]
    return values


@_compile
def _from_bits(bits: int, like: Bits) -> Any:
    return np.uint32(np.uint32(bits) << (32 - 8 * like.itemsize)).view(np.float32)


@_compile
def _to_bits(value: float, like: Bits) -> Any:
    dropped = 32 - 8 * like.itemsize
    return np.uint32(np.float32(value).view(np.uint32) + (1 << dropped >> 1)) >> dropped


@_compile
def _two_to_the(power: np.float32) -> Any:
    """To within 1e-4. Unlike the library's exponential, it vectorises."""
    power = max(power, np.float32(-60))
    whole = np.floor(power)
    polynomial = np.float32(0)
    for term in _POWER_TERMS:
        polynomial = polynomial * (power - whole) + term
    return polynomial * np.int32((np.int32(whole) + 127) << 23).view(np.float32)


@njit(inline="always")
def _empty_rows(like: Floats) -> Rows:
    count = len(like)
    return Rows(
        np.empty(like.shape, np.uint8), np.empty(count, np.float32), np.empty(count, np.float32)
    )


@njit(inline="always")
def _restore(product: Product, row: int) -> None:
    raw, lows, steps, weight_sums, bias = product
    low, step = lows[row], steps[row]
    for column in range(raw.shape[1]):
        raw[row, column] = raw[row, column] * step + low * weight_sums[column] + bias[column]


@njit(inline="always")
def _quantize(values: Floats, row: int, centre: Floats, gain: Floats, rows: Rows) -> None:
    codes, lows, steps = rows
    # The extremes are found among integers, whose minimum vectorises where that of floats does not.
    least = most = np.int32(0)
    for column in range(values.shape[1]):
        fixed = np.int32((values[row, column] - centre[column]) * gain[column] * np.float32(1024))
        least, most = min(least, fixed), max(most, fixed)
    low, step = np.float32((least - 1) / 1024), np.float32((most - least + 2) / 1024 / 255)
    lows[row], steps[row] = low, step
    inverse = np.float32(1) / step
    for column in range(values.shape[1]):
        value = (values[row, column] - centre[column]) * gain[column]
        codes[row, column] = np.int32((value - low) * inverse + np.float32(0.5))
