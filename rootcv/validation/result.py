"""What a cross-validation found."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..core.arrays import Array
from ..core.atomic import PathLike
from ..core.text import Table, paragraphs, table
from ..data.dataset import Dataset
from ..data.folds import Folds
from ..data.task import Task
from ..metrics import Metric, working_point
from ..metrics.discovery import MIN_BACKGROUND
from ..metrics.metric import value_text
from ..metrics.sanity import likely_faults
from ..metrics.tasks import measure_task
from ..model.model import Model
from . import views

if TYPE_CHECKING:
    from ..diagnostics.binning import Binning
    from ..diagnostics.confusion import Confusion
    from ..diagnostics.cuts import CutScan
    from ..diagnostics.importance import Importance
    from ..diagnostics.overtraining import Overtraining
    from ..diagnostics.samples import BySample
    from ..diagnostics.sculpting import Sculpting


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CVResult:
    """The out-of-fold scores, the metrics and the trained folds.

    Attributes
    ----------
    name, classifier
        The name of the score, and the classifier's settings as text.
    data, folds, model
        The events, the rule that split them, and the trained folds.
    flat, flat_in, study_text
        How the score was made flat, and the text of the study file that asked for this run.
    notes
        What was left out or approximated.
    fold, scores
        Each event's fold, and its score from the one model that did not train on it. With several
        classes the scores are events × classes of probabilities; in a regression, predicted values.
    train_scores
        Each event's score from one model that did train on it: that of the next fold.
    threshold
        The score above which the classifier calls an event signal.
    metrics, train_metrics
        A `Metric` by name, on held-out and on training events.
    negative_weights
        How they were trained on: "keep", "drop" or "abs".

    Examples
    --------
    >>> import rootcv
    >>> cv = rootcv.cross_validate(rootcv.BDT(20), rootcv.toy.toy_dataset(300), 3)
    >>> cv.scores.shape, len(cv.metrics["roc_integral"].per_fold)
    ((600,), 3)
    """

    name: str
    classifier: str
    data: Dataset
    folds: Folds
    fold: Array
    scores: Array
    train_scores: Array
    threshold: float
    metrics: dict[str, Metric]
    train_metrics: dict[str, Metric]
    negative_weights: str
    notes: tuple[str, ...]
    model: Model
    flat: str | None = None
    flat_in: tuple[str, ...] = ()
    study_text: str = ""

    @property
    def task(self) -> Task:
        """Two classes, several, or a regression."""
        return self.data.task

    @cached_property
    def warnings(self) -> list[str]:
        """The likely causes, if the metrics are too good or too bad to be true."""
        return likely_faults(self.data, self.metrics)

    def versus(self, one: str, other: str | None = None) -> "CVResult":
        """One of several classes as signal, against another or against all others.

        Parameters
        ----------
        one
            The class that is the signal.
        other
            The background; by default all other classes, with the files' weights.

        Returns
        -------
        CVResult
            A two-class result with every diagnostic, plot and export. Its score is p(one), or
            p(one) / (p(one) + p(other)).

        Examples
        --------
        >>> import rootcv
        >>> toy = rootcv.toy.toy_dataset(300)
        >>> y = toy.y + (toy.column("m_jj") > 1)
        >>> data = rootcv.Dataset.from_arrays(toy.X, y, classes=["top", "ggH", "VBF"])
        >>> cv = rootcv.cross_validate(rootcv.BDT(20), data, 3)
        >>> cv.versus("VBF", "top").metrics["roc_integral"].mean > 0.9
        True
        """
        return views.versus(self, one, other)

    def category(self, name: str) -> "CVResult":
        """The part of the result in one category.

        Parameters
        ----------
        name
            The category.

        Returns
        -------
        CVResult
            Its events, scores and metrics. The model is still the whole one.

        Examples
        --------
        >>> import rootcv
        >>> toy = rootcv.toy.toy_dataset(300)
        >>> cuts = {"light": "x3 < 0.9", "heavy": "x3 >= 0.9"}
        >>> data = rootcv.Dataset.from_arrays(toy.X, toy.y, categories=cuts)
        >>> rootcv.cross_validate(rootcv.BDT(20), data, 3).category("light").name
        'BDT in light'
        """
        return views.category(self, name)

    def confusion(self) -> "Confusion":
        """Which class are the events of each class taken for?

        Returns
        -------
        Confusion
            The `matrix` of true × called class, as shares of the true class, with errors.

        Examples
        --------
        >>> import rootcv
        >>> toy = rootcv.toy.toy_dataset(300)
        >>> y = toy.y + (toy.column("m_jj") > 1)
        >>> data = rootcv.Dataset.from_arrays(toy.X, y, classes=["top", "ggH", "VBF"])
        >>> cv = rootcv.cross_validate(rootcv.BDT(20), data, 3)
        >>> cv.confusion().matrix.shape
        (3, 3)
        """
        from ..diagnostics.confusion import confusion

        return confusion(self)

    def by_sample(self, cut: float | None = None) -> "BySample":
        """How well is each sample told from the other class?

        Parameters
        ----------
        cut
            The cut on the score for efficiencies and yields; by default `threshold`.

        Returns
        -------
        BySample
            Each sample's ROC integral, efficiency and yield, with errors.

        Examples
        --------
        >>> import rootcv
        >>> cv = rootcv.cross_validate(rootcv.BDT(20), rootcv.toy.toy_dataset(300), 3)
        >>> verdict = cv.by_sample(0.1).verdict
        """
        from ..diagnostics.samples import by_sample

        return by_sample(self, cut)

    def efficiency(self, background: float) -> Metric:
        """The signal efficiency at any background efficiency.

        Parameters
        ----------
        background
            The share of the background that passes; 5% is 0.05.

        Returns
        -------
        Metric
            Its value in each fold, and their mean with its error.

        Examples
        --------
        >>> import rootcv
        >>> cv = rootcv.cross_validate(rootcv.BDT(20), rootcv.toy.toy_dataset(300), 3)
        >>> cv.efficiency(background=0.2).mean > 0.2
        True
        """
        return self._working_point(background=background)

    def rejection(self, signal: float) -> Metric:
        """The background rejection at any signal efficiency.

        Parameters
        ----------
        signal
            The share of the signal that passes.

        Returns
        -------
        Metric
            Its value in each fold, and their mean with its error.

        Examples
        --------
        >>> import rootcv
        >>> cv = rootcv.cross_validate(rootcv.BDT(20), rootcv.toy.toy_dataset(300), 3)
        >>> cv.rejection(signal=0.5).mean > 0.5
        True
        """
        return self._working_point(signal=signal)

    def _working_point(self, **point: float) -> Metric:
        data = self.data
        data.task.require("binary", "A working point")
        return working_point(data.y, self.scores, data.weight, self.fold, data.groups, **point)

    def overtraining(self, *, bins: int = 40) -> "Overtraining":
        """Do the models treat their training events differently from held-out ones?

        Parameters
        ----------
        bins
            The number of bins, for the plot alone.

        Returns
        -------
        Overtraining
            The tests, with a `verdict` in words.

        Examples
        --------
        >>> import rootcv
        >>> cv = rootcv.cross_validate(rootcv.BDT(20), rootcv.toy.toy_dataset(300), 3)
        >>> verdict = cv.overtraining().verdict
        """
        from ..diagnostics.overtraining import overtraining

        return overtraining(self, bins)

    def importance(
        self,
        *,
        repeats: int = 1,
        max_events: int | None = 100_000,
        seed: int = 0,
        n_jobs: int | None = -1,
    ) -> "Importance":
        """Rank the variables by what is lost when each is shuffled in held-out events.

        Parameters
        ----------
        repeats
            Shuffles of each variable.
        max_events
            Beyond this many events a subsample is used; None means all.
        seed
            Seed of the shuffles and the subsample.
        n_jobs
            Number of cores; -1 is all.

        Returns
        -------
        Importance
            The ranking, with errors.

        Examples
        --------
        >>> import rootcv
        >>> cv = rootcv.cross_validate(rootcv.BDT(20), rootcv.toy.toy_dataset(300), 3)
        >>> cv.importance().variables[0]
        'm_bb'
        """
        from ..diagnostics.importance import importance

        return importance(self, repeats, max_events, seed, n_jobs)

    def sculpting(
        self,
        spectator: str,
        *,
        efficiencies: Sequence[float] = (0.5, 0.2, 0.05),
        bins: int | Sequence[float] = 20,
    ) -> "Sculpting":
        """Does a cut on the score change the background's shape in a spectator or variable?

        Parameters
        ----------
        spectator
            Its name.
        efficiencies
            The shares of the background that the cuts keep.
        bins
            A number of bins or their edges, for the plot.

        Returns
        -------
        Sculpting
            The shapes, with a `verdict` in words.

        Examples
        --------
        >>> import rootcv
        >>> cv = rootcv.cross_validate(rootcv.BDT(20), rootcv.toy.toy_dataset(300), 3)
        >>> cv.sculpting("m_bb").flagged
        True
        """
        from ..diagnostics.sculpting import sculpting

        return sculpting(self, spectator, efficiencies, bins)

    def cut_scan(
        self,
        fom: str | Callable[[Array, Array], Array] = "Asimov",
        *,
        background_uncertainty: float = 0.0,
        signal_yield: float | None = None,
        background_yield: float | None = None,
        window: str | None = None,
        scale: float = 1.0,
        min_background: float = MIN_BACKGROUND,
    ) -> "CutScan":
        """Find the cut on the score with the highest significance.

        Parameters
        ----------
        fom
            "Asimov", "SOverSqrtSPlusB", "SOverSqrtB", "Punzi", or a function of the yields (S, B).
        background_uncertainty
            The relative uncertainty of the background yield; 10% is 0.1.
        signal_yield, background_yield
            What a whole class is expected to sum to, before the window and any cut on the score. By
            default the sum of its weights.
        window
            A cut on variables and spectators, such as a mass window, within which events count.
        scale
            A factor on both yields, as for another luminosity.
        min_background
            A cut must leave this many effective background events.

        Returns
        -------
        CutScan
            The `best_cut`, and the `significance` to quote.

        Examples
        --------
        >>> import rootcv
        >>> cv = rootcv.cross_validate(rootcv.BDT(20), rootcv.toy.toy_dataset(300), 3)
        >>> -1 < cv.cut_scan(background_uncertainty=0.1).best_cut < 1
        True
        """
        from ..diagnostics.cuts import cut_scan

        return cut_scan(
            self,
            fom,
            background_uncertainty=background_uncertainty,
            signal_yield=signal_yield,
            background_yield=background_yield,
            window=window,
            scale=scale,
            min_background=min_background,
        )

    def binning(
        self,
        *,
        min_background: float = MIN_BACKGROUND,
        background_uncertainty: float = 0.0,
        max_bins: int = 10,
        signal_yield: float | None = None,
        background_yield: float | None = None,
        window: str | None = None,
        scale: float = 1.0,
    ) -> "Binning":
        """Find the bins of the score that give a fit the highest combined significance.

        Parameters
        ----------
        min_background
            Each bin must hold this many effective background events.
        background_uncertainty
            The relative uncertainty of the background yield, independent in each bin.
        max_bins
            The most bins.
        signal_yield, background_yield
            What a whole class is expected to sum to, before the window and any cut on the score. By
            default the sum of its weights.
        window
            A cut on variables and spectators, such as a mass window, within which events count.
        scale
            A factor on both yields, as for another luminosity.

        Returns
        -------
        Binning
            The `edges` for `Model.histograms`, and the cross-fitted `significance`.

        Examples
        --------
        >>> import rootcv
        >>> cv = rootcv.cross_validate(rootcv.BDT(20), rootcv.toy.toy_dataset(300), 3)
        >>> len(cv.binning(max_bins=3).edges) <= 4
        True
        """
        from ..diagnostics.binning import binning

        return binning(
            self,
            min_background=min_background,
            background_uncertainty=background_uncertainty,
            max_bins=max_bins,
            signal_yield=signal_yield,
            background_yield=background_yield,
            window=window,
            scale=scale,
        )

    def report(self, path: PathLike, overwrite: bool = False) -> Path:
        """Write the verdicts, plots and settings as one self-contained HTML page.

        Parameters
        ----------
        path
            The page to write.
        overwrite
            Replace a file that is not an earlier one of this kind.

        Returns
        -------
        Path
            The page.

        Examples
        --------
        >>> import rootcv
        >>> cv = rootcv.cross_validate(rootcv.BDT(20), rootcv.toy.toy_dataset(300), 3)
        >>> cv.report("report.html").name
        'report.html'
        """
        from ..report.report import write_report

        return write_report(self, path, overwrite=overwrite)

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
            The file.

        Examples
        --------
        >>> import rootcv
        >>> cv = rootcv.cross_validate(rootcv.BDT(20), rootcv.toy.toy_dataset(300), 3)
        >>> rootcv.read(cv.write("cv.root")).name
        'BDT'
        """
        from ..resultfile.write import write_result

        return write_result(self, None, path, overwrite)

    def _repr_html_(self) -> str:
        from ..report.html import cv_html

        return cv_html(self)

    def __repr__(self) -> str:
        return str(self)

    def __str__(self) -> str:
        tables = [table(*one) for one in (self.metric_table(), self.category_table()) if one[1]]
        return paragraphs(self.warnings, "\n".join(self.heading()), *tables, self.remarks())

    def heading(self) -> list[str]:
        """The first lines of the summary.

        :meta private:
        """
        return [
            f"Cross-validation of {self.name}: {self.classifier}",
            f"{self.folds}; {self.data.counts()}",
        ]

    def category_table(self) -> Table:
        """The leading metric in each category; no rows unless there are several.

        :meta private:
        """
        data, lead = self.data, next(iter(self.metrics))
        counts = np.bincount(data.category) if data.category is not None else np.zeros(0)
        rows = []
        for c in np.flatnonzero(counts) if np.count_nonzero(counts) > 1 else ():
            own = data.category == c
            events = data.y[own], self.scores[own], data.weight[own]
            value = measure_task(data.task, *events, self.threshold)[lead]
            rows.append([data.categories[c], counts[c], value_text(value, value)])
        return ["category", "events", f"pooled {lead}"], rows

    def metric_table(self) -> Table:
        """The header and rows of the summary.

        :meta private:
        """
        rows = []
        for name, test in self.metrics.items():
            size = max(abs(test.mean), test.error)
            held_out, training = (
                value_text(one.mean, size) + " *"[one.uses_pooled]
                for one in (test, self.train_metrics[name])
            )
            others = (value_text(number, size) for number in (test.error, test.std, test.pooled))
            rows.append([name, held_out, *others, training])
        return ["metric", "test mean ", "± error", "fold std", "pooled", "training "], rows

    def remarks(self) -> list[str]:
        """The footnotes of the table, then the notes on the training.

        :meta private:
        """
        affected: dict[str, list[str]] = {}
        for suffix, metrics in (("", self.metrics), (" (training)", self.train_metrics)):
            for name, metric in metrics.items():
                if metric.uses_pooled:
                    affected.setdefault(metric.note, []).append(name + suffix)
        footnotes = [f"* {', '.join(names)}. {note}" for note, names in affected.items()]
        return [*footnotes, *self.notes]
