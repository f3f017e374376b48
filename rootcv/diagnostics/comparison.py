"""Ranking several results on the same events and folds."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError
from ..core.text import Table
from ..metrics import Metric
from ..metrics.p_values import LEVEL, p_clause, p_text
from ..metrics.paired import Difference, direction, measured_alike, metric_label
from ..metrics.tasks import MAIN_METRIC, definition_of
from ..tuning.result import TuneResult
from ..validation.result import CVResult
from .diagnostic import Diagnostic
from .pairing import paired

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
            f"{other} ({p_clause(self.p_values[best, other])})."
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
            rows.append([name, str(self.metrics[name]), *one.texts(), *map(p_text, p_values)])
        header = ["minus best", "95% interval", "p events", "p folds", "p-value"]
        return ["result", metric_label(self.metric), *header], rows


def compare(
    results: Mapping[str, CVResult | TuneResult], *, metric: str | None = None
) -> Comparison:
    """Rank results on the same events, and test which differences are real.

    Parameters
    ----------
    results
        Two or more results of `cross_validate` or `tune`, by name. They must have the same events,
        weights and folds; their variables may differ. Where one has categories, all are compared
        on the events that are in a category.
    metric
        A key of their `metrics`: by default the ROC integral, or the log loss of several classes,
        or the RMSE of a regression.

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
    named, notes = paired(_cross_validations(results))
    first = next(iter(named.values()))
    task = first.data.task
    metric = MAIN_METRIC[task.kind] if metric is None else metric
    definitions = {name: definition_of(metric, cv.threshold, task) for name, cv in named.items()}
    metrics = {name: cv.metrics[metric] for name, cv in named.items()}
    pooled = next((one.note for one in metrics.values() if one.uses_pooled), "")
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
    remarks = {
        f"The pooled values are compared. {pooled.rpartition(': ')[2].capitalize()}": pooled,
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
        notes=(*notes, *(note for note, applies in remarks.items() if applies)),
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
