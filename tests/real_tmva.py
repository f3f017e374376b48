"""Training and scoring in real TMVA."""

import json

import numpy as np
import uproot

_SCRIPT = """
import json
import numpy as np

methods = json.load(open("methods.json"))
file = ROOT.TFile.Open("training.root")
loader = ROOT.TMVA.DataLoader("dataset")
for variable in VARIABLES:
    loader.AddVariable(variable, "F")
for use in ("Training", "Test"):
    loader.AddSignalTree(file["signal"], 1, use)
    loader.AddBackgroundTree(file["background"], 1, use)
loader.SetWeightExpression("weight")
loader.PrepareTrainingAndTestTree(ROOT.TCut(""), "NormMode=None")
factory = ROOT.TMVA.Factory("job", "Silent:!DrawProgressBar:AnalysisType=Classification")
for name, (kind, options) in methods.items():
    factory.BookMethod(loader, kind, name, options)
factory.TrainAllMethods()

reader, inputs = ROOT.TMVA.Reader("Silent"), np.zeros(3, np.float32)
for i, variable in enumerate(VARIABLES):
    reader.AddVariable(variable, inputs[i:])
scores, X = {}, np.load("X.npy")
for name in methods:
    reader.BookMVA(name, f"dataset/weights/job_{name}.weights.xml")
    scores[name] = []
    for inputs[:] in X:
        scores[name].append(reader.EvaluateMVA(name))
np.savez("scores", **scores)
"""


def train_and_score(run_root, directory, methods, data, weight, X):
    """The Reader's scores of X by name. Weights files are left in `dataset/weights`."""
    with uproot.recreate(directory / "training.root") as file:
        for name, rows in {"signal": data.y == 1, "background": data.y == 0}.items():
            columns = dict(zip(data.variables, data.X[rows].T, strict=True), weight=weight[rows])
            file.mktree(name, {key: a.dtype for key, a in columns.items()}).extend(columns)
    (directory / "methods.json").write_text(json.dumps(methods))
    np.save(directory / "X.npy", X)
    run_root(f"VARIABLES = ['a', 'second := 1 * b', 'c']\n{_SCRIPT}")
    with np.load(directory / "scores.npz") as scores:
        return dict(scores)
