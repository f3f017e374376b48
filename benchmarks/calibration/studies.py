"""Each study is one trial: it draws events from `rng`, and returns its outcomes by name."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from sklearn.ensemble import RandomForestClassifier

import rootcv
from benchmarks.calibration.toys import SHIFTS, Dice, Fisher, toy, with_variables
from rootcv import BDT, Folds, compare, learning_curve, metrics
from rootcv.metrics.counting import Rows
from rootcv.metrics.discovery import asimov
from rootcv.toy import VARIABLES, toy_dataset

SMALL_BDT = BDT(30, max_depth=3, learning_rate=0.2, min_leaf_fraction=0.02)
FRESH = 200_000

validate = partial(rootcv.cross_validate, n_jobs=1, progress=False)


@dataclass(frozen=True)
class Study:
    """The first outcome's mean must lie in `target`; the others are shown for information."""

    trial: Callable[..., dict[str, float]]
    trials: int
    target: tuple[float, float] | None
    needs_higgs: bool = False


def overtrained(classifier, rng, **settings):
    return {"flagged": validate(classifier, toy(rng, 2000, **settings)).overtraining().flagged}


def _told_apart(a, b):
    comparison = compare({"a": a, "b": b})
    difference = comparison.differences["a", "b"]
    return {
        "called different": comparison.flagged,
        "by DeLong alone": difference.event_p_value < 0.05,
        "by the t-test alone": difference.fold_p_value < 0.05,
        "mean gap": difference.value,
    }


def equal_variables(classifier, folds, rng):
    data = toy(rng, 2000)
    halves = (with_variables(data, names) for names in (["a", "b"], ["c", "d"]))
    return _told_apart(*(validate(classifier, half, folds) for half in halves))


def equal_seeds(rng):
    data = toy(rng, 2000)
    pair = (BDT(**SMALL_BDT.get_params() | {"random_state": seed}) for seed in (1, 2))
    return _told_apart(*(validate(classifier, data) for classifier in pair))


def higgs_gap(weak_trees, rng, higgs=None):
    """A BDT against one with too few trees. Real events get new weights and folds each time."""
    data = toy_dataset(10_000, int(rng.integers(2**31))) if higgs is None else higgs
    data = with_variables(data, VARIABLES, rng.lognormal(0, 0.5, len(data)))
    folds = Folds.stratified(5, seed=int(rng.integers(2**31)))
    pair = (BDT(trees, max_depth=3, learning_rate=0.2) for trees in (60, weak_trees))
    return _told_apart(*(validate(classifier, data, folds) for classifier in pair))


def _fresh_scores(cv, rng):
    """A large fresh sample, dealt out to the models: (labels, scores, weights) for each."""
    fresh, k = toy(rng, FRESH), cv.folds.k
    parts = (fresh.event_id % k == i for i in range(k))
    return [
        (fresh.y[rows], classifier.decision_function(fresh.X[rows]), fresh.weight[rows])
        for classifier, rows in zip(cv.model.classifiers, parts, strict=True)
    ]


def coverage(classifier, folds, rng):
    cv = validate(classifier, toy(rng, 4000), Folds.stratified(folds))
    truth = np.mean([metrics.roc_integral(*part) for part in _fresh_scores(cv, rng)])
    found = cv.metrics["roc_integral"]
    return {
        "covered": abs(found.mean - truth) < found.error,
        "by std/√k": abs(found.mean - truth) < found.std / np.sqrt(folds),
    }


def sculpted(rng, **settings):
    return {"flagged": validate(Fisher(), toy(rng, 6000, **settings)).sculpting("mass").flagged}


def cut_inflation(rng):
    """Quoted significances over that of the chosen cut on a large fresh sample."""
    n = 4000
    cv = validate(Fisher(), toy(rng, n, shifts=1.5 * SHIFTS))
    scan = cv.cut_scan()
    fresh = toy(rng, FRESH, shifts=1.5 * SHIFTS)
    passing = np.mean(
        [model.decision_function(fresh.X) >= scan.best_cut for model in cv.model.classifiers], 0
    )
    background, signal = np.bincount(fresh.y, fresh.weight * passing) * n / FRESH
    truth = float(asimov(signal, background))
    return {
        "mean cross-fitted / true": scan.significance / truth,
        "mean peak / true": scan.peak_significance / truth,
    }


