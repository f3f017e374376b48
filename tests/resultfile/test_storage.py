import json
import sys
from dataclasses import replace

import numpy as np
import pytest
import uproot
from lightgbm import LGBMClassifier
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import ensemble, preprocessing
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.feature_selection import RFECV, SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    TunedThresholdClassifierCV,
)
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier
from studies import gaussians
from xgboost import XGBClassifier

import rootcv
from rootcv import BDT, RootCVError, RootCVWarning
from rootcv.classifiers import adapter
from rootcv.classifiers.fisher import Fisher
from rootcv.classifiers.storage import archive
from rootcv.classifiers.storage.boosters import booster_from, booster_text
from rootcv.classifiers.svm import SVM
from rootcv.resultfile import stored_model

DATA = gaussians(200, weighted=False, ids=False)
FRESH = gaussians(100, seed=1).X


def scaled(classifier):
    return make_pipeline(preprocessing.StandardScaler(), classifier)


CLASSIFIERS = {
    "AdaBoost BDT": BDT(5, boost="ada"),
    "SVM": SVM(),
    "linear SVM": SVM(kernel="linear"),
    "Fisher": Fisher(),
    "XGBoost": XGBClassifier(n_estimators=3),
    "XGBoost, pruned": XGBClassifier(n_estimators=3, tree_method="exact", gamma=2),
    "LightGBM": LGBMClassifier(n_estimators=3),
    "pipeline to BDT": make_pipeline(PCA(2), BDT(5)),
    "pipeline to XGBoost": scaled(XGBClassifier(n_estimators=3)),
    "pipeline to LightGBM": scaled(LGBMClassifier(n_estimators=3)),
    "long pipeline": make_pipeline(
        SimpleImputer(),
        preprocessing.FunctionTransformer(np.arcsinh),
        preprocessing.QuantileTransformer(n_quantiles=20),
        preprocessing.PolynomialFeatures(),
        preprocessing.RobustScaler(),
        LogisticRegression(),
    ),
    "selection": make_pipeline(SelectKBest(k=2), GaussianNB()),
    "tree": DecisionTreeClassifier(max_depth=3),
    "forest": ensemble.RandomForestClassifier(3),
    "extra trees": ensemble.ExtraTreesClassifier(3),
    "gradient boosting": ensemble.GradientBoostingClassifier(n_estimators=3),
    "histogram boosting": ensemble.HistGradientBoostingClassifier(max_iter=3),
    "AdaBoost": ensemble.AdaBoostClassifier(n_estimators=3),
    "bagging": ensemble.BaggingClassifier(n_estimators=3, max_features=2),
    "voting": ensemble.VotingClassifier([("a", BDT(3)), ("b", GaussianNB())], voting="soft"),
    "stacking": ensemble.StackingClassifier([("a", BDT(3)), ("b", SVC())], GaussianNB(), cv=2),
    "calibrated": CalibratedClassifierCV(BDT(3), cv=2),
    "isotonic": CalibratedClassifierCV(LinearSVC(), cv=2, method="isotonic"),
    "SVC": scaled(SVC()),
    "grid search": GridSearchCV(LogisticRegression(), {"C": [1, 2]}, cv=2, scoring="roc_auc"),
    "SGD": SGDClassifier(),
    "network": scaled(MLPClassifier((4,), tol=0.1)),
    "neighbours": KNeighborsClassifier(),
    "LDA": LinearDiscriminantAnalysis(),
    "QDA": QuadraticDiscriminantAnalysis(),
}


def fitted(name):
    return rootcv.cross_validate(CLASSIFIERS[name], DATA, 2).model.classifiers[0]


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_classifier_comes_back_without_pickle(name, tmp_path, monkeypatch):
    cv = rootcv.cross_validate(CLASSIFIERS[name], DATA, 2)
    path = cv.model.write(tmp_path / "model.root")
    with monkeypatch.context() as patch:
        cv.model.predict(FRESH, assume_new=True)  # numba keeps its compiled code in pickles
        for function in ("load", "loads"):
            patch.setattr(f"pickle.{function}", None)
        model = rootcv.read(path)
    assert_array_equal(
        model.predict(FRESH, assume_new=True), cv.model.predict(FRESH, assume_new=True)
    )
    assert_allclose(model.predict(DATA.X[::-1]), cv.scores[::-1], atol=1e-6)
    assert repr(model.classifiers[1]) == repr(cv.model.classifiers[1])


class Homemade(GaussianNB):
    pass


