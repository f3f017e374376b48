"""A score that does not sculpt a mass, against hep_ml's boosting to flatness."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

import rootcv
from benchmarks import datasets
from benchmarks.registry import CORES, Bench, case, require
from benchmarks.rows import Row, Target, faster_by
from benchmarks.timing import Contender, race

_FOLDS, _KEPT = 2, 0.2
_FLAT_ENOUGH = 0.17, 0.23


def _deciles(data: "rootcv.Dataset", scores: np.ndarray) -> tuple[float, float]:
    """The least and most that one cut keeps of the background in a decile of the mass."""
    mass, scores = data.column("m_bb")[data.y == 0], scores[data.y == 0]
    passed = scores[np.argsort(mass)] > np.quantile(scores, 1 - _KEPT)
    shares = [part.mean() for part in np.array_split(passed, 10)]
    return min(shares), max(shares)


def _hep_ml_fold(data: "rootcv.Dataset", held_out: np.ndarray, trees: int) -> np.ndarray:
    import pandas
    from hep_ml.gradientboosting import UGradientBoostingClassifier
    from hep_ml.losses import BinFlatnessLossFunction

    table = pandas.DataFrame(data.named_columns())
    loss = BinFlatnessLossFunction(["m_bb"], uniform_label=0, fl_coefficient=30)
    classifier = UGradientBoostingClassifier(
        loss,
        n_estimators=trees,
        max_depth=5,
        min_samples_leaf=50,
        subsample=0.6,
        train_features=data.variables,
        random_state=0,
    )
    return classifier.fit(table[~held_out], data.y[~held_out]).decision_function(table[held_out])


@case
def flat_in_mass(bench: Bench) -> Iterator[Row]:
    """The 27 other Higgs variables, with a score that is flat in m_bb for the background."""
    require("hep_ml")
    import joblib

    whole = datasets.higgs28(bench)
    data = whole.select([name for name in whole.variables if name != "m_bb"])
    plain = rootcv.cross_validate(rootcv.BDT(), data, _FOLDS)
    folds, found = [plain.fold == i for i in range(_FOLDS)], {}

    def ours() -> float:
        found["cv"] = cv = rootcv.cross_validate(rootcv.BDT(), data, _FOLDS, flat_in="m_bb")
        found["rootcv"] = cv.scores
        return cv.metrics["roc_integral"].mean

    def hep_ml(trees: int = 200) -> float:
        calls = (joblib.delayed(_hep_ml_fold)(data, rows, trees) for rows in folds)
        found["hep_ml"] = scores = np.empty(len(data))
        for rows, own in zip(folds, joblib.Parallel(CORES)(calls), strict=True):
            scores[rows] = own
        return np.mean([rootcv.metrics.roc_integral(data.y[rows], scores[rows]) for rows in folds])

    contenders = [Contender("rootcv", ours, ours), Contender("hep_ml", hep_ml, lambda: hep_ml(2))]
    sides, unflat = race(contenders, bench.repeat), plain.metrics["roc_integral"].mean
    spans = {side.name: _deciles(data, found[side.name]) for side in sides}
    note = "deciles {:.3f} to {:.3f}, loss {:.4f}".format
    mine, peer = (replace(one, note=note(*spans[one.name], unflat - one.roc)) for one in sides)
    low, high = spans["rootcv"]
    targets = [
        faster_by(10),
        Target(
            "deciles in 0.17–0.23", lambda _: _FLAT_ENOUGH[0] <= low and high <= _FLAT_ENOUGH[1]
        ),
        Target("no sculpting", lambda _: not found["cv"].sculpting("m_bb").flagged),
        Target("ROC loss ≤ 0.012", lambda row: unflat - row.ours.roc <= 0.012),
        Target("a higher ROC", lambda row: row.ours.roc > peer.roc),
    ]
    yield Row(f"Higgs, 27 variables, {_FOLDS} folds, flat in `m_bb`", mine, [peer], targets)
