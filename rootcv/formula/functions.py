"""What each operator and function computes, in float64, with ROOT's guards and corner cases."""

import importlib
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.arrays import Array

EXACT_LIMIT = 2.0**53  # float64 holds every whole number below this


@dataclass(frozen=True)
class Function:
    """`guard` tells where ROOT puts a harmless number in place of the true result."""

    compute: Callable[..., Any]
    arity: int = 1
    guard: Callable[..., Array] | None = None
    optional: int = 0  # further arguments that may be given


def _zero_where(guard: Callable[..., Array], compute: Callable[..., Any], n: int = 1) -> Function:
    return Function(lambda *args: np.where(guard(*args), 0.0, compute(*args)), n, guard)


def _special(name: str) -> Callable[..., Array]:
    """A function of scipy.special, which is slow to import."""
    return lambda *args: getattr(importlib.import_module("scipy.special"), name)(*args)


def _rounded(a: Array, b: Array) -> Array:
    """Where an integer operation gets numbers whose last bits float64 has dropped."""
    return (np.abs(a) >= EXACT_LIMIT) | (np.abs(b) >= EXACT_LIMIT)


def _remainder(a: Array, b: Array) -> Array:
    b = np.trunc(b)
    return np.where(b == 0, 0.0, np.fmod(np.trunc(a), b) + 0.0)  # integers have no -0


def _bitwise(operation: Callable[[Array, Array], Array]) -> Function:
    def unsigned(x: Array) -> Array:
        return np.where(x < 0, x.astype(np.int64).astype(np.uint64), x.astype(np.uint64))

    def compute(a: Array, b: Array) -> Array:
        bits = operation(unsigned(a), unsigned(b))
        return np.where(np.isfinite(a + b), bits, np.nan)

    return Function(compute, 2, _rounded)


def _wrap(phi: Array, low: float) -> Array:
    """Into [low, low + 2π). An angle that is already there keeps every bit."""
    phi = np.where(np.abs(phi) < 2 * math.tau, phi, np.fmod(phi, math.tau))
    for _ in range(2):
        phi = np.where(phi >= low + math.tau, phi - math.tau, phi)
        phi = np.where(phi < low, phi + math.tau, phi)
    return phi


def _round(x: Array) -> Array:
    """Halves go away from zero, as in C."""
    whole = np.trunc(x)
    return np.where(np.abs(x - whole) >= 0.5, whole + np.sign(x), whole)


def _atan2(y: Array, x: Array) -> Array:
    return np.where((x == 0) & (y == 0), 0.0, np.arctan2(y, x))


def _gaus(x: Array, mean: Any = 0.0, sigma: Any = 1.0, normalise: Any = 0.0) -> Array:
    height = np.exp(-0.5 * ((x - mean) / sigma) ** 2)
    height = np.where(normalise != 0, height / (math.sqrt(math.tau) * sigma), height)
    return np.where(sigma == 0, 1e30, height)


def _breit_wigner(x: Array, mean: Any = 0.0, gamma: Any = 1.0) -> Array:
    return gamma / ((x - mean) ** 2 + gamma**2 / 4) / math.tau


def _prob(chi2: Array, ndf: Array) -> Array:
    ndf = np.trunc(ndf)
    return np.where((ndf <= 0) | (chi2 < 0), 0.0, _special("chdtrc")(ndf, chi2))


def _constant(value: float) -> Function:
    return Function(lambda: np.float64(value), 0)


OPERATORS = {
    "+": Function(np.add, 2),
    "-": Function(np.subtract, 2),
    "*": Function(np.multiply, 2),
    "/": _zero_where(lambda a, b: b == 0, np.divide, 2),
    "%": Function(_remainder, 2, lambda a, b: (np.abs(b) < 1) | _rounded(a, b)),
    "^": Function(np.power, 2),
    "<": Function(np.less, 2),
    "<=": Function(np.less_equal, 2),
    ">": Function(np.greater, 2),
    ">=": Function(np.greater_equal, 2),
    "==": Function(np.equal, 2),
    "!=": Function(np.not_equal, 2),
    "&": _bitwise(np.bitwise_and),
    "|": _bitwise(np.bitwise_or),
    "<<": _bitwise(lambda a, b: a << (b & np.uint64(63))),
    ">>": _bitwise(lambda a, b: a >> (b & np.uint64(63))),
    "!": Function(lambda x: x == 0),
    "negative": Function(np.negative),
}

# The same with and without TMath::, which spells them as here; the plain name is in lower case.
_SHARED = {
    "Abs": Function(np.abs),
    "Sq": Function(np.square),
    "Sin": Function(np.sin),
    "Cos": Function(np.cos),
    "Tan": Function(np.tan),
    "ATan": Function(np.arctan),
    "ATan2": Function(_atan2, 2),
    "SinH": Function(np.sinh),
    "CosH": Function(np.cosh),
    "TanH": Function(np.tanh),
    "ASinH": Function(np.arcsinh),
    "Log2": Function(np.log2),
    "Floor": Function(np.floor),
    "Ceil": Function(np.ceil),
    "Hypot": Function(np.hypot, 2),
    "Erf": Function(_special("erf")),
    "Erfc": Function(_special("erfc")),
    "IsNaN": Function(np.isnan),
}