def binned(classifier, n, uncertainty, rng):
    """Quoted significances against that of the chosen bins on a large fresh sample."""
    cv = validate(classifier, toy(rng, n, shifts=1.5 * SHIFTS))
    found = cv.binning(background_uncertainty=uncertainty)
    fresh = toy(rng, FRESH, shifts=1.5 * SHIFTS)
    scores = cv.model.predict(fresh.X, assume_new=True, event_id=fresh.event_id)

    def truth(edges):
        cell = 2 * np.digitize(scores, edges[1:-1]) + fresh.y
        background, signal = (np.bincount(cell, fresh.weight).reshape(-1, 2) * n / FRESH).T
        return np.linalg.norm(asimov(signal, background, uncertainty))

    reach, true = found.significance + found.significance_error, truth(found.edges)
    equal = np.linspace(*np.quantile(cv.scores, [0.005, 0.995]), 11)
    # The search may choose no bin below its floor, so the top ones are also merged up to it.
    above = [Rows.of(cv.data, (cv.data.y == 0) & (cv.scores >= edge)) for edge in equal[:-1]]
    merged = equal[[*(one.effective() >= found.min_background for one in above), True]]
    return {
        "mean cross-fitted / true": found.significance / true,
        "mean peak / true": found.peak_significance / true,
        "covered": abs(found.significance - true) < found.significance_error,
        "below the cut's": reach < cv.cut_scan(background_uncertainty=uncertainty).significance,
        "below ten equal bins'": reach < truth(equal),
        "below those merged to the floor": reach < truth(merged),
        "mean true / merged": true / truth(merged),
    }


def nothing_to_learn(rng):
    data = toy(rng, 2000, shifts=0 * SHIFTS)
    curve = learning_curve(Fisher(), data, fractions=(0.5, 1), n_jobs=1, progress=False)
    return {"told that more would help": curve.flagged}


RARE, SURE, ONE_SIGMA, UNBIASED = (0, 0.05), (0.9, 1), (0.6, 0.8), (0.97, 1.03)
FOREST = RandomForestClassifier(20)

STUDIES = {
    "overtraining-linear": Study(partial(overtrained, Fisher()), 300, RARE),
    "overtraining-random": Study(partial(overtrained, Dice()), 600, RARE),
    "overtraining-random-heavy": Study(partial(overtrained, Dice(), heavy_tail=True), 300, RARE),
    "overtraining-forest": Study(partial(overtrained, FOREST), 40, SURE),
    "equal-linear": Study(partial(equal_variables, Fisher(), 5), 300, RARE),
    "equal-bdt": Study(partial(equal_variables, SMALL_BDT, 5), 300, RARE),
    "equal-bdt-20-folds": Study(partial(equal_variables, SMALL_BDT, 20), 100, RARE),
    "equal-seeds": Study(equal_seeds, 300, RARE),
    "gap-toy-higgs": Study(partial(higgs_gap, 4), 80, SURE),
    "gap-higgs": Study(partial(higgs_gap, 7), 80, SURE, needs_higgs=True),
    "coverage-5-folds": Study(partial(coverage, SMALL_BDT, 5), 300, ONE_SIGMA),
    "coverage-100-folds": Study(partial(coverage, SMALL_BDT, 100), 200, ONE_SIGMA),
    "sculpting-independent": Study(sculpted, 400, RARE),
    "sculpting-independent-heavy": Study(partial(sculpted, heavy_tail=True), 300, RARE),
    "cut-scan": Study(cut_inflation, 200, None),
    "binning-linear": Study(partial(binned, Fisher(), 4000, 0), 100, UNBIASED),
    "binning-bdt": Study(partial(binned, SMALL_BDT, 4000, 0.1), 300, UNBIASED),
    "binning-bdt-large": Study(partial(binned, SMALL_BDT, 20_000, 0.1), 50, UNBIASED),
    "learning-noise": Study(nothing_to_learn, 200, RARE),
}
