"""Weights that make one sample look like another, from the out-of-fold odds of a classifier."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ..classifiers import adapter
from ..core.arrays import Array
from ..core.atomic import PathLike
from ..core.errors import RootCVError, real_number
from ..core.names import distinct_names
from ..core.text import Table
from ..data.columns import as_matrix, column_names, real_numbers
from ..data.dataset import Dataset
from ..data.folds import Folds
from ..loading.load import load
from ..metrics.counting import Rows
from ..metrics.p_values import LEVEL, p_text
from ..model.model import Model
from ..model.score_map import ScoreMap
from ..model.scorer import Part
from ..validation.loop import cross_validate
from .diagnostic import Diagnostic
from .kolmogorov import ks_test
from .matching import MatchingBDT

_LOWEST_ODDS, _HIGHEST_CAP, _KNOTS = 1e-3, 1e3, 200


class Closure(NamedTuple):
    """One variable's KS distance from the target before and after, and the p-value after."""

    before: float
    after: float
    p_value: float


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Reweighting(Diagnostic):
    """New weights for the original sample, and how well it then matches the target.

    Attributes
    ----------
    weights
        For each selected event of the original, in order: its own weight times its factor.
    factors
        Those factors, each from a classifier that did not train on the event.
    closure
        By variable and spectator: the KS distance `before` and `after`, and the `p_value` after.
    effective_events
        Of the original, before and after.
    data
        Both samples, with their own weights: `data.y` is 1 for the target and 0 for the original.
    model
        Its score is the factor. `model.write` saves it, and `model.to_cpp` exports it.
    notes
        Remarks to print below the verdict.

    Examples
    --------
    >>> import rootcv
    >>> path = rootcv.toy.write_toy("toy.root", 1000)
    >>> found = rootcv.reweight("toy.root:bkg_tree", "toy.root:sig_tree", ["m_bb"], folds=2)
    >>> found.closure["m_bb"].after < found.closure["m_bb"].before
    True
    """

    weights: Array
    factors: Array
    closure: dict[str, Closure]
    effective_events: tuple[float, float]
    data: Dataset
    model: Model

    @property
    def still_different(self) -> list[str]:
        """The columns that still differ from the target, allowing for how many were tested."""
        return [n for n, one in self.closure.items() if one.p_value < LEVEL / len(self.closure)]

    @property
    def flagged(self) -> bool:
        """Whether some column still differs from the target."""
        return bool(self.still_different)

    @property
    def title(self) -> str:
        """What was examined."""
        return f"Reweighting of {len(self.weights)} events to the target"

    @property
    def verdict(self) -> str:
        """The answer, in words."""
        differing = ", ".join(self.still_different)
        match = (
            f"still differs from the target in {differing}"
            if differing
            else "matches the target in every column"
        )
        before, after = self.effective_events
        return (
            f"The reweighted sample {match}. It keeps its yield of {self.weights.sum():.6g}, "
            f"and its effective events go from {before:.0f} to {after:.0f}."
        )

    def table(self) -> Table:
        rows = [
            [name, f"{one.before:.4f}", f"{one.after:.4f}", p_text(one.p_value)]
            for name, one in self.closure.items()
        ]
        return ["column", "KS distance before", "after", "p-value after"], rows

    def apply(
        self, source: Any, output: PathLike, *, branch: str = "reweight", **options: Any
    ) -> Any:
        """Write each entry's factor into a friend tree. Multiply the entry's own weight by it.

        Parameters
        ----------
        source, output, branch, **options
            As for `Model.apply`. The original's events get their `factors`. Without event ids,
            any other sample needs `assume_new=True`.

        Returns
        -------
        Applied
            The files written, and what became of each tree's entries.

        Examples
        --------
        >>> import rootcv
        >>> path = rootcv.toy.write_toy("toy.root", 1000)
        >>> found = rootcv.reweight("toy.root:bkg_tree", "toy.root:sig_tree", ["m_bb"], folds=2)
        >>> found.apply("toy.root:bkg_tree", "weights.root").trees[0].scored
        1000
        """
        return self.model.apply(source, output, branch=branch, **options)


