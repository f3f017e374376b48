"""TMVA::CrossValidation in real ROOT."""

from pathlib import Path
from typing import Any

import numpy as np
import uproot

from benchmarks.peers.events import Events
from benchmarks.processes import run_root
from benchmarks.registry import CORES
from benchmarks.rows import Measurement

_CROSS_VALIDATION = """
ROOT.TMVA.Tools.Instance()
file = ROOT.TFile.Open("events.root")
signal, background = file["signal"], file["background"]
loader = ROOT.TMVA.DataLoader("dataset")
for variable in given["variables"]:
    loader.AddVariable(variable, "F")
loader.AddSpectator("fold")
loader.AddSignalTree(signal)
loader.AddBackgroundTree(background)
loader.SetWeightExpression("weight")
# Only training events are folded, and by default they are just half of the sample.
loader.PrepareTrainingAndTestTree(
    ROOT.TCut(""),
    f"nTrain_Signal={signal.GetEntries()}:nTrain_Background={background.GetEntries()}:!V",
)
# Without AnalysisType, every metric silently comes back as zero.
validation = ROOT.TMVA.CrossValidation(
    "benchmark",
    loader,
    "!V:Silent:!DrawProgressBar:AnalysisType=Classification"
    ":SplitType=Deterministic:SplitExpr=int([fold])%int([NumFolds])"
    f":NumFolds={given['folds']}:NumWorkerProcs={given['workers']}",
)
validation.BookMethod("BDT", "BDT", given["options"])
start = time.perf_counter()
validation.Evaluate()
seconds = time.perf_counter() - start
rocs = [fold.second for fold in validation.GetResults()[0].GetROCValues()]

import numpy as np
events = np.load("events.npz")
X, fold = events["X"], events["fold"]
scores = np.zeros(len(X))
for index in range(given["folds"]):
    path = f"dataset/weights/benchmark_BDT_fold{index + 1}.weights.xml"
    reader = ROOT.TMVA.Experimental.RReader(path)
    for row in np.flatnonzero(fold == index):
        scores[row] = reader.Compute(ROOT.std.vector["float"]([*X[row].tolist(), index]))[0]
result = {"seconds": seconds, "rocs": rocs, "scores": scores.tolist()}
"""


def cross_validate(options: str, data: Any, fold: np.ndarray, directory: Path) -> Measurement:
    """Time `Evaluate` for a BDT with these options, on the same events and folds as ours."""
    variables = {f"x{index}": column for index, column in enumerate(data.X.T)}
    columns = variables | {"weight": data.weight, "fold": fold.astype(np.float32)}
    with uproot.recreate(directory / "events.root") as file:
        for name, label in {"signal": 1, "background": 0}.items():
            tree = file.mktree(name, {key: values.dtype for key, values in columns.items()})
            tree.extend({key: values[data.y == label] for key, values in columns.items()})
    np.savez(directory / "events.npz", X=data.X, fold=fold)
    folds = len(np.unique(fold))
    result = run_root(
        _CROSS_VALIDATION,
        directory,
        variables=list(variables),
        folds=folds,
        workers=CORES,
        options=options,
    )
    rocs = result["rocs"]
    # A fold whose worker died is simply absent, and would flatter us or TMVA unnoticed.
    if len(rocs) != folds or min(rocs) <= 0:
        raise RuntimeError(f"TMVA gave these ROC integrals for {folds} folds: {rocs}")
    # TMVA counts the event at each cut on both sides, which flatters a small fold. Its scores are
    # therefore judged by the same exact integral as everyone else's.
    events, scores = Events.of(data), np.array(result["scores"])
    exact = [events[fold == i].roc_integral(scores[fold == i]) for i in range(folds)]
    note = f"{CORES} workers; it reports {np.mean(rocs):.4f} ± {np.std(rocs, ddof=1):.3f}"
    return Measurement("TMVA", result["seconds"], roc=float(np.mean(exact)), note=note)
