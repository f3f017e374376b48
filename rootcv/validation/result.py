"""What a cross-validation found."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.arrays import Array
from ..core.atomic import PathLike
from ..core.text import paragraphs, table
from ..data.dataset import Dataset
from ..data.folds import Folds
from ..metrics import Metric, working_point
from ..metrics.discovery import MIN_BACKGROUND
from ..model.model import Model

if TYPE_CHECKING:
    from ..diagnostics.cuts import CutScan
    from ..diagnostics.importance import Importance
    from ..diagnostics.overtraining import Overtraining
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
    notes
        What was left out or approximated.
    fold, scores
        Each event's fold, and its score from the one model that did not train on it.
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
        self, fom: str = "Asimov", *, scale: float = 1.0, min_background: float = MIN_BACKGROUND
    ) -> "CutScan":
        """Find the cut of highest significance.

        Parameters
        ----------
        fom
            "Asimov" or "SOverSqrtSPlusB".
        scale
            Yields are sums of weights times this.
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
        >>> -1 < cv.cut_scan().best_cut < 1
        True
        """
        from ..diagnostics.cuts import cut_scan

        return cut_scan(self, fom, scale, min_background)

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
        n_signal = int(self.data.y.sum())
        heading = (
            f"Cross-validation of {self.name}: {self.classifier}\n"
            f"{self.folds}; {n_signal} signal and {len(self.data) - n_signal} background events"
        )
        return paragraphs(heading, table(*self.metric_table()), self.remarks())

    def metric_table(self) -> tuple[list[str], list[list[str]]]:
        """The header and rows of the summary.

        :meta private:
        """

        def mean(metric: Metric) -> str:
            return f"{metric.mean:.4f}{'*' if metric.uses_pooled else ' '}"

        rows = [
            [
                name,
                mean(test),
                *(f"{number:.4f}" for number in (test.error, test.std, test.pooled)),
                mean(self.train_metrics[name]),
            ]
            for name, test in self.metrics.items()
        ]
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