def reweight(
    original: Any,
    target: Any,
    variables: Iterable[str],
    folds: int | Folds = 5,
    *,
    original_weight: Any = None,
    target_weight: Any = None,
    classifier: Any = None,
    max_factor: float = 20.0,
    n_jobs: int | None = -1,
    progress: bool | None = None,
    **options: Any,
) -> Reweighting:
    """Find weights that make `original` look like `target` in several variables at once.

    A classifier learns to tell the two apart. Its odds for an event that it did not train on are
    that event's factor, and one constant keeps the original's yield.

    Parameters
    ----------
    original, target
        Samples as `load` takes them, such as simulation and collision data. Their weights come
        from `Sample(weight=...)`, and may be sWeights. Or two DataFrames, dicts or arrays.
    variables
        What is to be made alike.
    folds, n_jobs, progress
        As for `cross_validate`.
    original_weight, target_weight
        One weight for each row, if the samples are in memory.
    classifier
        One that gives probabilities, in place of the default.
    max_factor
        Higher odds are cut off here, so that no few events carry the sample.
    **options
        For files: `cut`, `event_id`, `missing` and `spectators`, as in `load`. Spectators are not
        trained on, but are in the closure table.

    Returns
    -------
    Reweighting
        The `weights`, the closure table, and `apply`.

    Examples
    --------
    >>> import rootcv
    >>> path = rootcv.toy.write_toy("toy.root", 1000)
    >>> found = rootcv.reweight("toy.root:bkg_tree", "toy.root:sig_tree", ["m_bb"], folds=2)
    >>> round(float(found.weights.sum()))
    1000
    """
    if not 1 < (max_factor := real_number("max_factor", max_factor)) <= _HIGHEST_CAP:
        raise RootCVError(
            f"max_factor must be above 1 and at most {_HIGHEST_CAP:g}, not {max_factor:g}."
        )
    if classifier is not None:
        adapter.check_classifier(classifier)
        if not adapter.gives_odds(classifier):
            raise RootCVError(
                f"reweight needs probabilities, which {adapter.describe(classifier)} does not give."
            )
    samples = {"target": (target, target_weight), "original": (original, original_weight)}
    classifier = MatchingBDT() if classifier is None else classifier
    try:
        data = _dataset(samples, variables, options)
        if (data.weight < 0).any() and not adapter.takes_signed_weights(classifier):
            raise RootCVError(
                f"Some weights are negative, as sWeights are, and {adapter.describe(classifier)} "
                "cannot train on those. Leave out classifier=, or give a BDT, MLP or Ensemble."
            )
        cv = cross_validate(
            classifier, data, folds, name="reweight", n_jobs=n_jobs, progress=progress
        )
    except RootCVError as error:
        if re.search(r"\b(signal|background)\b", str(error)):
            error.args = (
                f"{error} (Here the signal is the target, and the background the original.)",
            )
        raise

    odds, own = np.geomspace(_LOWEST_ODDS, max_factor, _KNOTS), data.y == 0
    knots = (odds if cv.threshold else odds - 1) / (odds + 1)
    before = data.weight[own]
    total = before @ np.interp(cv.scores[own], knots, odds)
    if not total > 0:
        raise RootCVError(
            "The original's negative weights outweigh the others once reweighted. Lower max_factor."
        )
    to_factor = ScoreMap(knots, odds * (before.sum() / total))
    factors = to_factor(cv.scores[own], data.X)
    scorers = [
        replace(
            scorer, parts=(Part(_plain(scorer.parts[0].estimator), (to_factor,)),), threshold=1.0
        )
        for scorer in cv.model.scorers
    ]
    old = Rows.of(data, own)
    new = Rows(before * factors, old.groups)
    return Reweighting(
        weights=new.weight,
        factors=factors,
        closure=_closure(data, old, new),
        effective_events=(old.effective(), new.effective()),
        data=data,
        model=replace(cv.model, scorers=scorers),
        notes=(*_on_the_cap(data, cv.scores >= knots[-1], max_factor), *data.notes, *cv.notes),
    )


def _plain(fitted: Any) -> Any:
    return fitted.plain() if isinstance(fitted, MatchingBDT) else fitted


def _dataset(
    samples: dict[str, tuple[Any, Any]], variables: Iterable[str], options: dict[str, Any]
) -> Dataset:
    """The target as signal, and the original as background."""
    in_memory = {
        bool(column_names(one)) or isinstance(one, np.ndarray) for one, _ in samples.values()
    }
    if len(in_memory) > 1:
        raise RootCVError("original and target must both be files, or both be in memory.")
    known = [] if True in in_memory else ["cut", "event_id", "missing", "spectators"]
    for option in options.keys() - known:
        raise RootCVError(
            f"reweight takes no {option}= here. Its further options are cut, event_id, missing "
            "and spectators, for files only."
        )
    if known:
        if any(weight is not None for _, weight in samples.values()):
            raise RootCVError(
                'The weights of files come from their samples: Sample(path, weight="sweight").'
            )
        return load(samples["target"][0], samples["original"][0], variables, **options)
    names, matrices, weights = distinct_names("variables", variables), [], []
    for what, (table, weight) in samples.items():
        matrices.append(as_matrix(table, names)[0])
        n = len(matrices[-1])
        weights.append(
            np.ones(n) if weight is None else real_numbers(f"{what}_weight", weight, np.float64)
        )
        if weights[-1].shape != (n,):
            raise RootCVError(f"{what}_weight must hold one number for each of the {n} rows.")
    y = np.repeat([1, 0], list(map(len, matrices)))
    return Dataset.from_arrays(
        np.concatenate(matrices), y, weight=np.concatenate(weights), variables=names
    )


def _closure(data: Dataset, old: Rows, new: Rows) -> dict[str, Closure]:
    own, target, found = data.y == 0, Rows.of(data, data.y == 1), {}
    for name in dict.fromkeys([*data.variables, *data.spectators]):
        values = np.nan_to_num(np.fmax(data.column(name), -np.inf))  # missing ones are the lowest
        before, after = (ks_test(values[own], rows, values[~own], target) for rows in (old, new))
        found[name] = Closure(before.distance, after.distance, after.p_value)
    return found


def _on_the_cap(data: Dataset, capped: Array, max_factor: float) -> list[str]:
    in_target = data.weight[data.y == 1]
    share = in_target @ capped[data.y == 1] / in_target.sum()
    note = (
        f"{share:.1%} of the target lies where the original would need a factor above "
        f"max_factor={max_factor:g}. {np.count_nonzero(capped[data.y == 0])} events there were "
        "held to it. No weight can fill a region in which the original has no events."
    )
    return [note] * bool(share >= 0.001)
