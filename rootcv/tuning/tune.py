"""Nested tuning: search within each fold's training events, then judge on the fold."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from .. import __version__
from ..classifiers import adapter
from ..core.atomic import PathLike
from ..core.errors import RootCVError, whole_number
from ..core.workers import count_workers, run_jobs
from ..data.dataset import Dataset
from ..data.folds import Folds
from ..data.weights import training_weights
from ..metrics.merit import Custom, resolve_fom
from ..validation.loop import Study, score_name, validate
from .checkpoint import Checkpoint, behaviour
from .held_out import compare_held_out
from .inner import InnerSplits, rank
from .optimizers import Optimizer, resolve_optimizer, scan, scan_grid
from .resolve import configured, resolve_space
from .result import TuneResult
from .search import Plan, search_fold


def tune(
    classifier: Any,
    data: Dataset,
    space: Mapping[str, Any] | None = None,
    folds: int | Folds = 5,
    *,
    fom: Any = "ROCIntegral",
    optimizer: str | Optimizer = "Minuit",
    inner_folds: int = 3,
    trials: int = 30,
    seed: int = 0,
    checkpoint: PathLike | None = None,
    name: str | None = None,
    negative_weights: str = "auto",
    n_jobs: int | None = -1,
    progress: bool | None = None,
) -> TuneResult:
    """Find parameters for each fold from its training events, and judge them on the fold.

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
        The figure of merit by name, or a function `(y, score, weight)` to maximise.
    optimizer
        "Minuit", "Scan", "FitGA" or "Random".
    inner_folds
        Folds within each fold's training events. With 1, the next outer fold validates.
    trials
        Most parameter sets tried per fold.
    seed
        Seed of the inner folds and the optimizer.
    checkpoint
        A file in which finished trials are kept, so that a killed run can resume.
    name, negative_weights, n_jobs, progress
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
    merit = resolve_fom(fom)
    optimizer_name, optimize = resolve_optimizer(optimizer)
    inner_folds = whole_number("inner_folds", inner_folds, 1)
    trials, seed = whole_number("trials", trials, 1), whole_number("seed", seed, 0)
    count_workers(n_jobs)
    study = Study.of(classifier, data, folds, negative_weights)
    name, k = score_name(name, classifier), study.folds.k
    axes = resolve_space(classifier, space, data.variables)
    if optimize is scan:
        # The user who gave no space has not asked for every integer in it.
        optimize = partial(scan, thinned=space is None)
        scan_grid(axes, trials, thinned=space is None)
    _check_inner_folds(study, inner_folds, seed)
    settings = {
        "data": [data.X, data.y, data.weight, data.train_weight, data.event_id, data.groups],
        "folds": [study.folds, study.fold, data.sample],
        "classifier": classifier,
        "space": axes,
        "fom": merit.name,
        "optimizer": optimizer_name,
        "inner_folds": inner_folds,
        "trials": trials,
        "seed": seed,
        "negative_weights": study.policy,
        "rootcv version": __version__,
    }
    if checkpoint is not None and isinstance(merit, Custom):
        settings["fom"] = behaviour(merit, data)
    saved = None if checkpoint is None else Checkpoint(checkpoint, settings)
    plan = Plan(classifier, axes, merit, optimize, inner_folds, trials, seed, saved)

    with adapter.one_thread(classifier):
        searches = run_jobs(
            search_fold,
            k,
            study,
            plan,
            n_jobs=n_jobs,
            progress=progress,
            label=f"Tuning {name}",
            unit="trial",
            steps=trials,
            at_once=study.at_once(classifier),
        )
    winners = [max(tried, key=lambda trial: rank(trial, merit.sign)) for tried in searches]
    for winner in winners:
        if winner.failure:
            raise RootCVError(f"Every trial failed. {winner.failure}")
    tuned = [configured(classifier, winner.params) for winner in winners]
    cv = validate(study, tuned, name, n_jobs, progress)
    notes = []
    try:
        untuned = validate(study, [classifier] * k, f"{name}, untuned", n_jobs, progress)
    except adapter.UselessScores as error:
        untuned = None
        notes.append(f"There is no untuned result to compare with. {error}")
    held_out, remarks = compare_held_out(merit, cv, untuned, inner_folds)
    return TuneResult(
        cv=cv,
        classifier=adapter.describe(classifier),
        space=axes,
        fom=merit.name,
        maximised=merit.sign > 0,
        optimizer=optimizer_name,
        inner_folds=inner_folds,
        seed=seed,
        trials=[trial for tried in searches for trial in tried],
        fold_params=[winner.params for winner in winners],
        inner=np.array([winner.value for winner in winners]),
        held_out=held_out,
        notes=(*remarks, *notes),
    )


def _check_inner_folds(study: Study, inner_folds: int, seed: int) -> None:
    if inner_folds == 1 and study.folds.k < 3:
        raise RootCVError("inner_folds=1 needs 3 folds or more: to train, validate and test.")
    for outer in range(study.folds.k):
        splits = InnerSplits.of(study, outer, inner_folds, seed)
        for j in range(splits.count):
            training = np.zeros(len(study.data), bool)
            training[splits.rows[splits.fold != j]] = True
            training_weights(study.data, training, study.policy, f"inner fold {j} of fold {outer}")