_PLAIN = {
    "fabs": Function(np.abs),
    "fmin": Function(np.fmin, 2),
    "fmax": Function(np.fmax, 2),
    "copysign": Function(np.copysign, 2),
    "log1p": Function(np.log1p),
    "expm1": Function(np.expm1),
    "exp2": Function(np.exp2),
    "rint": Function(np.rint),
    "isfinite": Function(np.isfinite),
    "std::abs": Function(np.abs),
    "std::pow": Function(np.power, 2),
    "std::atan2": Function(np.arctan2, 2),
    "std::hypot": Function(np.hypot, 2),
    "std::isfinite": Function(np.isfinite),
    "sqrt": Function(lambda x: np.sqrt(np.abs(x)), guard=lambda x: x < 0),
    "cbrt": Function(np.cbrt),
    "pow": Function(np.power, 2),
    "exp": Function(
        lambda x: np.where(x < -700, 0.0, np.exp(np.minimum(x, 700))), guard=lambda x: x > 700
    ),
    "log": _zero_where(lambda x: ~(x > 0), np.log),
    "log10": _zero_where(lambda x: ~(x > 0), np.log10),
    "asin": _zero_where(lambda x: np.abs(x) > 1, np.arcsin),
    "acos": _zero_where(lambda x: np.abs(x) > 1, np.arccos),
    "acosh": _zero_where(lambda x: x < 1, np.arccosh),
    "atanh": _zero_where(lambda x: np.abs(x) > 1, np.arctanh),
    "fmod": Function(np.fmod, 2),
    # Which argument survives a NaN differs between these and TMath's.
    "min": Function(lambda a, b: np.where(b < a, b, a), 2),
    "max": Function(lambda a, b: np.where(a < b, b, a), 2),
    "sign": Function(lambda x: np.where(x < 0, -1.0, 1.0)),
    "int": Function(lambda x: np.trunc(x) + 0.0),
    "trunc": Function(np.trunc),
    "round": Function(_round),
    "double": Function(np.positive),
    "float": Function(np.positive),
    "isinf": Function(np.isinf),
    "TVector2::Phi_mpi_pi": Function(lambda phi: _wrap(phi, -math.pi)),
    "TVector2::Phi_0_2pi": Function(lambda phi: _wrap(phi, 0.0)),
}

_TMATH = {
    "Sqrt": Function(np.sqrt),
    "Power": Function(np.power, 2),
    "Exp": Function(np.exp),
    "Log": Function(np.log),
    "Log10": Function(np.log10),
    "ASin": Function(np.arcsin),
    "ACos": Function(np.arccos),
    "ACosH": Function(np.arccosh),
    "ATanH": Function(np.arctanh),
    "Min": Function(lambda a, b: np.where(a <= b, a, b), 2),
    "Max": Function(lambda a, b: np.where(a >= b, a, b), 2),
    "Range": Function(lambda low, high, x: np.where(x < low, low, np.where(x > high, high, x)), 3),
    "Sign": Function(np.copysign, 2),
    "Nint": Function(lambda x: np.rint(x) + 0.0),
    "FloorNint": Function(lambda x: np.floor(x) + 0.0),
    "CeilNint": Function(lambda x: np.ceil(x) + 0.0),
    "Even": Function(lambda x: np.trunc(x) % 2 == 0),
    "Odd": Function(lambda x: np.trunc(x) % 2 == 1),
    "Finite": Function(np.isfinite),
    "Gamma": Function(lambda x: np.where((x < 0) & (x % 1 == 0), np.inf, _special("gamma")(x))),
    "LnGamma": Function(_special("gammaln")),
    "Freq": Function(_special("ndtr")),
    "Prob": Function(_prob, 2),
    "Gaus": Function(_gaus, optional=3),
    "BreitWigner": Function(_breit_wigner, optional=2),
    "Pi": _constant(math.pi),
    "TwoPi": _constant(math.tau),
    "PiOver2": _constant(math.pi / 2),
    "PiOver4": _constant(math.pi / 4),
    "InvPi": _constant(1 / math.pi),
    "DegToRad": _constant(math.pi / 180),
    "RadToDeg": _constant(180 / math.pi),
    "E": _constant(math.e),
    "Sqrt2": _constant(math.sqrt(2)),
    "Ln10": _constant(math.log(10)),
    "C": _constant(2.99792458e8),
}

FUNCTIONS = (
    {name.lower(): function for name, function in _SHARED.items()}
    | _PLAIN
    | {f"TMath::{name}": function for name, function in (_SHARED | _TMATH).items()}
)
CALLABLE = OPERATORS | FUNCTIONS
