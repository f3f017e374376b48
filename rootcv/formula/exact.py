"""Event ids: the same formulas, in arithmetic that never rounds an integer."""

import math
import operator
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError
from .evaluation import Evaluator, Value
from .functions import EXACT_LIMIT
from .loops import Loop
from .terms import Term

_MAX_BITS = 512  # far more than any id needs on the way, and few enough to stay quick
_SYNONYMS = {
    **dict.fromkeys(["fabs", "std::abs", "TMath::Abs"], "abs"),
    **dict.fromkeys(["TMath::Floor", "TMath::FloorNint"], "floor"),
    **dict.fromkeys(["pow", "std::pow", "TMath::Power"], "^"),
    "trunc": "int",
    "TMath::Min": "min",
    "TMath::Max": "max",
}
_ON_WHOLE_NUMBERS = ("int", "%", "&", "|", "<<", ">>")

# These cannot overflow.
_BOUNDED: dict[str, Callable[..., Any]] = {
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": np.not_equal,
    "!": lambda x: x == 0,
    "&": np.bitwise_and,
    "|": np.bitwise_or,
    "min": np.minimum,
    "max": np.maximum,
    "abs": np.abs,
    "negative": np.negative,
    "int": np.positive,
    "floor": lambda x: x // 1,
}
_GROWING = {"+": operator.add, "-": operator.sub, "*": operator.mul}


class ExactEvaluator(Evaluator):
    """Integers are int64 while they fit, and else Python's integers and fractions.

    Real branches and functions such as `sqrt` stay in float64, where large integers are refused.
    """

    def literal(self, number: Decimal) -> Any:
        if not number.is_finite():
            raise RootCVError(f"it holds the number {number}")
        return _narrow(np.array(Fraction(number), object))

    def stored(self, numbers: Any) -> Any:
        numbers = np.asarray(numbers)
        if numbers.dtype.kind != "f":
            return numbers.astype(np.int64 if _largest(numbers) < 2**63 else object, copy=False)
        if (np.abs(numbers) >= 2.0 ** (np.finfo(numbers.dtype).nmant + 1)).any():
            raise RootCVError(f"a {numbers.dtype.name} branch is too large not to be rounded")
        return numbers.astype(np.float64)

    def real(self, numbers: Any) -> Array:
        numbers = np.asarray(numbers)
        if numbers.dtype.kind != "f" and _largest(numbers) >= EXACT_LIMIT:
            raise RootCVError("it takes an integer beyond 2**53 through real numbers")
        return numbers.astype(np.float64)

    def pick(self, mask: Any, chosen: Any, other: Any) -> Any:
        if _is_real(chosen) or _is_real(other):
            chosen, other = self.real(chosen), self.real(other)
        return np.where(mask, chosen, other)

    def call(self, term: Term, loop: Loop) -> Value:
        op = _SYNONYMS.get(term.op, term.op)
        if op in (*_ON_WHOLE_NUMBERS, "floor"):
            # int(a / b) needs no fractions, which are a hundred times slower.
            quotient = "floor /" if op == "floor" else "int /"
            args = (
                replace(a, op=quotient) if a.op == "/" and len(a.args) == 2 else a
                for a in term.args
            )
            term = replace(term, args=tuple(args))
        return super().call(term, loop)

    def apply(self, op: str, *args: Any) -> tuple[Any, Any]:
        name = _SYNONYMS.get(op, op)
        numbers = [x.astype(np.int64) if x.dtype == bool else x for x in map(np.asarray, args)]
        if name in _ON_WHOLE_NUMBERS:
            numbers = [_truncate(x) for x in numbers]
        elif name == "floor" and _is_real(numbers[0]):
            numbers = [_truncate(np.floor(numbers[0]))]
        if not any(map(_is_real, numbers)):
            # Numbers that stand alone would leave numpy as Python's, with no dtype.
            arrays = [np.atleast_1d(x) for x in numbers]
            if any(x.dtype == object for x in arrays):
                arrays = [x.astype(object) for x in arrays]
            if found := _exactly(name, *arrays):
                shape = np.broadcast_shapes(*(x.shape for x in numbers))
                data, guarded = found
                if guarded is not None:
                    guarded = np.broadcast_to(guarded, data.shape).reshape(shape)
                return _narrow(data).reshape(shape), guarded
        return super().apply("/" if name.endswith(" /") else op, *numbers)


def _exactly(op: str, *args: Array) -> tuple[Array, Array | None] | None:
    """The result and where it was guarded, or None if the operation is not an exact one."""
    if op in _BOUNDED:
        return _BOUNDED[op](*args), None
    if len(args) != 2:
        return None
    a, b = args
    if op in _GROWING:
        bound = _largest(a) * _largest(b) if op == "*" else _largest(a) + _largest(b)
        return _GROWING[op](_holding(bound, a), b), None
    if op in ("/", "int /", "floor /", "%"):
        zero = b == 0
        return np.where(zero, 0, _divide(op, a, np.where(zero, 1, b))), zero
    if op in ("<<", ">>", "^") and _narrow(b).dtype != object and (b >= 0).all():
        if op == ">>":
            return a >> np.minimum(b, _MAX_BITS), None
        bits, n = math.ceil(_largest(a)).bit_length(), int(_largest(b))
        a = _holding(2 ** min(bits + n if op == "<<" else bits * n, _MAX_BITS), a)
        return (a << b.astype(a.dtype) if op == "<<" else a ** b.astype(a.dtype)), None
    return None


def _divide(op: str, a: Array, b: Array) -> Array:
    floor, rest = a // b, a % b
    if op == "floor /" or (op == "/" and not rest.any()):
        return floor
    if op == "/":
        return np.frompyfunc(Fraction, 2, 1)(a.astype(object), b.astype(object))
    towards_zero = np.where((floor < 0) & (rest != 0), floor + 1, floor)
    return towards_zero if op == "int /" else a - towards_zero * b


def _holding(bound: Any, numbers: Array) -> Array:
    """`numbers` in a type that can hold results up to `bound`."""
    if bound >= 2**_MAX_BITS:
        raise RootCVError("it grows far beyond 64 bits")
    return numbers if bound < 2**63 else numbers.astype(object)


def _truncate(numbers: Array) -> Array:
    if numbers.dtype == object:
        return _narrow(np.asarray(np.frompyfunc(int, 1, 1)(numbers), object))
    if _is_real(numbers) and not (np.abs(numbers) < EXACT_LIMIT).all():
        raise RootCVError("it takes a real number that is NaN or beyond 2**53 for an integer")
    return numbers.astype(np.int64, copy=False)


def _narrow(numbers: Array) -> Array:
    """As int64 if they are whole and fit, and else with whole fractions as integers."""
    if numbers.dtype != object or any(x.denominator != 1 for x in numbers.flat):
        return numbers
    whole = np.asarray(np.frompyfunc(int, 1, 1)(numbers), object)
    return whole.astype(np.int64) if _largest(whole) < 2**63 else whole


def _largest(numbers: Array) -> Any:
    """The greatest magnitude, as a Python number."""
    ends = np.array([numbers.min(initial=0), numbers.max(initial=0)], numbers.dtype).tolist()
    return max(map(abs, ends))


def _is_real(numbers: Any) -> bool:
    return np.asarray(numbers).dtype.kind == "f"