@pytest.mark.parametrize(
    ("classifier", "cause"),
    [
        (Homemade(), "Homemade"),
        (make_pipeline(preprocessing.FunctionTransformer(lambda X: X), BDT(3)), "<lambda>"),
        (LGBMClassifier(n_estimators=2, linear_tree=True), "linear trees"),
    ],
)
def test_an_unstorable_classifier_costs_no_result(classifier, cause, tmp_path):
    cv = rootcv.cross_validate(classifier, DATA, 2)
    with pytest.warns(RootCVWarning, match=f"could not be stored.*{cause}.*Everything else"):
        back = rootcv.read(cv.write(tmp_path / "cv.root"))
    assert back.metrics == cv.metrics
    assert_array_equal(back.scores, cv.scores)
    for use in (
        lambda: back.model.predict(FRESH, assume_new=True),
        lambda: back.model.evaluate(DATA),
        lambda: back.model.apply("data.root", tmp_path / "scores.root"),
        lambda: back.model.write(tmp_path / "model.root"),
        lambda: cv.model.write(tmp_path / "model.root"),
    ):
        with pytest.raises(RootCVError, match=cause):
            use()
    assert list(tmp_path.iterdir()) == [tmp_path / "cv.root"]


def test_a_classifier_that_reloads_with_other_scores_is_not_trusted(tmp_path, monkeypatch):
    cv = rootcv.cross_validate(LogisticRegression(), DATA, 2)
    path, load = cv.write(tmp_path / "cv.root"), archive.from_bytes

    def drifting(stored):
        classifier = load(stored)
        classifier.intercept_ += 0.01
        return classifier

    monkeypatch.setattr(archive, "from_bytes", drifting)
    back = rootcv.read(path)
    with pytest.raises(RootCVError, match=r"cannot be restored.*other scores"):
        back.model.predict(FRESH, assume_new=True)
    with pytest.warns(RootCVWarning, match="other scores"):
        cv.write(path)


def test_a_result_opens_without_the_library_of_its_classifier(tmp_path, monkeypatch):
    cv = rootcv.cross_validate(CLASSIFIERS["XGBoost"], DATA, 2)
    path = cv.write(tmp_path / "cv.root")
    monkeypatch.setitem(sys.modules, "xgboost.sklearn", None)
    back = rootcv.read(path)
    assert back.metrics == cv.metrics
    with pytest.raises(RootCVError, match=r"cannot be restored.*xgboost"):
        back.model.predict(FRESH, assume_new=True)
    with pytest.raises(RootCVError, match="is an input"):
        back.write(path)


def test_a_type_outside_the_list_is_never_built(tmp_path):
    step = preprocessing.FunctionTransformer(eval)
    with pytest.raises(RootCVError, match=r"builtins.eval, which rootcv does not load"):
        archive.from_bytes(archive.to_bytes(step))


def rewritten(model, path, array, value):
    """A file with one other number in an array, and a checksum that fits it."""
    stored = stored_model.StoredModel.of(model)
    if place := stored.record["scorers"][0]["parts"][0]["estimator"]["forest_"].get(array):
        stored.tables[place["table"]]["value"][place["start"] + 1] = value
    else:
        stored.tables["training_events"][array][1] = value
    with uproot.recreate(path) as file:
        file["rootcv"] = json.dumps({"format": 2, "kind": "model", "model": stored.write(file)})
    return path


@pytest.mark.parametrize(
    ("array", "value", "cause"),
    [
        ("leaf", 99, "child index is out of range"),
        ("leaf", -1, "child index is out of range"),
        ("variable", 3, "variable index is out of range"),
        ("n_splits", 1000, "lengths of its arrays"),
        ("value", np.inf, "not a number"),
        ("fold", 2, "fold of a training event"),
    ],
)
def test_a_tampered_forest_is_refused(array, value, cause, tmp_path):
    model = rootcv.cross_validate(BDT(3), DATA, 2).model
    with pytest.raises(RootCVError, match=f"Cannot read.*{cause}"):
        rootcv.read(rewritten(model, tmp_path / "m.root", array, value))


def test_tampered_formulas_are_refused(tmp_path):
    model = rootcv.cross_validate(BDT(3), DATA, 2).model
    model = replace(model, recipe=replace(model.recipe, variables=("a",)))
    with pytest.raises(RootCVError, match="one formula per variable"):
        rootcv.read(model.write(tmp_path / "m.root"))


