"""Other libraries' estimators that split their events, pass weights on, or learn other tasks."""

from dataclasses import replace

import numpy as np
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import StackingClassifier
from sklearn.feature_selection import RFE, RFECV
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    GroupKFold,
    TunedThresholdClassifierCV,
)
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from studies import gaussians, regression, tampered, three_classes
from xgboost import XGBClassifier, XGBRegressor
from xgboost.callback import EarlyStopping

import rootcv
from rootcv import BDT, SVM, Dataset, RootCVError, cross_validate

LINE, TREE = LogisticRegression(), DecisionTreeClassifier(min_samples_leaf=10)


def named(estimator):
    return " ".join(repr(estimator).split())[:50]


def roc(cv):
    return cv.metrics["roc_integral"].mean


class FirstHalf(ClassifierMixin, BaseEstimator):
    """Keeps the last rows to itself, as Keras's validation_split does."""

    def fit(self, X, y):
        self.tree_ = DecisionTreeClassifier(min_samples_leaf=10).fit(
            X[: len(X) // 2], y[: len(X) // 2]
        )
        return self

    def predict_proba(self, X):
        return self.tree_.predict_proba(X)


@pytest.mark.parametrize(
    "wrapper",
    [
        GridSearchCV(TREE, {"max_depth": [1, 8]}),
        CalibratedClassifierCV(TREE),
        make_pipeline(StandardScaler(), StackingClassifier([("tree", TREE)])),
        FirstHalf(),
    ],
    ids=named,
)
def test_samples_in_a_row_train_as_shuffled_ones_do(wrapper):
    rng = np.random.default_rng(0)
    sample = np.minimum(np.arange(1500) // 150, 5)  # five backgrounds, then the signal
    X, y = rng.normal(size=(1500, 5)) + 3 * np.eye(6, 5)[sample], sample == 5
    ordered, shuffled = (
        roc(cross_validate(wrapper, Dataset.from_arrays(X[rows], y[rows], event_id=rows), 3))
        for rows in (np.arange(1500), rng.permutation(1500))
    )
    assert ordered == pytest.approx(shuffled, abs=0.025)
    assert ordered > 0.88


@pytest.mark.parametrize("split", [5, GroupKFold(3)])
def test_an_inner_split_keeps_the_candidates_of_an_event_together(split):
    events, rows = gaussians(shift=1.5), np.tile(np.arange(600), 3)
    data = Dataset.from_arrays(events.X[rows], events.y[rows], event_id=rows)
    search = GridSearchCV(DecisionTreeClassifier(), {"max_depth": [None, 2]}, cv=split)
    cv = cross_validate(search, data, 2)
    assert [fitted.best_params_ for fitted in cv.model.classifiers] == [{"max_depth": 2}] * 2


@pytest.mark.parametrize(
    "wrapper",
    [
        RFE(LINE),
        RFECV(LINE, cv=2),
        RFECV(LINE, cv=2, scoring="roc_auc"),
        OneVsRestClassifier(LINE),
        OneVsRestClassifier(BDT(10)),
        OneVsOneClassifier(LINE),
        FixedThresholdClassifier(LINE),
        TunedThresholdClassifierCV(LINE, cv=2, thresholds=5),
        make_pipeline(StandardScaler(), OneVsRestClassifier(XGBClassifier(n_estimators=5))),
        make_pipeline(StandardScaler(), GridSearchCV(OneVsRestClassifier(LINE), {"verbose": [0]})),
    ],
    ids=named,
)
def test_weights_reach_the_estimator_within_a_wrapper(wrapper, tmp_path):
    data, heavy = gaussians(shift=2), np.arange(600) % 4 == 0
    data.X[heavy] *= -1  # the few heavy events contradict all the others
    cv = cross_validate(wrapper, replace(data, weight=np.where(heavy, 1000.0, 1.0)), 2)
    assert roc(cv) > 0.8
    cv.write(tmp_path / "out.root")
    assert_allclose(rootcv.read(tmp_path / "out.root").model.predict(cv.data), cv.scores, atol=1e-6)


@pytest.mark.parametrize(
    "booster",
    [
        XGBClassifier(n_estimators=999, early_stopping_rounds=3),
        XGBClassifier(n_estimators=999, callbacks=[EarlyStopping(rounds=3)]),
        LGBMClassifier(n_estimators=999, early_stopping_rounds=3),
        LGBMClassifier(n_estimators=999, n_iter_no_change=3),
        make_pipeline(
            FunctionTransformer(lambda X: 100 - X[:, :2]),
            LGBMClassifier(n_estimators=999, early_stopping_round=3),
        ),
    ],
    ids=["XGBoost", "callback", "LightGBM", "alias", "pipeline"],
)
def test_boosters_stop_early_on_a_part_of_the_training_events(booster):
    data = gaussians(shift=2)
    cv = cross_validate(booster, data, 2)
    for fitted in cv.model.classifiers:
        last = fitted[-1] if hasattr(fitted, "steps") else fitted
        assert 1 < (getattr(last, "best_iteration_", None) or last.best_iteration) < 100
    assert roc(cv) > 0.85
    assert "to decide when to stop" in " ".join(cv.notes)
    rows = cv.fold == 0
    assert_array_equal(
        cross_validate(booster, tampered(data, rows), 2).scores[rows], cv.scores[rows]
    )


@pytest.mark.parametrize(
    "regressor",
    [
        LinearRegression(),
        RFE(LGBMRegressor(n_estimators=30), n_features_to_select=2),
        XGBRegressor(early_stopping_rounds=3),
        make_pipeline(StandardScaler(), LGBMRegressor(early_stopping_rounds=3)),
    ],
    ids=named,
)
def test_any_regressor_learns_a_target(regressor, capfd):
    assert cross_validate(regressor, regression(), 2).metrics["rmse"].mean < 5
    assert not capfd.readouterr().out


@pytest.mark.parametrize(
    "classifier",
    [LINE, OneVsRestClassifier(LINE), XGBClassifier(early_stopping_rounds=3)],
    ids=named,
)
def test_any_classifier_gives_probabilities_of_several_classes(classifier):
    cv = cross_validate(classifier, three_classes(), 2)
    assert_allclose(cv.scores.sum(axis=1), 1, rtol=1e-14)
    assert roc(cv) > 0.68


@pytest.mark.parametrize(
    ("estimator", "data", "cause"),
    [
        (BDT(), regression, "BDTRegressor"),
        (LinearRegression(), three_classes, "it is a regressor"),
        (SVM(), three_classes, "SVM takes two classes"),
        (SVC(), three_classes, "no predict_proba"),
        (RFECV(XGBClassifier(early_stopping_rounds=3)), gaussians, "inside RFECV cannot"),
        (KNeighborsRegressor(), regression, "cannot be given event weights"),
    ],
)
def test_the_wrong_kind_is_refused(estimator, data, cause):
    with pytest.raises(RootCVError, match=cause):
        cross_validate(estimator, data())
