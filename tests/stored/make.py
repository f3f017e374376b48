"""Makes the small files of toy data that later releases must still open.

Run `python tests/stored/make.py` after raising the format version. It adds the files of the new
format and their scores to `expected.json`. Those of a released format are never made again.
"""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np

import rootcv
from rootcv import BDT, Folds, Range
from rootcv.io.output import FORMAT_VERSION

STORED = Path(__file__).parent


def stored_events():
    """Toy data from integer arithmetic, which no release of numpy will change."""
    number = np.arange(80)
    y = (number < 40).astype(int)
    X = number[:, None] * [37, 53] % [83, 89] / 32 + y[:, None] * [1, 0.5]
    return rootcv.Dataset.from_arrays(X, y, variables=["a", "b"], event_id=2**40 + number * 7 // 5)


def studies():
    from lightgbm import LGBMClassifier
    from sklearn.ensemble import StackingClassifier
    from sklearn.naive_bayes import GaussianNB
    from xgboost import XGBClassifier

    def labelled(*truth, **task):
        ids = [np.arange(80) % 3, data.event_id]
        return rootcv.Dataset.from_arrays(
            data.X, *truth, variables=["a", "b"], event_id=ids, **task
        )

    def model(estimator, events):
        return rootcv.cross_validate(estimator, events, Folds.stratified(2)).model

    data = stored_events()
    classes = labelled(np.arange(80) // 27, classes=["u", "v", "w"])
    target = labelled(target=data.X @ [3, 1])
    categories = labelled(data.y, categories={"low": "a < 1.75", "high": "a >= 1.75"})
    yield "cv", rootcv.cross_validate(BDT(4), replace(data, event_id=None), 2, flat_in="b")
    space = {"n_trees": Range(2, 5), "max_depth": Range(1, 3)}
    yield "tuning", rootcv.tune(BDT(4), categories, space, 2, inner_folds=2, trials=3)
    yield "classes", rootcv.cross_validate(BDT(4), classes, 2)
    members = [rootcv.BDTRegressor(4), rootcv.MLPRegressor((3,), n_steps=20)]
    yield "regression", rootcv.cross_validate(rootcv.EnsembleRegressor(members), target, 2)
    own = [
        BDT(4, boost="ada", max_depth=2),
        rootcv.MLP((3,), n_steps=20),
        rootcv.SVM(),
        rootcv.tmva.Fisher(),
    ]
    yield "model_ensemble", model(rootcv.Ensemble(own), data)
    yield "model_transformed", model(rootcv.tmva.method("LD", "VarTransform=N,G,D"), data)
    stacked = [
        ("a", BDT(4)),
        ("b", XGBClassifier(n_estimators=2, max_depth=2)),
        ("c", LGBMClassifier(n_estimators=2, min_child_samples=5, verbose=-1)),
    ]
    stack = StackingClassifier(stacked, GaussianNB(), cv=2)
    yield "model_nested", model(stack, classes)


def scores(model, X):
    """Of every eighth event."""
    return model.predict(
        {"a": X[::8, 0], "b": X[::8, 1]}, stored_events().event_id[::8], assume_new=True
    )


def main():
    index, data = STORED / "expected.json", stored_events()
    expected = json.loads(index.read_text()) if index.exists() else {}
    for name, study in studies():
        path = study.write(STORED / f"format{FORMAT_VERSION}_{name}.root")
        model = getattr(study, "model", study)
        expected[path.name] = {"type": type(study).__name__} | {
            key: scores(model, X).round(8).tolist()
            for key, X in {"training": data.X, "new": data.X + 1}.items()
        }
    lines = [f"  {json.dumps(name)}: {json.dumps(entry)}" for name, entry in expected.items()]
    index.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
