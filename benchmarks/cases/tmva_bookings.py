"""The bookings of ROOT's own TMVAClassification.C, trained by TMVA and by rootcv."""

import time
import warnings
from collections.abc import Iterator

import numpy as np
from sklearn.metrics import roc_auc_score

import rootcv
from benchmarks.processes import run_root
from benchmarks.registry import Bench, case
from benchmarks.rows import Measurement, Row, roc_keeps_up

_BOOKINGS = r"""
import re
macro = pathlib.Path(str(ROOT.gROOT.GetTutorialDir()), "machine_learning/TMVAClassification.C")
booking = r'Types::k(BDT|SVM|Fisher|LD|MLP), "(\w+)",\s*"([^"]*)"'
result = re.findall(booking, macro.read_text())
"""

# The events, split and weights of the macro.
_TRAINING = """
import numpy as np
path = f"{ROOT.gROOT.GetTutorialDir()}/machine_learning/data/tmva_class_example.root"
file, loader = ROOT.TFile.Open(path), ROOT.TMVA.DataLoader("dataset")
for variable in ("myvar1 := var1+var2", "myvar2 := var1-var2", "var3", "var4"):
    loader.AddVariable(variable, "F")
loader.AddSignalTree(file["TreeS"])
loader.AddBackgroundTree(file["TreeB"])
loader.SetBackgroundWeightExpression("weight")
loader.PrepareTrainingAndTestTree(
    ROOT.TCut(""), "nTrain_Signal=1000:nTrain_Background=1000:SplitMode=Random:NormMode=NumEvents"
)
factory = ROOT.TMVA.Factory("job", "Silent:!DrawProgressBar:AnalysisType=Classification")
result = {}
for kind, title, options in given["booked"]:
    method = factory.BookMethod(loader, kind, title, options)
    loader.GetDefaultDataSetInfo().GetDataSet()  # so that reading the events is not timed
    start = time.perf_counter()
    method.TrainMethod()
    result[title] = time.perf_counter() - start

def table(use):
    events = loader.GetDefaultDataSetInfo().GetDataSet().GetEventCollection(use)
    return np.array([[*e.GetValues(), e.GetClass() == 0, e.GetOriginalWeight()] for e in events])

train, test = table(ROOT.TMVA.Types.kTraining), table(ROOT.TMVA.Types.kTesting)
scores = {}
for title in result:
    reader = ROOT.TMVA.Experimental.RReader(f"dataset/weights/job_{title}.weights.xml")
    scores[title] = [reader.Compute(ROOT.std.vector["float"](x[:4].tolist()))[0] for x in test]
np.savez("events", train=train, test=test, **scores)
"""


@case
def tmva_bookings(bench: Bench) -> Iterator[Row]:
    """Each booking that rootcv takes, on TMVA's own training and test events."""
    taken, booked = {}, []
    for kind, title, options in run_root(_BOOKINGS, bench.scratch):
        try:
            with warnings.catch_warnings(action="ignore", category=rootcv.RootCVWarning):
                taken[title] = rootcv.tmva.method(kind, options)
            booked.append((kind, title, options))
        except rootcv.RootCVError as error:
            yield Row(
                f"TMVAClassification.C, {title}", Measurement("rootcv", 0, note=f"refused: {error}")
            )
    seconds = run_root(_TRAINING, bench.scratch, booked=booked)
    events = dict(np.load(bench.scratch / "events.npz"))
    (X, y, weight), test = np.split(events["train"], [4, 5], axis=1), events["test"]

    def roc(scores: np.ndarray) -> float:
        return roc_auc_score(test[:, 4], scores, sample_weight=test[:, 5])

    for title, classifier in taken.items():
        for _ in range(2):  # the first fit may load compiled code
            start = time.perf_counter()
            classifier.fit(X, y.ravel(), sample_weight=weight.ravel())
        elapsed = time.perf_counter() - start
        ours = Measurement("rootcv", elapsed, roc=roc(classifier.decision_function(test[:, :4])))
        theirs = Measurement("TMVA", seconds[title], roc=roc(events[title]))
        yield Row(f"TMVAClassification.C, {title}", ours, [theirs], [roc_keeps_up(0.003)])
