"""Several classes, regression, categories, score maps and many variables in the result file."""

import json
from dataclasses import fields, replace

import numpy as np
import pytest
import uproot
from lightgbm import LGBMClassifier, LGBMRegressor
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import ensemble, linear_model, neighbors, svm
from studies import gaussians
from xgboost import XGBClassifier, XGBRegressor

import rootcv
from rootcv import BDT, Dataset, RootCVError
from rootcv.classifiers.ensemble import Ensemble
from rootcv.classifiers.storage import archive
from rootcv.classifiers.storage.boosters import booster_from, booster_text
from rootcv.mlp.estimator import MLP, MLPRegressor
from rootcv.resultfile import event_tree

TOY = gaussians(600)
LABELS, TARGET = TOY.y + (TOY.X[:, 1] > 0.5), TOY.X[:, 0] * 30.0 + TOY.X[:, 1] + 1e3
CLASSES = ["ggH", "VBF", "t-tbar"]
CATEGORIES = {"low": "c < 0", "high": "c >= 0"}


def events(*truth, weight=TOY.weight, **more):
    spectators = {"mass": TOY.X[:, 0] + TOY.X[:, 2], "target": TOY.y, "category": TOY.y}
    ids = [np.arange(600) % 7, TOY.event_id]
    common = {"variables": TOY.variables, "event_id": ids, "spectators": spectators}
    return Dataset.from_arrays(TOY.X, *truth, weight=weight, **common, **more)


def validated(estimator, data, **options):
    return rootcv.cross_validate(estimator, data, 2, **options)


STUDIES = {
    "classes": lambda: validated(BDT(5), events(LABELS, classes=CLASSES)),
    "two classes": lambda: validated(BDT(5), events(TOY.y, classes=CLASSES[:2])),
    "versus": lambda: STUDIES["classes"]().versus("VBF", "ggH"),
    "regression": lambda: validated(rootcv.BDTRegressor(5), events(target=TARGET)),
    "categories": lambda: validated(BDT(5), events(TOY.y, categories=CATEGORIES)),
    "one category": lambda: STUDIES["categories"]().category("high"),
    "flat": lambda: validated(BDT(5), events(TOY.y), flat="signal"),
    "flat in": lambda: validated(BDT(5), events(TOY.y, categories=CATEGORIES), flat_in="mass"),
    "network": lambda: validated(MLP((4,), n_steps=20), events(LABELS, classes=CLASSES)),
    "network regression": lambda: validated(MLPRegressor((4,), n_steps=20), events(target=TARGET)),
    "ensemble": lambda: validated(
        Ensemble([BDT(5), MLP((4,), n_steps=20), linear_model.LogisticRegression()]), events(TOY.y)
    ),
}


def assert_same(back, cv):
    assert str(back) == str(cv) and str(back.data) == str(cv.data)
    for one, other in [(back, cv), (back.data, cv.data), (back.model, cv.model)]:
        for name in {field.name for field in fields(other)} - {"data", "model", "read_from"}:
            found, expected = getattr(one, name), getattr(other, name)
            if isinstance(expected, np.ndarray):
                assert_array_equal(found, expected, strict=True, err_msg=name)
            elif name not in ("scorers", "rule"):
                np.testing.assert_equal(found, expected, err_msg=name)
    assert repr(back.model.classifiers) == repr(cv.model.classifiers)
    assert_array_equal(back.model.predict(back.data), cv.model.predict(cv.data))


@pytest.mark.parametrize("name", STUDIES)
def test_every_kind_of_result_comes_back_whole(name, tmp_path):
    cv = replace(STUDIES[name](), study_text='variables = ["a"]  # η\n')
    assert_same(rootcv.read(cv.write(tmp_path / "cv.root")), cv)


@pytest.mark.parametrize(
    "estimator", [BDT(3), MLP((4,), n_steps=20), rootcv.SVM(), rootcv.tmva.Fisher()]
)
def test_our_own_estimators_need_no_other_librarys_format(estimator, tmp_path, monkeypatch):
    cv = validated(estimator, TOY)
    monkeypatch.setattr(archive, "skops", None)
    assert_same(rootcv.read(cv.write(tmp_path / "cv.root")), cv)


def test_a_tuning_by_category_comes_back_whole(tmp_path):
    space = {"layers": [(2,), (3, 2)], "learning_rate": rootcv.Range(0.005, 0.02)}
    data = events(TOY.y, categories=CATEGORIES)
    tuned = rootcv.tune(MLP((2,), n_steps=20), data, space, 2, inner_folds=2, trials=3)
    back = rootcv.read(tuned.write(tmp_path / "tuned.root"))
    assert_same(back.cv, tuned.cv)
    assert str(back) == str(tuned)
    for name in ("trials", "choices", "fold_params", "best_params", "space"):
        assert getattr(back, name) == getattr(tuned, name)
    with uproot.open(tmp_path / "tuned.root") as file:
        expected = [str(params["high"]["layers"]) for params in tuned.fold_params]
        assert file["folds/high_layers"].array().tolist() == expected
        assert file["trials/category"].array().tolist() == [t.category for t in tuned.trials]


