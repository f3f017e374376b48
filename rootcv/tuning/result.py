"""What a tuning found."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..core.arrays import Array
from ..core.atomic import PathLike
from ..core.text import paragraphs, table
from ..model.model import Model
from ..validation.result import CVResult
from .findings import findings, fold_table
from .held_out import HeldOut
from .records import Choice, Trial
from .space import Space

__all__ = ["Choice", "Trial", "TuneResult"]

_OF_THE_CROSS_VALIDATION = (
    "binning",
    "by_sample",
    "confusion",
    "cut_scan",
    "importance",
    "overtraining",
    "sculpting",
    "versus",
)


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
        Each fold's figure of merit on its inner folds. It was selected: do not quote it.
    held_out
        The figure of merit on the outer folds, tuned and untuned.
    fold_params, trials
        The parameters that each fold chose (with categories, a dict of them by category), and
        all that it tried.
    choices
        How each search ended: whether it kept its start, and how much it overtrained.
    gap_cost
        What `max_gap` cost in the held-out figure of merit, and its paired error.
    category_held_out
        The `held_out` of each category.
    space, fom, optimizer, inner_folds, seed, max_gap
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
    choices: tuple[Choice, ...] = ()
    max_gap: float | None = None
    gap_cost: tuple[float, float] | None = None
    category_held_out: dict[str, HeldOut] = field(default_factory=dict)

    @property
    def categories(self) -> list[str]:
        """The names of the categories, each of which had its own searches; empty without any."""
        return list(self.category_held_out)

    @property
    def model(self) -> Model:
        """The trained classifiers, for `predict`, `apply` and the exports."""
        return self.cv.model

    @property
    def best_params(self) -> dict[str, Any]:
        """The parameters for a new training: those of the fold closest to all the others.

        They were chosen on these events, so cross-validating them here again is optimistic.
        With categories, this is a dict of them by category.
        """
        if not self.categories:
            return self.space.most_central(self.fold_params)
        return {c: self.space.most_central(self.of_category(c)[0]) for c in self.categories}

    @property
    def optimism(self) -> float:
        """How much better the inner figure of merit looked than the held-out one."""
        lead = float(self.inner.mean()) - self.held_out.as_searched
        return lead if self.maximised else -lead

    def category(self, name: str) -> "TuneResult":
        """The tuning of one category.

        Parameters
        ----------
        name
            One of `categories`.

        Returns
        -------
        TuneResult
            Its searches, and the result on its events.

        Examples
        --------
        >>> import rootcv
        >>> path = rootcv.toy.write_toy("toy.root", 400)
        >>> split = {"light": "m_jj < 1", "heavy": "m_jj >= 1"}
        >>> data = rootcv.load(f"{path}:sig_tree", f"{path}:bkg_tree", ["m_bb"], categories=split)
        >>> tuned = rootcv.tune(rootcv.BDT(), data, {"n_trees": [10, 20]}, folds=3)
        >>> tuned.category("light").best_params["n_trees"] in (10, 20)
        True
        """
        cv = self.cv.category(name)
        fold_params, inner, held_out = self.of_category(name)
        return replace(
            self,
            cv=cv,
            fold_params=fold_params,
            inner=inner,
            held_out=held_out,
            trials=[replace(one, category="") for one in self.trials if one.category == name],
            choices=tuple(
                replace(one, category="") for one in self.choices if one.category == name
            ),
            gap_cost=None,
            category_held_out={},
        )

    def of_category(self, name: str) -> tuple[list[dict[str, Any]], Array, HeldOut]:
        """Its `fold_params`, `inner` and `held_out`; those of the whole for an empty name.

        :meta private:
        """
        if not name:
            return self.fold_params, self.inner, self.held_out
        inner = np.array([choice.value for choice in self.choices if choice.category == name])
        return [params[name] for params in self.fold_params], inner, self.category_held_out[name]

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
        return fold_table(self)

    def findings(self) -> list[str]:
        """The result in words.

        :meta private:
        """
        return findings(self)
