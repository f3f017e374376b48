"""Figures of merit of counting events: S of signal, and B of background."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError

# Below this many effective background events, the best cut is a downward fluctuation.
MIN_BACKGROUND = 10.0


def asimov(signal: Array, background: Array, uncertainty: float = 0.0) -> Array:
    """√(2((S + B) ln(1 + S/B) − S)), or Cowan's profiled form with a relative uncertainty of B."""
    if not uncertainty:
        return np.sqrt(np.square(signal) / background * _deviance(signal / background))
    # His two logarithms cancel for a small signal or uncertainty. Here they are the deviances of
    # the count and of a control region, once the fit has taken some signal for background.
    absorbed = uncertainty**2 * background / (1 + uncertainty**2 * background)
    excess = signal / (background + absorbed * signal)
    count, control = _deviance((1 - absorbed) * excess), _deviance(-absorbed * excess)
    return np.sqrt(signal * excess * (1 - absorbed) * (count + absorbed * (control - count)))


def _deviance(x: Array) -> Array:
    """2((1 + x) ln(1 + x) − x) / x², which is 1 at 0."""
    small = np.abs(x) < 1e-5
    safe = np.where(small, 1, np.maximum(x, -1 + 1e-15))
    return np.where(small, 1 - x / 3, 2 * ((1 + safe) * np.log1p(safe) - safe) / safe**2)


def s_over_sqrt_s_plus_b(signal: Array, background: Array, uncertainty: float = 0.0) -> Array:
    return signal / np.sqrt(signal + background + np.square(uncertainty * background))


def s_over_sqrt_b(signal: Array, background: Array, uncertainty: float = 0.0) -> Array:
    return signal / np.sqrt(background + np.square(uncertainty * background))


FORMULAS = {"Asimov": asimov, "SOverSqrtSPlusB": s_over_sqrt_s_plus_b, "SOverSqrtB": s_over_sqrt_b}


@dataclass(frozen=True)
class Counting:
    """A figure of merit, and how S and B follow from the weights.

    It is one of `FORMULAS`, Punzi's for a discovery at `sigmas`, or a user's `function`. A given
    yield is what the weights of a whole class are to sum to, before the `window`.
    """

    name: str
    function: Callable[[Array, Array], Array] | None = None
    sigmas: float | None = None
    background_uncertainty: float = 0.0
    signal_yield: float | None = None
    background_yield: float | None = None
    window: str | None = None

    def scaled(self, factor: float) -> "Counting":
        """With the given yields times `factor`."""
        signal, background = self.signal_yield, self.background_yield
        return replace(
            self,
            signal_yield=signal and factor * signal,
            background_yield=background and factor * background,
        )

    def figure(self, signal: Array, background: Array, all_signal: float) -> Array:
        """For positive B. It is NaN where a user's function is not finite."""
        uncertainty = self.background_uncertainty
        if self.function is not None:
            return self._of_user(self.function, signal, background)
        if self.sigmas is not None:
            noise = np.sqrt(background + np.square(uncertainty * background))
            return signal / all_signal / (self.sigmas / 2 + noise)
        return FORMULAS[self.name](signal, background, uncertainty)

    def _of_user(
        self, function: Callable[[Array, Array], Array], signal: Array, background: Array
    ) -> Array:
        with np.errstate(all="ignore"):
            try:
                found = np.asarray(function(signal.copy(), background.copy()))
            except (TypeError, ValueError):  # written for two numbers, with `math` or an `if`
                found = np.array(list(map(function, signal, background)))
        if found.shape != signal.shape or found.dtype.kind not in "biuf":
            raise RootCVError(f"The figure of merit {self.name} must give one number for S and B.")
        return np.where(np.isfinite(found), found, np.nan)
