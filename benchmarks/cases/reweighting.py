"""`reweight` against hep_ml's folding reweighter, on real samples that were distorted here."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import uproot
from scipy.stats import norm

import rootcv
from benchmarks.datasets import HIGGS_FILE
from benchmarks.registry import Bench, case, require
from benchmarks.rows import Measurement, Row, Target, faster_by
from benchmarks.timing import Contender, race

_FOLDS = 5
_MASSES = ["m_jj", "m_jjj", "m_lv", "m_jlv", "m_bb", "m_wbb", "m_wwbb"]
_TRACK = ["pT", "eta", "dEdxITS", "dEdxTPC", "NclusterTPC", "NcrossedRowsTPC"]


class Pair(NamedTuple):
    original: np.ndarray
    target: np.ndarray
    target_weight: np.ndarray

    def head(self, count: int) -> "Pair":
        return Pair(*(array[:count] for array in self))


def _shuffled(bench: Bench, file: str, tree: str, names: list[str]) -> np.ndarray:
    with uproot.open(bench.file(file)) as opened:
        X = np.column_stack([opened[tree][name].array(library="np") for name in names])
    return np.random.default_rng(0).permutation(X.astype(np.float32))


def _thinned(X: np.ndarray, seed: int) -> np.ndarray:
    """The rows that pass an efficiency which follows four variables and one of their products."""
    z = norm.ppf((X.argsort(axis=0, kind="stable").argsort(axis=0) + 0.5) / len(X))
    logit = 0.3 + 0.8 * z[:, 0] - 0.4 * z[:, 1] ** 2 + 0.5 * z[:, -2] + 0.4 * z[:, 0] * z[:, 2]
    return X[np.random.default_rng(seed).logistic(size=len(X)) < logit]


def higgs_pair(bench: Bench, seed: int = 0) -> Pair:
    """Half of the Higgs background, against the other half with other scales and efficiencies."""
    original, other = np.split(_shuffled(bench, HIGGS_FILE, "bkg_tree", _MASSES), 2)
    target = _thinned(other, seed) * np.float32([1, 1, 1, 1.03, 1.08, 1, 1.04])
    return Pair(original, target, np.ones(len(target)))


def pion_pair(bench: Bench, seed: int = 0) -> Pair:
    original, other = np.split(_shuffled(bench, "alice_pid.root", "pion", _TRACK), 2)
    target = _thinned(other, seed)
    return Pair(original, target, np.ones(len(target)))


def sweighted_pair(bench: Bench, seed: int = 0) -> Pair:
    """Kaons, against distorted kaons among as many protons, with sWeights from a made-up mass."""
    rng = np.random.default_rng(seed)
    original, other = np.split(_shuffled(bench, "alice_pid.root", "kaon", _TRACK)[:60_000], 2)
    signal = _thinned(other, seed)
    background = _shuffled(bench, "alice_pid.root", "proton", _TRACK)[: len(signal)]
    mass = np.r_[rng.normal(size=len(signal)), rng.uniform(-8, 8, len(background))]
    shapes = np.column_stack([norm.pdf(mass), np.full(len(mass), 1 / 16)])
    shares = shapes / (len(signal) * shapes.sum(axis=1, keepdims=True))
    sweights = shares @ np.linalg.inv(shares.T @ shares)[0]
    order = rng.permutation(len(mass))
    return Pair(original, np.r_[signal, background][order], sweights[order])


def ours(pair: Pair) -> np.ndarray:
    names = [f"x{i}" for i in range(pair.original.shape[1])]
    return rootcv.reweight(
        pair.original, pair.target, names, _FOLDS, target_weight=pair.target_weight, progress=False
    ).weights


def hep_ml(pair: Pair) -> np.ndarray:
    from hep_ml.reweight import FoldingReweighter, GBReweighter

    reweighter = FoldingReweighter(GBReweighter(), _FOLDS, random_state=0, verbose=False)
    reweighter.fit(pair.original, pair.target, target_weight=pair.target_weight)
    return reweighter.predict_weights(pair.original)


def quality(pair: Pair, weights: np.ndarray) -> tuple[float, float, float]:
    """The mean and the largest KS distance over the variables, and the effective events."""
    signed = np.r_[weights / weights.sum(), -pair.target_weight / pair.target_weight.sum()]
    distances = [
        np.abs(np.bincount(np.unique(column, return_inverse=True)[1], signed).cumsum()).max()
        for column in np.r_[pair.original, pair.target].T
    ]
    return np.mean(distances), max(distances), weights.sum() ** 2 / np.square(weights).sum()


@case
def reweight(bench: Bench) -> Iterator[Row]:
    """Out-of-fold weights, beside FoldingReweighter with GBReweighter's defaults."""
    require("hep_ml")
    for name, pair in {
        "Higgs background, 7 masses": higgs_pair(bench),
        "ALICE pions, 6 variables": pion_pair(bench),
        "ALICE kaons with sWeights, 6 variables": sweighted_pair(bench),
    }.items():
        yield _row(name, pair, bench.repeat)


def _row(name: str, pair: Pair, repeat: int) -> Row:
    sides, weights = {"rootcv": ours, "hep_ml": hep_ml}, {}

    def contender(side: str) -> Contender:
        def run() -> None:
            weights[side] = sides[side](pair)

        return Contender(side, run, lambda: ours(pair.head(600)))

    times = race(list(map(contender, sides)), min(repeat, 2))
    own, peer = found = [quality(pair, weights[side]) for side in sides]
    note = "KS {:.4f} on average, {:.4f} at most; {:.0f} effective events"
    first, second = (
        Measurement(one.name, one.cost, note=note.format(*figures))
        for one, figures in zip(times, found, strict=True)
    )
    targets = [
        faster_by(3),
        Target("KS distances no larger", lambda _: own[0] <= peer[0] and own[1] <= peer[1]),
        Target("no fewer effective events", lambda _: own[2] >= peer[2]),
    ]
    sizes = f"{len(pair.original):,} to {len(pair.target):,} events"
    return Row(f"Reweight {name}, {sizes}", first, [second], targets)