def test_a_change_that_leaves_a_valid_model_is_noticed(tmp_path):
    model = rootcv.cross_validate(BDT(3), DATA, 2).model
    path = model.write(tmp_path / "m.root")
    with uproot.open(path) as file:
        record, values = json.loads(file["rootcv"]), file["model/float32/value"].array(library="np")
    with uproot.update(path) as file:
        file.mktree("model/float32", {"value": -values})
    with pytest.raises(RootCVError, match="changed after it was written"):
        rootcv.read(path)
    record["model"]["recipe"]["variables"].reverse()
    with uproot.update(model.write(path, overwrite=True)) as file:
        file["rootcv"] = json.dumps(record)
    with pytest.raises(RootCVError, match="changed after it was written"):
        rootcv.read(path)


FAULTS = [("child", 10**6), ("child", -(10**6)), ("child", 0), ("variable", 3), ("variable", -5)]


@pytest.mark.parametrize(("what", "value"), FAULTS)
def test_a_tampered_scikit_learn_tree_is_refused(what, value):
    names = ("tree", "forest", "gradient boosting", "AdaBoost", "bagging")
    classifiers = list(map(fitted, names))
    for classifier in classifiers:
        tree = np.ravel(np.array(getattr(classifier, "estimators_", [classifier]), object))[
            -1
        ].tree_
        (tree.children_right if what == "child" else tree.feature)[0] = value
    boosted = fitted("histogram boosting")
    boosted._predictors[1][0].nodes["left" if what == "child" else "feature_idx"][:1] = np.array(
        [value]
    )
    for classifier in (*classifiers, boosted):
        with pytest.raises(RootCVError, match=f"damaged: a {what} index"):
            archive.from_bytes(archive.to_bytes(scaled(classifier)))


@pytest.mark.parametrize(("what", "value"), FAULTS)
def test_a_tampered_booster_is_refused(what, value):
    document = json.loads(booster_text("xgboost", fitted("XGBoost").get_booster()))
    tree = document["learner"]["gradient_booster"]["model"]["trees"][1]
    tree["left_children" if what == "child" else "split_indices"][0] = value
    key = "\nleft_child=" if what == "child" else "\nsplit_feature="
    before, _, after = booster_text("lightgbm", fitted("LightGBM").booster_).partition(key)
    texts = {
        "xgboost": json.dumps(document),
        "lightgbm": f"{before}{key}{value} {after.partition(' ')[2]}",
    }
    for library, text in texts.items():
        with pytest.raises(RootCVError, match=f"damaged: a {what} index"):
            booster_from(library, text)


def test_a_tampered_number_of_threads_is_not_used():
    booster = fitted("LightGBM").set_params(n_jobs=10**6)
    assert archive.from_bytes(archive.to_bytes(booster)).get_params()["n_jobs"] == 1


def test_a_size_that_no_memory_holds_is_refused(tmp_path, monkeypatch):
    path = rootcv.cross_validate(GaussianNB(), DATA, 2).model.write(tmp_path / "model.root")
    monkeypatch.setattr(archive, "from_bytes", lambda _: np.empty(2**58))
    with pytest.raises(RootCVError, match="damaged, or too large"):
        rootcv.read(path)


def test_tampered_support_vectors_and_neighbours_are_refused(tmp_path, monkeypatch):
    model = rootcv.cross_validate(SVC(), DATA, 2).model
    model.classifiers[0]._n_support[1] = 10**8
    damaged = replace(model, examples=model.examples[:1])
    with monkeypatch.context() as patch:
        patch.setattr(adapter, "score", lambda *_: np.zeros(1))
        patch.setattr(archive, "secure", id)
        path = damaged.write(tmp_path / "model.root")
    with pytest.raises(RootCVError, match=r"Cannot read.*support vectors do not fit"):
        rootcv.read(path)
    neighbours = fitted("neighbours")
    neighbours._y[0] = 10**8
    with pytest.raises(RootCVError, match="class index"):
        archive.from_bytes(archive.to_bytes(neighbours))


@pytest.mark.parametrize(
    "wrapper",
    [
        RFECV(LogisticRegression(), cv=2, scoring="roc_auc"),
        OneVsRestClassifier(BDT(3)),
        TunedThresholdClassifierCV(BDT(3), cv=2),
        FixedThresholdClassifier(BDT(3)),
        XGBClassifier(n_estimators=30, early_stopping_rounds=1),
        LGBMClassifier(n_estimators=30, early_stopping_rounds=1, learning_rate=0.9),
    ],
    ids=lambda wrapper: type(wrapper).__name__,
)
def test_wrappers_and_early_stopping_are_stored_when_trained_with_weights(wrapper, tmp_path):
    data = gaussians(300)
    cv = rootcv.cross_validate(wrapper, data, 2)
    model = rootcv.read(cv.model.write(tmp_path / "model.root"))
    assert_allclose(model.predict(data), cv.scores, atol=1e-6)
