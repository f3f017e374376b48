"""Nested tuning: search within each fold's training events, then judge on the fold."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from .. import __version__
from ..classifiers import adapter
from ..core.atomic import PathLike
from ..core.errors import RootCVError, real_number, whole_number
from ..core.workers import count_workers, run_jobs
from ..data.dataset import Dataset
from ..data.folds import Folds
from ..metrics.merit import resolve_fom
from ..validation.loop import score_name
from ..validation.study import Study
from .checkpoint import Checkpoint, behaviour
from .conclusion import Conclusion
from .defaults import tame_space
from .inner import InnerSplits
from .optimizers import Optimizer, resolve_optimizer, scan, scan_grid
from .resolve import resolve_space
from .result import TuneResult
from .search import Plan, search

_MOST_TRIALS = 100_000


def tune(
    classifier: Any,
    data: Dataset,
    space: Mapping[str, Any] | None = None,
    folds: int | Folds = 5,
    *,
    fom: Any = None,
    optimizer: str | Optimizer = "Minuit",
    inner_folds: int = 3,
    trials: int = 30,
    seed: int = 0,
    max_gap: float | None = None,
    background_uncertainty: float = 0.0,
    signal_yield: float | None = None,
    background_yield: float | None = None,
    window: str | None = None,
    flat: str | None = None,
    flat_in: str | Sequence[str] | None = None,
    checkpoint: PathLike | None = None,
    name: str | None = None,
    negative_weights: str = "auto",
    n_jobs: int | None = -1,
    progress: bool | None = None,
) -> TuneResult:
    """Find parameters for each fold from its training events, and judge them on the fold.

    A fold keeps the classifier as given unless a gain stands out from the noise, and among ties it
    takes the less overtrained. For signal against background, all folds' scores are then mapped
    onto one scale, so that one cut means the same in each.

    Parameters
    ----------
    classifier
        Where the search starts, as in `cross_validate`. It is not modified.
    data
        The events, from `load` or `Dataset.from_arrays`.
    space
        Parameter names, each with a `Range` or a list of choices; by default the classifier's
        own space. A `BDT`'s number of trees is always tuned, within `space["n_trees"]` if given.
    folds
        A `Folds`, or their number.
    fom
        The figure of merit by name, or a function to maximise, of `(y, score, weight)` or of the
        yields `(S, B)`. By default the ROC integral, the log loss of several classes, or the RMSE.
    optimizer
        "Minuit", "Scan", "FitGA" or "Random".
    inner_folds
        Folds within each fold's training events. With 1, the next outer fold validates.
    trials
        Most parameter sets tried per fold and category.
    seed
        Seed of the inner folds and the optimizer.
    max_gap
        The most that the training ROC integral may exceed the held-out one, such as 0.005.
    background_uncertainty, signal_yield, background_yield, window
        As in `cut_scan`, for a `fom` of S and B such as "Asimov".
    checkpoint
        A file in which finished trials are kept, so that a killed run can resume.
    flat, flat_in, name, negative_weights, n_jobs, progress
        As in `cross_validate`.

    Returns
    -------
    TuneResult
        Each fold's parameters. Its `cv` has the scores and the metrics to quote.

    Examples
    --------
    >>> import rootcv
    >>> data = rootcv.toy.toy_dataset(300)
    >>> tuned = rootcv.tune(rootcv.BDT(), data, {"max_depth": [2, 4]}, folds=3)
    >>> tuned.best_params["max_depth"] in (2, 4)
    True
    """
    optimizer_name, optimize = resolve_optimizer(optimizer)
    inner_folds, seed = whole_number("inner_folds", inner_folds, 1), whole_number("seed", seed, 0)
    trials = whole_number("trials", trials, 1, _MOST_TRIALS)
    count_workers(n_jobs)
    study = Study.of(classifier, data, folds, negative_weights, flat, flat_in)
    name = score_name(name, classifier)
    if max_gap is not None:
        max_gap = real_number("max_gap", max_gap, above=0, at_most=1)
        if data.task.kind == "regression":
            raise RootCVError("max_gap bounds a ROC integral, and a regression has none.")
    merit = resolve_fom(
        fom,
        data.task,
        background_uncertainty=background_uncertainty,
        signal_yield=signal_yield,
        background_yield=background_yield,
        window=window,
    )
    inside = merit.inside(data)
    axes = resolve_space(classifier, space, data.variables, len(data))
    tame = tame_space(classifier, data.variables) if max_gap and space is None else None
    bounded_axes = resolve_space(classifier, tame, data.variables) if tame else axes
    if optimize is scan:
        # The user who gave no space has not asked for every integer in it.
        optimize = partial(scan, thinned=space is None)
        scan_grid(bounded_axes, trials, thinned=space is None)
    _check_inner_folds(study, inner_folds, seed)

    saved = None
    if checkpoint is not None:
        events = data.X, data.y, data.weight, data.train_weight, data.event_id, data.groups
        settings = {
            "data": [*events, data.task, data.category, data.categories],
            "folds": [study.folds, study.fold, data.sample],
            "classifier": classifier,
            "space": [axes, space is None],
            "fom": [merit.label, inside, behaviour(merit, data)],
            "optimizer": optimizer_name,
            "inner_folds": inner_folds,
            "trials": trials,
            "seed": seed,
            "flat": [study.flat, *map(data.column, study.flat_in)],
            "negative_weights": study.policy,
            "rootcv version": __version__,
        }
        saved = Checkpoint(checkpoint, settings)
    plan = Plan(
        classifier=classifier,
        space=axes,
        bounded_space=bounded_axes,
        is_default_space=space is None,
        fom=merit,
        inside=inside,
        optimizer=optimize,
        inner_folds=inner_folds,
        trials=trials,
        seed=seed,
        max_gap=max_gap or math.inf,
        checkpoint=saved,
    )
    with adapter.one_thread(classifier):
        searches = run_jobs(
            search,
            study.folds.k * (len(data.categories) or 1),
            study,
            plan,
            n_jobs=n_jobs,
            progress=progress,
            label=f"Tuning {name}",
            unit="trial",
            steps=trials * (2 if max_gap else 1),
            at_once=study.at_once(classifier),
        )
    return Conclusion(study, plan, searches, name, n_jobs, progress).result(optimizer_name)


def _check_inner_folds(study: Study, inner_folds: int, seed: int) -> None:
    """Every inner training set must hold every class, which is better known before any fit."""
    for outer in range(study.folds.k):
        splits = InnerSplits.of(study, outer, inner_folds, seed)
        for category, j in np.ndindex(len(study.data.categories) or 1, splits.count):
            splits.weights(category, j)