def test_a_variable_beyond_the_last_branch_is_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(event_tree, "_MOST_BRANCHES", 2)
    cv = validated(BDT(3), TOY)
    assert_same(rootcv.read(cv.write(tmp_path / "cv.root")), cv)


@pytest.mark.root
def test_root_reads_classes_categories_and_targets(run_root, tmp_path, monkeypatch):
    monkeypatch.setattr(event_tree, "_MOST_BRANCHES", 1)
    several = validated(BDT(5), events(LABELS, classes=CLASSES, categories=CATEGORIES))
    regression = STUDIES["regression"]()
    replace(several, study_text="a study").write(tmp_path / "several.root")
    regression.write(tmp_path / "regression.root")
    printed = run_root("""
import json
f, g = ROOT.TFile("several.root"), ROOT.TFile("regression.root")
events = f.Get("dataset/TestTree")
names = lambda tree: [e.GetLeaf("name").GetValueString() for e in f.Get(tree)]
print(json.dumps({
    "several": [[e.classID, e.category, e.BDT_t_M_tbar, e.more_variables[1]] for e in events],
    "regression": [[e.target, e.BDTRegressor] for e in g.Get("dataset/TestTree")],
    "names": [names("classes"), names("categories"), str(f.Get("study").GetString())],
    "curve": [list(f.Get("roc/class_VBF").GetY()), list(f.Get("roc/class_VBF").GetX())],
}))""")
    found, data = json.loads(printed), several.data
    expected = [data.y, data.category, several.scores[:, 2], data.X[:, 2]]
    assert_array_equal(np.transpose(found["several"]), expected)
    assert_array_equal(np.transpose(found["regression"]), [TARGET, regression.scores])
    assert found["names"] == [CLASSES, list(CATEGORIES), "a study"]
    pooled = rootcv.metrics.roc_integral(data.y == 1, several.scores[:, 1], data.weight)
    assert np.trapezoid(*found["curve"]) == pytest.approx(pooled)


OTHERS = [
    (XGBClassifier(n_estimators=2), XGBRegressor(n_estimators=2)),
    (XGBClassifier(n_estimators=2, num_parallel_tree=2), XGBRegressor(booster="gblinear")),
    (LGBMClassifier(n_estimators=2), LGBMRegressor(n_estimators=2)),
    (ensemble.RandomForestClassifier(2), ensemble.RandomForestRegressor(2)),
    (
        ensemble.GradientBoostingClassifier(n_estimators=2),
        ensemble.GradientBoostingRegressor(n_estimators=2),
    ),
    (
        ensemble.HistGradientBoostingClassifier(max_iter=2),
        ensemble.HistGradientBoostingRegressor(max_iter=2),
    ),
    (linear_model.LogisticRegression(), linear_model.Ridge()),
    (neighbors.KNeighborsClassifier(), neighbors.KNeighborsRegressor()),
    (ensemble.BaggingClassifier(svm.SVC(), 2), svm.SVR()),
]


@pytest.mark.parametrize(("classifier", "regressor"), OTHERS)
def test_other_libraries_estimators_for_these_tasks_are_stored(classifier, regressor, tmp_path):
    for estimator, data in [
        (classifier, events(np.arange(600) // 200, weight=None, classes=CLASSES)),
        (regressor, events(target=TARGET, weight=None)),
    ]:
        cv = validated(estimator, data)
        model = rootcv.read(cv.model.write(tmp_path / "model.root"))
        assert_allclose(model.predict(data), cv.scores, 1e-6, 1e-6)


def test_a_tampered_number_of_classes_is_refused():
    xgboost = XGBClassifier(n_estimators=2).fit(TOY.X, LABELS).get_booster()
    lightgbm = LGBMClassifier(n_estimators=2, verbose=-1).fit(TOY.X, LABELS).booster_
    for library, booster, old, new in [
        ("xgboost", xgboost, '_param":{"num_class":"3"', '_param":{"num_class":"9"'),
        ("xgboost", xgboost, '"tree_info":[0,1,2', '"tree_info":[0,1,9'),
        ("lightgbm", lightgbm, "num_class:3", "num_class:9"),
        ("lightgbm", lightgbm, "num_tree_per_iteration=3", "num_tree_per_iteration=6"),
    ]:
        with pytest.raises(RootCVError, match="damaged"):
            booster_from(library, booster_text(library, booster).replace(old, new))
    boosted = ensemble.GradientBoostingClassifier(n_estimators=2).fit(TOY.X, LABELS)
    boosted.estimators_ = np.tile(boosted.estimators_, 2)
    machine = svm.SVC().fit(TOY.X, LABELS)
    machine._intercept_ = machine._intercept_[:1]
    for estimator in (boosted, machine):
        with pytest.raises(RootCVError, match="damaged"):
            archive.from_bytes(archive.to_bytes(estimator))
