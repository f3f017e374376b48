"""Ranking several results on the same events and folds."""

from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import sha256
from itertools import combinations

import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError
from ..core.text import Table
from ..data.dataset import Dataset
from ..metrics import Metric
from ..metrics.p_values import LEVEL, p_clause, p_text
from ..metrics.paired import Difference, definition_of, direction, measured_alike, metric_label
from ..tuning.result import TuneResult
from ..validation.result import CVResult
from .diagnostic import Diagnostic

Pair = tuple[str, str]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Comparison(Diagnostic):
    """Results in order of merit, with the paired difference of every two.

    Attributes
    ----------
    metrics
        Each result's `Metric` by name, best first.
    differences
        `differences[a, b]` is a minus b, for any two names.
    p_values
        `p_values[a, b]` is that difference's p-value, raised for the number of pairs (Holm).
    metric, notes
        The key of the metric, and remarks to print below the verdict.

    Examples
    --------
    >>> import rootcv
    >>> data = rootcv.toy.toy_dataset(300)
    >>> stump = rootcv.cross_validate(rootcv.BDT(1, max_depth=1), data)
    >>> forest = rootcv.cross_validate(rootcv.BDT(20), data)
    >>> rootcv.compare({"stump": stump, "forest": forest}).differences["forest", "stump"].value > 0
    True
    """

    metric: str
    metrics: dict[str, Metric]
    differences: dict[Pair, Difference]
    p_values: dict[Pair, float]

    @property
    def ranking(self) -> list[str]:
        """The names, best first."""
        return list(self.metrics)

    @property
    def best(self) -> str:
        """The name of the best result."""
        return self.ranking[0]

    def differ(self, a: str, b: str) -> bool:
        """Whether these two are told apart at the 5% level.

        Parameters
        ----------
        a, b
            Their names.

        Returns
        -------
        bool

        Examples
        --------
        >>> import rootcv
        >>> cv = rootcv.cross_validate(rootcv.BDT(20), rootcv.toy.toy_dataset(300))
        >>> rootcv.compare({"one": cv, "same": cv}).differ("one", "same")
        False
        """
        return self.p_values[a, b] < LEVEL

    @property
    def flagged(self) -> bool:
        """Whether some two results differ."""
        return min(self.p_values.values()) < LEVEL

    @property
    def title(self) -> str:
        """What was examined."""
        return f"Comparison by {metric_label(self.metric)}"

    @property
    def verdict(self) -> str:
        """The answer, in words."""
        best, *others = self.ranking
        sentences = [
            f"{best} {'is better than' if self.differ(best, other) else 'cannot be told from'} "
            f"{other}: {self.differences[best, other]}, {p_clause(self.p_values[best, other])}."
            for other in others
        ]
        sentences += [
            f"{a} is better than {b}." for a, b in combinations(others, 2) if self.differ(a, b)
        ]
        return " ".join(sentences)

    def table(self) -> Table:
        rows = [[self.best, str(self.metrics[self.best]), "", "", "", "", ""]]
        for name in self.ranking[1:]:
            one = self.differences[name, self.best]
            p_values = one.event_p_value, one.fold_p_value, self.p_values[name, self.best]
            interval = "{:+.4f} to {:+.4f}".format(*one.interval)
            rows.append(
                [
                    name,
                    str(self.metrics[name]),
                    f"{one.value:+.4f}",
                    interval,
                    *map(p_text, p_values),
                ]
            )
        header = ["minus best", "95% interval", "p events", "p folds", "p-value"]
        return ["result", metric_label(self.metric), *header], rows


