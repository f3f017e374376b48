"""TMVA::CrossValidation in real ROOT."""

from pathlib import Path
from typing import Any

import numpy as np
import uproot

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
result = {"seconds": seconds, "rocs": rocs}
"""


def cross_validate(options: str, data: Any, fold: np.ndarray, directory: Path) -> Measurement:
    """Time `Evaluate` for a BDT with these options, on the same events and folds as ours."""
    variables = {f"x{index}": column for index, column in enumerate(data.X.T)}
    columns = variables | {"weight": data.weight, "fold": fold.astype(np.float32)}
    with uproot.recreate(directory / "events.root") as file:
        for name, label in {"signal": 1, "background": 0}.items():
            tree = file.mktree(name, {key: values.dtype for key, values in columns.items()})
            tree.extend({key: values[data.y == label] for key, values in columns.items()})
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
    note = f"spread {np.std(rocs, ddof=1):.3f}, {CORES} workers"
    return Measurement("TMVA", result["seconds"], roc=float(np.mean(rocs)), note=note)
