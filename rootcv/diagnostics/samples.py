"""How well each sample is told from the other class, and how much of it passes a cut."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from ..core.errors import real_number
from ..core.text import Table
from ..metrics.counting import Rows
from ..metrics.tasks import estimate
from ..validation.result import CVResult
from .diagnostic import Diagnostic
from .expectation import count_text


@dataclass(frozen=True)
class SampleResult:
    """One sample. Errors are those of the simulated sample's size.

    Attributes
    ----------
    is_signal, events, total_yield
        Its class, its rows and the sum of their weights.
    roc_integral, roc_error
        Against the whole of the other class. NaN unless `total_yield` is positive.
    efficiency, efficiency_error
        The share of `total_yield` that passes the cut. NaN unless that is positive.
    passing_yield, yield_error
        The sum of the weights that pass.

    Examples
    --------
    >>> import rootcv
    >>> cv = rootcv.cross_validate(rootcv.BDT(20), rootcv.toy.toy_dataset(300))
    >>> cv.by_sample()["signal"].total_yield
    300.0
    """

    is_signal: bool
    events: int
    total_yield: float
    roc_integral: float
    roc_error: float
    efficiency: float
    efficiency_error: float
    passing_yield: float
    yield_error: float


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class BySample(Diagnostic, Mapping[str, SampleResult]):
    """Each sample's ROC integral, and its efficiency and yield at `score >= cut`.

    Attributes
    ----------
    samples
        A `SampleResult` by name, which can also be looked up on this object.
    cut
        The cut on the score.
    name, notes
        The name of the score, and remarks to print below the verdict.

    Examples
    --------
    >>> import rootcv
    >>> cv = rootcv.cross_validate(rootcv.BDT(20), rootcv.toy.toy_dataset(300))
    >>> found = cv.by_sample(cut=0.2)
    >>> found["signal"].efficiency > found["background"].efficiency
    True
    """

    name: str
    cut: float
    samples: dict[str, SampleResult]

    def __getitem__(self, name: str) -> SampleResult:
        return self.samples[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.samples)

    def __len__(self) -> int:
        return len(self.samples)

    @property
    def title(self) -> str:
        """What was examined."""
        return f"Samples at {self.name} >= {self.cut}"

    @property
    def verdict(self) -> str:
        """The answer, in words."""
        backgrounds = {name: one for name, one in self.items() if not one.is_signal}
        total = sum(one.passing_yield for one in backgrounds.values())
        if not total > 0:
            return "No positive background passes this cut."
        if len(backgrounds) == 1:
            signal = sum(one.passing_yield for one in self.values() if one.is_signal)
            return f"{count_text(signal)} signal and {count_text(total)} background events pass."
        main = max(backgrounds, key=lambda name: self[name].passing_yield)
        verdict = (
            f"The main background after the cut is {main}, with "
            f"{self[main].passing_yield / total:.0%} of it."
        )
        measured = [name for name, one in backgrounds.items() if one.total_yield > 0]
        hardest = min(measured, key=lambda name: self[name].roc_integral)
        which = "It is also the hardest" if hardest == main else f"{hardest} is the hardest"
        return f"{verdict} {which} to tell from the signal."

    def table(self) -> Table:
        rows = [
            [
                name,
                "signal" if one.is_signal else "background",
                _with_error(one.roc_integral, one.roc_error),
                _with_error(one.efficiency, one.efficiency_error),
                count_text(one.total_yield),
                f"{count_text(one.passing_yield)} ± {count_text(float(f'{one.yield_error:.2g}'))}",
            ]
            for name, one in self.items()
        ]
        return ["sample", "class", "ROC integral", "efficiency", "yield before", "after"], rows


def _with_error(value: float, error: float) -> str:
    if math.isnan(value):
        return "undefined"
    return f"{value:.2e} ± {error:.1e}" if 0 < value < 1e-3 else f"{value:.4f} ± {error:.4f}"


def by_sample(result: CVResult, cut: float | None) -> BySample:
    data, scores = result.data, result.scores
    data.task.require("binary", "by_sample")
    cut = result.threshold if cut is None else real_number("cut", cut)
    cell, count = data.sample.astype(np.intp), len(data.samples)
    passed, weights = scores >= cut, Rows(data.weight, data.groups)
    efficiency = weights.efficiency(passed, cell, count)
    passing, covariance = weights[passed].binned(cell[passed], count)

    samples, notes = {}, []
    for i in np.flatnonzero(np.bincount(cell)):
        own, name = cell == i, data.samples[i].name
        label, total = data.y[own.argmax()], float(data.weight[own].sum())
        roc = math.nan, math.nan
        if total > 1e-9 * np.abs(data.weight[own]).sum():
            rows = np.flatnonzero(own | (data.y != label))
            part = weights[rows]
            roc = estimate(
                data.task, "roc_integral", data.y[rows], scores[rows], part.weight, part.groups
            )
        else:
            notes.append(f"The weights of {name} do not sum above 0, so it has no shape.")
        if covariance[i, i] == 0:
            notes.append(
                f"No simulated event of {name} passes, so its errors say nothing: one event "
                f"would add about {np.abs(data.weight[own]).mean():.2g}."
            )
        samples[name] = SampleResult(
            bool(label),
            int(own.sum()),
            total,
            *roc,
            float(efficiency.values[i]),
            float(efficiency.errors[i]),
            float(passing[i]),
            math.sqrt(covariance[i, i]),
        )
    return BySample(name=result.name, cut=cut, samples=samples, notes=tuple(notes))