def compare(
    results: Mapping[str, CVResult | TuneResult], *, metric: str = "roc_integral"
) -> Comparison:
    """Rank results on the same events, and test which differences are real.

    Parameters
    ----------
    results
        Two or more results of `cross_validate` or `tune`, by name. They must have the same events,
        weights and folds; their variables may differ.
    metric
        A key of their `metrics`.

    Returns
    -------
    Comparison
        It prints as a table with a verdict.

    Examples
    --------
    >>> import rootcv
    >>> data = rootcv.toy.toy_dataset(300)
    >>> stump = rootcv.cross_validate(rootcv.BDT(1, max_depth=1), data)
    >>> forest = rootcv.cross_validate(rootcv.BDT(20), data)
    >>> rootcv.compare({"stump": stump, "forest": forest}).best
    'forest'
    """
    named = _cross_validations(results)
    definitions = {name: definition_of(metric, cv.threshold) for name, cv in named.items()}
    (first_name, first), *others = named.items()
    for name, other in others:
        if fault := _mismatch(first, other):
            raise RootCVError(f"Cannot compare {first_name!r} with {name!r}: {fault}")

    metrics = {name: cv.metrics[metric] for name, cv in named.items()}
    pooled = any(one.uses_pooled for one in metrics.values())
    sides = [(metrics[name], definitions[name], cv.scores) for name, cv in named.items()]
    measured = dict(zip(named, measured_alike(first.data, first.fold, sides), strict=True))
    ranking = sorted(named, key=lambda name: -direction(metric) * measured[name].value)
    differences = {
        (a, b): measured[a].minus(measured[b], first.data.groups)
        for a in ranking
        for b in ranking
        if a != b
    }
    pairs = list(combinations(ranking, 2))
    adjusted = _holm(np.array([differences[pair].p_value for pair in pairs]))
    notes = {
        "The folds are too small for this metric, so its pooled values are compared.": pooled,
        f"The last column allows for {len(pairs)} pairs; the intervals do not.": len(pairs) > 1,
        "So few folds can show only a large difference: use five or more.": first.folds.k < 5,
    }
    return Comparison(
        metric=metric,
        metrics={name: metrics[name] for name in ranking},
        differences=differences,
        p_values={
            pair: p_value
            for (a, b), p_value in zip(pairs, adjusted.tolist(), strict=True)
            for pair in ((a, b), (b, a))
        },
        notes=tuple(note for note, applies in notes.items() if applies),
    )


def _holm(p_values: Array) -> Array:
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def _cross_validations(results: object) -> dict[str, CVResult]:
    if not isinstance(results, Mapping) or len(results) < 2:
        raise RootCVError('Give two or more results by name: compare({"BDT": a, "SVM": b}).')
    named = {}
    for name, result in results.items():
        if not isinstance(result, CVResult | TuneResult):
            raise RootCVError(
                f"{name!r} must be a result of cross_validate or tune, not "
                f"{type(result).__name__}. rootcv.read opens one from a file."
            )
        if str(name) in named:
            raise RootCVError(f"Two results are named {str(name)!r}.")
        named[str(name)] = result.cv if isinstance(result, TuneResult) else result
    return named


def _mismatch(a: CVResult, b: CVResult) -> str:
    """Why these two cannot be paired; empty if they can."""
    if len(a.data) != len(b.data):
        return f"they have different events ({len(a.data)} and {len(b.data)})."
    if not (np.array_equal(a.data.y, b.data.y) and _same_events(a.data, b.data)):
        return "they have different events, or the same in another order."
    if not np.allclose(a.data.weight, b.data.weight, rtol=1e-9, atol=0):
        return "their events have different weights."
    if not np.array_equal(a.fold, b.fold):
        return f"they have different folds ({a.folds} and {b.folds}). Give both the same folds=."
    return ""


def _same_events(a: Dataset, b: Dataset) -> bool:
    """Judged by the ids, then by a column in common, then by where the rows came from."""
    if not (a.event_id is None or b.event_id is None or np.array_equal(a.event_id, b.event_id)):
        return False
    if _columns(a) & _columns(b):
        return True
    if a.sources and b.sources:
        return np.array_equal(a.entry, b.entry) and np.array_equal(_trees(a), _trees(b))
    # Arrays leave no other trace: only variables of one name with other values speak against.
    return not set(a.variables) & set(b.variables)


def _columns(data: Dataset) -> set[bytes]:
    """The contents of each column that varies, missing values aside."""
    columns = (np.nan_to_num(np.ascontiguousarray(column)) for column in data.X.T)
    return {sha256(column.data).digest() for column in columns if column.min() < column.max()}


def _trees(data: Dataset) -> Array:
    """A number for each row's file and tree, whatever path it was opened by."""
    return np.array([hash((source.uuid, source.tree)) for source in data.sources])[data.file]
