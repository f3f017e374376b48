"""Makes the small files of toy data that later releases must still open.

Run `python tests/stored/make.py` after raising the format version. It adds the files of the new
format and their scores to `expected.json`. Keep those of every released format.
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
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from xgboost import XGBClassifier

    from rootcv.classifiers.fisher import Fisher
    from rootcv.classifiers.svm import SVM

    data = stored_events()
    yield "cv", rootcv.cross_validate(BDT(4), replace(data, event_id=None), 2)
    space = {"n_trees": Range(2, 5), "max_depth": Range(1, 3)}
    yield "tuning", rootcv.tune(BDT(4), data, space, 2, inner_folds=2, trials=3)
    for name, classifier in {
        "adaboost": BDT(4, boost="ada", max_depth=2),
        "svm": SVM(),
        "fisher": Fisher(),
        "sklearn": make_pipeline(StandardScaler(), RandomForestClassifier(2, max_depth=2)),
        "xgboost": XGBClassifier(n_estimators=2, max_depth=2),
        "lightgbm": LGBMClassifier(n_estimators=2, min_child_samples=5),
    }.items():
        yield f"model_{name}", rootcv.cross_validate(classifier, data, Folds.stratified(2)).model


def main():
    index, data = STORED / "expected.json", stored_events()
    expected = json.loads(index.read_text()) if index.exists() else {}
    for name, study in studies():
        path = study.write(STORED / f"format{FORMAT_VERSION}_{name}.root")
        model = getattr(study, "model", study)
        expected[path.name] = {"type": type(study).__name__} | {
            key: model.predict(X[::8], data.event_id[::8], assume_new=True).round(8).tolist()
            for key, X in {"training": data.X, "new": data.X + 1}.items()
        }
    lines = [f"  {json.dumps(name)}: {json.dumps(entry)}" for name, entry in expected.items()]
    index.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
