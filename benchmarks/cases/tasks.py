"""The BDT on several classes and in regression, against XGBoost, LightGBM and TMVA."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

import rootcv
from benchmarks import ours
from benchmarks.cases.large_samples import BY_ENTRY, SPECIES, figure_row, tracks
from benchmarks.peers import boosters
from benchmarks.peers.boosters import Forest
from benchmarks.processes import run_root
from benchmarks.registry import Bench, case
from benchmarks.rows import Measurement, Row, Target, faster_by
from benchmarks.timing import race

# As ROOT's TMVARegression.C books it, but for the number of trees.
_BDTG = """
import numpy as np
events = np.load("events.npz")
X, y, held_out = events["X"], events["y"], events["held_out"]
columns = {f"x{j}": X[~held_out, j].copy() for j in range(X.shape[1])}
ROOT.RDF.FromNumpy(columns | {"y": y[~held_out]}).Snapshot("events", "events.root")
file = ROOT.TFile.Open("events.root")
factory = ROOT.TMVA.Factory("peer", "!V:Silent:!DrawProgressBar:AnalysisType=Regression")
loader = ROOT.TMVA.DataLoader("dataset")
for name in columns:
    loader.AddVariable(name, "F")
loader.AddTarget("y")
loader.AddRegressionTree(file["events"])
loader.PrepareTrainingAndTestTree(ROOT.TCut(""), "nTest_Regression=1:!V")
options = ":BoostType=Grad:Shrinkage=0.1:UseBaggedBoost:BaggedSampleFraction=0.5:MaxDepth=4"
factory.BookMethod(loader, "BDT", "BDTG", f"!H:!V:NTrees={given['trees']}{options}")
factory.TrainAllMethods()
reader = ROOT.TMVA.Experimental.RReader("dataset/weights/peer_BDTG.weights.xml")
result = [reader.Compute(ROOT.std.vector["float"](row.tolist()))[0] for row in X[held_out]]
"""


def tutorial_file(bench: Bench, name: str) -> Path:
    script = "result = ROOT.gROOT.GetTutorialDir().Data()"
    return replace(
        bench, data=Path(run_root(script, bench.scratch)) / "machine_learning/data"
    ).file(name)


def multiclass_samples(bench: Bench) -> dict[str, "rootcv.Dataset"]:
    path = tutorial_file(bench, "tmva_multiclass_example.root")
    classes = {tree: f"{path}:Tree{tree}" for tree in ("S", "B0", "B1", "B2")}
    example = rootcv.load(
        classes=classes, variables=["var1", "var2", "var3", "var4"], event_id="Entry$"
    )
    return {"ROOT's multi-class example": example, "ALICE, five species": tracks(bench, *SPECIES)}


def regression_samples(bench: Bench) -> dict[str, "rootcv.Dataset"]:
    path = tutorial_file(bench, "tmva_reg_example.root")
    example = rootcv.load(
        samples=f"{path}:TreeR", target="fvalue", variables=["var1", "var2"], event_id="Entry$"
    )
    pions = tracks(bench, "pion", target="dEdxTPC")
    return {"ROOT's regression example": example, "ALICE, dEdxTPC of pions": pions}


def _by_default(estimator: object, data: "rootcv.Dataset") -> list[Measurement]:
    rivals = boosters.defaults(data, BY_ENTRY.assign(data))
    return race([ours.cross_validation(estimator, data, BY_ENTRY), *rivals], 1)


def _at_equal_settings(
    bench: Bench, name: str, kind: type, data: "rootcv.Dataset", forest: Forest
) -> Row:
    rivals = boosters.contenders(forest, data, BY_ENTRY.assign(data), boosters.LAYOUTS[:2])
    own = ours.cross_validation(kind(**asdict(forest)), data, BY_ENTRY)
    sides = race([own, *rivals], bench.repeat if len(data) < 200_000 else 1)
    figure = ours.FIGURES[data.task.kind]
    measured, *peers = (replace(side, roc=None, note=f"{figure} {side.roc:.4g}") for side in sides)
    close = sides[0].roc <= 1.02 * min(side.roc for side in sides[1:])
    targets = [faster_by(3), Target(f"{figure} within 2% of the best", lambda _: close)]
    return Row(f"{name}, 5 folds, {forest.n_trees} rounds, depth 6", measured, peers, targets)


@case
def several_classes(bench: Bench) -> Iterator[Row]:
    """The log loss of every default, and the speed at equal settings (takes minutes)."""
    for name, data in multiclass_samples(bench).items():
        yield figure_row(
            f"{name}, every default", _by_default(rootcv.BDT(), data), "log loss", 1.02
        )
        yield _at_equal_settings(bench, name, rootcv.BDT, data, Forest(50, 6, learning_rate=0.1))


@case
def regression(bench: Bench) -> Iterator[Row]:
    """The RMSE of every default, and the speed at equal settings."""
    for name, data in regression_samples(bench).items():
        sides = _by_default(rootcv.BDTRegressor(), data)
        yield figure_row(f"{name}, every default", sides, "RMSE", 1)
        forest = Forest(200, 6, learning_rate=0.1)
        yield _at_equal_settings(bench, name, rootcv.BDTRegressor, data, forest)


@case
def tmva_regression(bench: Bench) -> Iterator[Row]:
    """One fold's RMSE of our better default regressor, against TMVA's BDTG (takes minutes)."""
    # On the pions, the tutorial's 2000 trees would take several minutes more.
    for (name, data), trees in zip(regression_samples(bench).items(), (2000, 400), strict=True):
        held_out = BY_ENTRY.assign(data) == 0
        np.savez(bench.scratch / "events.npz", X=data.X, y=data.y.astype("f4"), held_out=held_out)
        found = {
            type(own).__name__: own.fit(data.X[~held_out], data.y[~held_out]).predict(
                data.X[held_out]
            )
            for own in (rootcv.BDTRegressor(), rootcv.MLPRegressor())
        }
        found[f"TMVA's BDTG of {trees} trees"] = run_root(_BDTG, bench.scratch, trees=trees)
        sides = [
            Measurement(side, 0, roc=float(np.sqrt(np.mean((values - data.y[held_out]) ** 2))))
            for side, values in found.items()
        ]
        better = min(sides[:2], key=lambda side: side.roc)
        yield figure_row(f"{name}, first fold, `{better.name}()`", [better, sides[2]], "RMSE", 1)
