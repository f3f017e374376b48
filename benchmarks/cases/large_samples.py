"""The two-class BDT on large real samples, against XGBoost and LightGBM."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import uproot

import rootcv
from benchmarks import ours
from benchmarks.cases.cross_validation import against_boosters
from benchmarks.datasets import higgs28
from benchmarks.peers import boosters
from benchmarks.peers.boosters import Forest
from benchmarks.registry import Bench, case
from benchmarks.rows import Measurement, Row, costs_at_most
from benchmarks.timing import race

SPECIES = ("electron", "pion", "kaon", "proton", "deuteron")
BY_ENTRY = rootcv.Folds.by_event(5)


def tracks(bench: Bench, *species: str, target: str | None = None) -> "rootcv.Dataset":
    """ALICE tracks: signal and background, several classes, or one species with a target.

    A fifth of the kaons and deuterons are there twice. The copies are left out, or the peers would
    be tested on tracks that they trained on, which rootcv does not allow itself.
    """
    path = bench.file("alice_pid.root")
    with uproot.open(path) as file:
        variables = [name for name in file["pion"].keys() if name != target]  # noqa: SIM118
    trees = {name: f"{path}:{name}" for name in species}
    options = {"variables": variables, "event_id": "Entry$"}
    if target:
        data = rootcv.load(samples=list(trees.values()), target=target, **options)
    elif len(trees) > 2:
        data = rootcv.load(classes=trees, **options)
    else:
        data = rootcv.load(*trees.values(), **options)
    return data.subset(np.sort(np.unique(data.X, axis=0, return_index=True)[1]))


def resampled_higgs(bench: Bench, n_events: int) -> "rootcv.Dataset":
    """Higgs-28 drawn with replacement, and every value smeared by 5%."""
    source, random = higgs28(bench), np.random.default_rng(0)
    rows = random.integers(len(source), size=n_events)
    X = source.X[rows]
    for block in np.array_split(X, 100):
        block *= 1 + 0.05 * random.standard_normal(block.shape, np.float32)
    return rootcv.Dataset.from_arrays(X, source.y[rows])


def with_small_leaves(n_events: int, k: int = 4) -> Forest:
    """100 trees of depth 6, with leaves of 20 events."""
    return Forest(100, 6, learning_rate=0.1, min_leaf_fraction=20 / (n_events * (1 - 1 / k)))


def figure_row(work: str, sides: list[Measurement], unit: str, factor: float) -> Row:
    """Sets the figures that a race returned against each other, where lower is better."""
    own, *peers = (Measurement(side.name, side.roc, unit) for side in sides)
    return Row(work, own, peers, [costs_at_most(factor)])


@case
def million_events(bench: Bench) -> Iterator[Row]:
    """Higgs-28 resampled to 1M events, at equal settings (takes minutes)."""
    data, forest = resampled_higgs(bench, 1_000_000), with_small_leaves(1_000_000)
    once = replace(bench, repeat=1)
    yield against_boosters(once, "Higgs-28 resampled to 1M", data, forest, factor=4, k=4)


@case
def boosters_alice(bench: Bench) -> Iterator[Row]:
    """Kaons against protons, at equal settings."""
    data = tracks(bench, "kaon", "proton")
    forest = with_small_leaves(len(data))
    yield against_boosters(bench, "ALICE kaon against proton", data, forest, factor=4, k=4)


@case
def default_bdt_alice(bench: Bench) -> Iterator[Row]:
    """BDT() on up to 200,000 tracks, against the boosters' own defaults."""
    for pair in [("kaon", "proton"), ("kaon", "pion"), ("electron", "pion")]:
        data = tracks(bench, *pair)
        rivals = boosters.defaults(data, BY_ENTRY.assign(data))
        sides = race([ours.cross_validation(rootcv.BDT(), data, BY_ENTRY), *rivals], 1)
        work = f"ALICE {' against '.join(pair)}, 5 folds, every default"
        yield Row(work, sides[0], sides[1:], [costs_at_most(1.5)])
        missed = [replace(side, roc=1e4 * (1 - side.roc)) for side in sides]
        yield figure_row(f"{work}: 1 − ROC integral", missed, "× 10⁻⁴", 1.1)
