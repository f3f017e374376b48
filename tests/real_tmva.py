"""Training and scoring in real TMVA."""

import json

import numpy as np
import uproot

_SCRIPT = """
import json
import numpy as np

analysis, classes, methods = json.load(open("methods.json"))
file = ROOT.TFile.Open("training.root")
loader = ROOT.TMVA.DataLoader("dataset")
for variable in VARIABLES:
    loader.AddVariable(variable, "F")
if analysis == "Regression":
    loader.AddTarget("target")
for name in classes:
    for use in ("Training", "Test"):
        loader.AddTree(file[name], name, 1.0, ROOT.TCut(""), use)
    loader.SetWeightExpression("weight", name)
loader.PrepareTrainingAndTestTree(ROOT.TCut(""), "NormMode=None")
factory = ROOT.TMVA.Factory("job", f"Silent:!DrawProgressBar:AnalysisType={analysis}")
for name, (kind, options) in methods.items():
    factory.BookMethod(loader, kind, name, options)
factory.TrainAllMethods()
paths = {name: f"dataset/weights/job_{name}.weights.xml" for name in methods}
SPECTATORS = []
"""
_READER = """
import numpy as np

reader = ROOT.TMVA.Reader("Silent")
inputs, unused = np.zeros(len(VARIABLES), np.float32), np.zeros(1, np.float32)
for i, variable in enumerate(VARIABLES):
    reader.AddVariable(variable, inputs[i:])
for spectator in SPECTATORS:
    reader.AddSpectator(spectator, unused)
evaluate = {
    "Classification": reader.EvaluateMVA,
    "Multiclass": lambda name: list(reader.EvaluateMulticlass(name)),
    "Regression": lambda name: reader.EvaluateRegression(name)[0],
}[analysis]
scores, X = {}, np.load("X.npy")
for name, path in paths.items():
    reader.BookMVA(name, path)
    scores[name] = []
    for inputs[:] in X:
        scores[name].append(evaluate(name))
np.savez("scores", **scores)
"""


def train_and_score(run_root, directory, methods, data, weight, X):
    """The Reader's scores of X by name. Weights files are left in `dataset/weights`."""
    analysis = {"binary": "Classification"}.get(data.task.kind, data.task.kind.title())
    classes = {name.title(): data.labels == label for label, name in data.task.names.items()}
    with uproot.recreate(directory / "training.root") as file:
        for name, rows in classes.items():
            columns = dict(zip("abc", data.X[rows].T, strict=True), weight=weight[rows])
            columns["target"] = data.y[rows].astype(np.float32)
            file.mktree(name, {key: a.dtype for key, a in columns.items()}).extend(columns)
    (directory / "methods.json").write_text(json.dumps([analysis, list(classes), methods]))
    return _scores(run_root, directory, f"VARIABLES = ['a', 'second := 1 * b', 'c']\n{_SCRIPT}", X)


def reader_scores(run_root, directory, paths, variables, spectators, X):
    """The Reader's scores of X with existing two-class weights files, by name."""
    given = "Classification", {name: str(path) for name, path in paths.items()}
    setup = f"analysis, paths, VARIABLES, SPECTATORS = {(*given, variables, spectators)}"
    return _scores(run_root, directory, setup, X)


def _scores(run_root, directory, setup, X):
    np.save(directory / "X.npy", X)
    run_root(setup + _READER)
    with np.load(directory / "scores.npz") as scores:
        return dict(scores)
