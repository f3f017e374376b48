"""What a tuning found."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..core.arrays import Array
from ..core.atomic import PathLike
from ..core.text import paragraphs, table
from ..metrics.p_values import LEVEL, p_clause
from ..model.model import Model
from ..validation.result import CVResult
from .held_out import HeldOut
from .space import Axis, Range, Space

_OF_THE_CROSS_VALIDATION = ("overtraining", "importance", "sculpting", "cut_scan")


@dataclass(frozen=True)
class Trial:
    """One set of parameters, judged on the inner folds of the outer fold `fold`."""

    fold: int
    number: int
    params: dict[str, Any]
    value: float  # the figure of merit; NaN if there is a `failure`
    roc_integral: float
    failure: str = ""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TuneResult:
    """Each fold's parameters, and how they did on events that the search never saw.

    The diagnostics of `cv`, such as `overtraining` and `cut_scan`, can be called here too.

    Attributes
    ----------
    cv
        The cross-validation in which each fold uses its own parameters.
    classifier
        The untuned classifier's settings, as text.
    inner
        Each fold's best figure of merit on its inner folds. It was selected: do not quote it.
    held_out
        The figure of merit on the outer folds, tuned and untuned.
    fold_params, trials
        The parameters that each fold chose, and all that it tried.
    space, fom, optimizer, inner_folds, seed
        The settings of the search.
    maximised
        Whether a higher `fom` is better.
    notes
        Remarks on how the figures were read.

    Examples
    --------
    >>> import rootcv
    >>> data = rootcv.toy.toy_dataset(300)
    >>> tuned = rootcv.tune(rootcv.BDT(), data, {"max_depth": [2, 4]}, folds=3)
    >>> len(tuned.fold_params), bool(tuned.held_out.mean > 0.5)
    (3, True)
    """

    cv: CVResult
    classifier: str
    space: Space
    fom: str
    maximised: bool
    optimizer: str
    inner_folds: int
    seed: int
    trials: list[Trial]
    fold_params: list[dict[str, Any]]
    inner: Array
    held_out: HeldOut
    notes: tuple[str, ...]

    @property
    def model(self) -> Model:
        """The trained classifiers, for `predict`, `apply` and the exports."""
        return self.cv.model

    @property
    def best_params(self) -> dict[str, Any]:
        """The parameters for a new training: those of the fold closest to all the others.

        They were chosen on these events, so cross-validating them here again is optimistic.
        """
        distance = sum(self._distances(axis).sum(axis=1) for axis in self.space.all_axes)
        return dict(self.fold_params[int(np.argmin(distance))])

    @property
    def optimism(self) -> float:
        """How much better the inner figure of merit looked than the held-out one."""
        lead = float(self.inner.mean()) - self.held_out.as_searched
        return lead if self.maximised else -lead

    def _distances(self, axis: Axis) -> Array:
        """Between every two folds, as a share of the axis. Choices are the same or not."""
        positions = np.array([axis.position(axis.read(p)) for p in self.fold_params], float)
        distances = np.nan_to_num(np.abs(positions[:, None] - positions))
        return distances if isinstance(axis.values, Range) else np.sign(distances)

    def write(self, path: PathLike, overwrite: bool = False) -> Path:
        """Save everything to a ROOT file, which `rootcv.read` opens again.

        Parameters
        ----------
        path
            The file to write.
        overwrite
            Replace a file that is not an earlier one of this kind.

        Returns
        -------
        Path
            The file that was written.

        Examples
        --------
        >>> import rootcv
        >>> data = rootcv.toy.toy_dataset(300)
        >>> tuned = rootcv.tune(rootcv.BDT(), data, {"n_trees": [10, 20]}, folds=3)
        >>> tuned.write("tuned.root").name
        'tuned.root'
        """
        from ..resultfile.write import write_result

        return write_result(self.cv, self, path, overwrite)

    def report(self, path: PathLike, overwrite: bool = False) -> Path:
        """Write one self-contained HTML page: verdicts, plots and settings.

        Parameters
        ----------
        path
            The file to write.
        overwrite
            Replace a file that is not an earlier one of this kind.

        Returns
        -------
        Path
            The file that was written.

        Examples
        --------
        >>> import rootcv
        >>> data = rootcv.toy.toy_dataset(300)
        >>> tuned = rootcv.tune(rootcv.BDT(), data, {"n_trees": [10, 20]}, folds=3)
        >>> tuned.report("tuned.html").name
        'tuned.html'
        """
        from ..report.report import write_report

        return write_report(self, path, overwrite=overwrite)

    def __getattr__(self, name: str) -> Any:
        if name in _OF_THE_CROSS_VALIDATION:
            return getattr(self.cv, name)
        raise AttributeError(f"A TuneResult has no {name!r}; its `.cv` has the scores and metrics.")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *_OF_THE_CROSS_VALIDATION]

    def _repr_html_(self) -> str:
        from ..report.html import tune_html

        return tune_html(self)

    def __repr__(self) -> str:
        return str(self)

    def __str__(self) -> str:
        heading = (
            f"Tuning of {self.cv.name}: {self.classifier}\n"
            f"{self.fom} by {self.optimizer}; {self.cv.folds}, {self.inner_folds} inner; "
            f"{len(self.trials)} trials in all"
        )
        return paragraphs(heading, table(*self.fold_table()), self.findings(), str(self.cv))

    def fold_table(self) -> tuple[list[str], list[list[str]]]:
        """The header and rows of each fold's parameters and figures of merit.

        :meta private:
        """
        axes, held_out = self.space.all_axes, self.held_out
        merits = np.column_stack([self.inner, held_out.per_fold, held_out.untuned])
        rows = [
            [str(i), *(_short(axis.read(params)) for axis in axes), *map(_merit, merits[i])]
            for i, params in enumerate(self.fold_params)
        ]
        means = self.inner.mean(), held_out.mean, held_out.mean - held_out.difference
        rows.append(["mean", *[""] * len(axes), *map(_merit, means)])
        return ["fold", *(axis.name for axis in axes), "inner", "held out", "untuned"], rows

    def findings(self) -> list[str]:
        """The result in words.

        :meta private:
        """
        held_out = self.held_out
        looked = "optimistic" if self.optimism >= 0 else "pessimistic (inner folds train on less)"
        failed = [trial for trial in self.trials if trial.failure]
        best = ", ".join(f"{name}={_short(value)}" for name, value in self.best_params.items())
        return [
            f"Held-out {self.fom}: {_merit(held_out.mean)} ± {_merit(held_out.error)}. "
            f"The inner score was {_merit(abs(self.optimism))} too {looked}.",
            *self._against_untuned(),
            self._agreement(),
            *self._edges(),
            *[f"{len(failed)} trials failed and were left out. {t.failure}" for t in failed[:1]],
            *self.notes,
            f"For a new training (best_params): {best}.",
        ]

    def _against_untuned(self) -> list[str]:
        difference, error = self.held_out.difference, self.held_out.paired_error
        if np.isnan(difference):
            return []
        verdict = "beat" if (difference > 0) == self.maximised else "did worse than"
        doubt = ""
        if not abs(difference) > 2 * error:
            verdict = "is within two errors of"
        elif self.held_out.p_value >= LEVEL:
            doubt = (
                " That varies so much between the folds that another training may not repeat it "
                f"({p_clause(self.held_out.p_value)})."
            )
        gain = f"{'+' * (difference >= 0)}{_merit(difference)} ± {_merit(error)} (paired error)"
        return [f"Tuning {verdict} the untuned classifier on the same folds: {gain}.{doubt}"]

    def _agreement(self) -> str:
        agree: list[str] = []
        differ: list[str] = []
        for axis in self.space.all_axes:
            values = [axis.read(params) for params in self.fold_params]
            if isinstance(axis.values, Range):
                seen = " to ".join(dict.fromkeys(map(_short, [min(values), max(values)])))
            else:
                seen = " or ".join(dict.fromkeys(map(_short, values)))
            close = self._distances(axis).max() <= 1 / 3
            (agree if close else differ).append(f"{axis.name} ({seen})")
        parts = {"agree, within a third of the range, on": agree, "differ on": differ}
        said = [f"{verb} {', '.join(names)}" for verb, names in parts.items() if names]
        return f"The folds {'; they '.join(said)}."

    def _edges(self) -> list[str]:
        found = []
        for axis in self.space.all_axes:
            edges = [axis.edge(axis.read(params)) for params in self.fold_params]
            for side, end in (("lower", 0), ("upper", 1)):
                if count := edges.count(side):
                    found.append(
                        f"{axis.name} is at the {side} edge of its range "
                        f"({_short(axis.value(end))}) in {count} of {len(edges)} folds."
                    )
        return found


def _short(value: Any) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(map(_short, value))})"
    return f"{value:.3g}" if isinstance(value, float) else str(value)


def _merit(value: float) -> str:
    return f"{value:.4f}" if value == 0 or abs(value) >= 1e-4 else f"{value:.1e}"
