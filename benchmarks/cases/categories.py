"""One training for each category, against TMVA's Category method."""

import time
from collections.abc import Iterator

import numpy as np

import rootcv
from benchmarks.processes import run_root
from benchmarks.registry import Bench, case
from benchmarks.rows import Measurement, Row, Target

_VARIABLES = ["var1", "var2", "var3", "var4"]
_CUTS = {"barrel": "abs(eta) <= 1.3", "endcap": "abs(eta) > 1.3"}

# Each of two folds trains on the even or the odd entries, and is tested on the others.
_TMVA = """
path = f"{ROOT.gROOT.GetTutorialDir()}/machine_learning/data/toy_sigbkg_categ_offset.root"
file, rocs, start = ROOT.TFile.Open(path), [], time.perf_counter()
for fold in range(2):
    output = ROOT.TFile.Open(f"tmva{fold}.root", "RECREATE")
    options = "!V:Silent:!DrawProgressBar:AnalysisType=Classification"
    factory, loader = ROOT.TMVA.Factory("job", output, options), ROOT.TMVA.DataLoader(f"d{fold}")
    for variable in given["variables"]:
        loader.AddVariable(variable, "F")
    loader.AddSpectator("eta")
    for name, tree in {"Signal": "TreeS", "Background": "TreeB"}.items():
        for use, sign in {"Training": "!=", "Test": "=="}.items():
            loader.AddTree(file[tree].CopyTree(f"Entry$ % 2 {sign} {fold}"), name, 1, "", use)
    loader.PrepareTrainingAndTestTree("", "!V")
    factory.BookMethod(loader, "Fisher", "Fisher", "!H:!V:Fisher")
    split = factory.BookMethod(loader, "Category", "Split", "")
    for name, cut in given["cuts"].items():
        split.AddMethod(cut, ":".join(given["variables"]), ROOT.TMVA.Types.kFisher, name, "Fisher")
    factory.TrainAllMethods()
    factory.TestAllMethods()
    factory.EvaluateAllMethods()
    rocs.append([factory.GetROCIntegral(loader, name) for name in ("Fisher", "Split")])
    output.Close()
result = {"path": path, "rocs": rocs, "seconds": time.perf_counter() - start}
"""


@case
def categories(bench: Bench) -> Iterator[Row]:
    """What Fisher gains on ROOT's toy sample from a split in eta."""
    tmva = run_root(_TMVA, bench.scratch, variables=_VARIABLES, cuts=_CUTS)
    trees = [f"{tmva['path']}:{tree}" for tree in ("TreeS", "TreeB")]

    def run(**options: object) -> "rootcv.CVResult":
        data = rootcv.load(*trees, _VARIABLES, event_id="Entry$", **options)
        return rootcv.cross_validate(rootcv.tmva.Fisher(), data, 2)

    run(categories=_CUTS)
    start = time.perf_counter()
    whole, split = (one.metrics["roc_integral"] for one in (run(), run(categories=_CUTS)))
    seconds, gain = time.perf_counter() - start, split.mean - whole.mean
    before, after = np.mean(tmva["rocs"], axis=0)
    ours = Measurement(
        "rootcv", seconds, roc=split.mean, note=f"gain {gain:.4f} ± {split.error:.4f}"
    )
    peer = Measurement("TMVA", tmva["seconds"], roc=after, note=f"gain {after - before:.4f}")
    target = Target("TMVA's gain, within errors", lambda _: gain >= after - before - split.error)
    yield Row("ROOT's toy sample, Fisher, split at `abs(eta) <= 1.3`", ours, [peer], [target])
