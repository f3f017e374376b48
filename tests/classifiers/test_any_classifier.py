import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import sklearn
from lightgbm import LGBMClassifier
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import ensemble
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from studies import gaussians, rescaled, tampered
from threadpoolctl import threadpool_info, threadpool_limits
from xgboost import XGBClassifier

from rootcv import BDT, SVM, Range, RootCVError, cross_validate, tune
from rootcv.classifiers.adapter import one_thread
from rootcv.tuning.resolve import resolve_space

PIPELINE = make_pipeline(StandardScaler(), LogisticRegression())
CLASSIFIERS = [
    BDT(20),
    SVM(),
    SVM(max_exact=0, n_components=30),
    XGBClassifier(n_estimators=10, subsample=0.7),
    LGBMClassifier(n_estimators=10),
    ensemble.AdaBoostClassifier(n_estimators=10),
    ensemble.RandomForestClassifier(10, n_jobs=-1),
    ensemble.HistGradientBoostingClassifier(max_iter=10),
    PIPELINE,
    make_pipeline(StandardScaler(), BDT(20)),
]
each_classifier = pytest.mark.parametrize("classifier", CLASSIFIERS, ids=lambda c: type(c).__name__)


@each_classifier
def test_negative_weights_train_and_are_counted(classifier):
    data = replace(gaussians(400, shift=2), weight=np.where(np.arange(400) % 5, 1.0, -1.0))
    cv = cross_validate(classifier, data, 3)
    signed = isinstance(classifier[-1] if hasattr(classifier, "steps") else classifier, BDT)
    assert cv.negative_weights == ("keep" if signed else "drop")
    assert "80 events of negative weight" in cv.notes[0]
    assert cv.data.weight.sum() == 240
    assert cv.metrics["roc_integral"].mean > 0.75


@each_classifier
def test_normalisation_and_workers_do_not_matter(classifier):
    data = gaussians(400, weighted=False)
    expected = cross_validate(classifier, data, 3, n_jobs=1).scores
    assert_array_equal(cross_validate(classifier, data, 3, n_jobs=4).scores, expected)
    for factors in [(1e-6, 1e-6), (1e-4, 1)]:
        scores = cross_validate(classifier, rescaled(data, *factors), 3).scores
        assert_allclose(scores, expected, atol=1e-6)


@pytest.mark.parametrize(
    "classifier", [SVM(), DecisionTreeClassifier(), ensemble.ExtraTreesClassifier(5)], ids=repr
)
def test_the_last_bits_of_rescaled_weights_decide_no_tie(classifier):
    data = gaussians(1500).subset(slice(437, None))
    expected = cross_validate(classifier, data, 3).scores
    for factors in [(1e-6, 1e-6), (1e-4, 1)]:
        assert_array_equal(cross_validate(classifier, rescaled(data, *factors), 3).scores, expected)


def test_classes_are_not_balanced_twice():
    data = gaussians(600).subset(slice(200, None))
    for plain, option in [
        (SVC(), {"class_weight": "balanced"}),
        (LGBMClassifier(n_estimators=5), {"is_unbalance": True}),
    ]:
        a, b = (cross_validate(c, data, 2) for c in (plain, clone(plain).set_params(**option)))
        assert_array_equal(a.scores, b.scores)
        assert not b.notes
    explicit = cross_validate(XGBClassifier(n_estimators=5, scale_pos_weight=3), data, 2)
    assert explicit.notes[0].startswith("scale_pos_weight=3 acted on top")


@pytest.mark.parametrize(
    ("classifier", "space"),
    [
        (SVM(), {"C": Range(0.1, 10, log=True)}),
        (XGBClassifier(n_estimators=5, subsample=0.7), {"max_depth": Range(1, 4)}),
        (PIPELINE, None),
    ],
    ids=["SVM", "XGBoost", "pipeline"],
)
def test_tuning_has_no_leak_no_scale_and_no_dependence_on_workers(classifier, space):
    def tuned(data, n_jobs=2):
        return tune(classifier, data, space, 3, trials=3, n_jobs=n_jobs)

    data = gaussians(300, negative=0.1)
    before = tuned(data, n_jobs=1)
    rows = before.cv.fold == 0
    after = tuned(tampered(data, rows))
    assert after.trials[:3] == before.trials[:3]
    assert after.trials[3:] != before.trials[3:]
    assert_array_equal(after.cv.scores[rows], before.cv.scores[rows])
    assert tuned(data).trials == before.trials
    scaled = tuned(rescaled(data, 1e-4, 30))
    assert scaled.fold_params == before.fold_params
    assert_allclose(scaled.cv.scores, before.cv.scores, atol=1e-6)


@pytest.mark.parametrize("routing", [False, True])
def test_weights_reach_the_last_step_and_the_figure_of_merit(routing):
    data = gaussians(900, shift=2)
    heavy = np.arange(900) % 4 == 0
    data.X[heavy] *= -1  # the few heavy events contradict all the others
    data = replace(data, weight=np.where(heavy, 1000.0, 1.0))
    with sklearn.config_context(enable_metadata_routing=routing):
        tuned = tune(make_pipeline(StandardScaler(), PIPELINE), data, folds=3, trials=2)
    assert min(trial.value for trial in tuned.trials) > 0.85
    assert tuned.held_out.mean > 0.85


@pytest.mark.parametrize(
    "classifier",
    [KNeighborsClassifier(), ensemble.VotingClassifier([("p", PIPELINE)], voting="soft")],
)
def test_a_classifier_without_weights_is_refused_weighted_events(classifier):
    with pytest.raises(RootCVError, match="cannot be given event weights"):
        cross_validate(classifier, gaussians())
    unbalanced = gaussians(weighted=False).subset(slice(100, None))
    assert "not balanced" in cross_validate(classifier, unbalanced).notes[0]


def test_a_stack_is_taken():
    stack = ensemble.StackingClassifier([("line", LogisticRegression())], cv=2)
    assert cross_validate(stack, gaussians(), 2).metrics["roc_integral"].mean > 0.65


class Broken(ClassifierMixin, BaseEstimator):
    def __init__(self, fault="none"):
        self.fault = fault

    def fit(self, X, y, sample_weight=None):
        self.threads_ = {pool["num_threads"] for pool in threadpool_info()}
        return {"raise": {}}.get(self.fault, {"self": self})["self"]

    def decision_function(self, X):
        return X[:, 0] * {"constant": 0, "nan": np.nan}.get(self.fault, 1)


@pytest.mark.parametrize(
    ("classifier", "cause"),
    [
        (Broken("constant"), "constant score"),
        (DummyClassifier(), "constant score"),
        (Broken("nan"), "600 non-finite scores in fold"),
        (Broken("raise"), "Broken failed in fold .: KeyError"),
        (LinearRegression(), "gives no score"),
        (LogisticRegression(C=-1), "'C' parameter"),
    ],
)
def test_a_useless_classifier_is_reported(classifier, cause):
    with pytest.raises(RootCVError, match=cause):
        cross_validate(classifier, gaussians())


def test_useless_trials_are_reported_and_never_chosen():
    tuned = tune(Broken("constant"), gaussians(), {"fault": ["constant", "nan", "none"]}, 2)
    assert tuned.fold_params == [{"fault": "none"}] * 2
    assert sum(bool(trial.failure) for trial in tuned.trials) == 4
    assert "4 trials failed" in str(tuned)
    assert "no untuned result" in str(tuned)
    with pytest.raises(RootCVError, match="Every trial failed"):
        tune(Broken(), gaussians(), {"fault": ["constant", "nan"]}, 2)


def test_each_fold_keeps_to_one_thread():
    before = threadpool_info()
    cv = cross_validate(Broken(), gaussians(), n_jobs=2)
    assert [fitted.threads_ for fitted in cv.model.classifiers] == [{1}] * 5
    assert threadpool_info() == before
    booster = cross_validate(XGBClassifier(n_estimators=2, nthread=8), gaussians(), 2)
    assert booster.model.classifiers[0].get_params()["nthread"] == 1


@pytest.mark.parametrize(
    "classifier", [XGBClassifier(n_estimators=10, subsample=0.7), ensemble.ExtraTreesClassifier(10)]
)
def test_spare_cores_go_to_the_fit_and_change_nothing(classifier, monkeypatch):
    data, fit, threads = gaussians(3000), type(classifier).fit, []

    def counting(self, X, y, sample_weight=None):
        threads.append(self.n_jobs)
        return fit(self, X, y, sample_weight=sample_weight)

    expected = cross_validate(classifier, data, 2, n_jobs=1)
    monkeypatch.setattr(type(classifier), "fit", counting)
    found = cross_validate(classifier, data, 2, n_jobs=7)
    assert threads == [3, 3]
    assert_array_equal(found.scores, expected.scores)
    assert found.model.classifiers[0].n_jobs == expected.model.classifiers[0].n_jobs


def test_a_job_that_outlives_its_caller_leaves_blas_its_threads():
    with threadpool_limits(2), ThreadPoolExecutor(1) as worker:
        before, job = threadpool_info(), one_thread(PIPELINE)
        with one_thread(PIPELINE):
            worker.submit(job.__enter__).result()
        worker.submit(job.__exit__, None, None, None).result()
        assert threadpool_info() == before


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize(
    "endless",
    [XGBClassifier(n_estimators=10**7), LGBMClassifier(n_estimators=10**7)],
    ids=lambda classifier: type(classifier).__name__,
)
def test_ctrl_c_ends_the_fits_of_other_libraries(endless, n_jobs):
    first, fitting = threading.Lock(), []

    def interrupt(X):
        fitting.append(threading.current_thread())
        if first.acquire(blocking=False):
            os.kill(os.getpid(), signal.SIGINT)
        return X

    pipeline = make_pipeline(FunctionTransformer(interrupt), endless)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    second_try = threading.Timer(60, os.kill, [os.getpid(), signal.SIGINT])  # to fail, not hang
    second_try.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            cross_validate(pipeline, gaussians(), 2, n_jobs=n_jobs)
        assert second_try.is_alive()
    finally:
        second_try.cancel()
        signal.signal(signal.SIGINT, handler)
    for thread in fitting:
        thread.join(30)
        assert not thread.is_alive()


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_returns_while_a_fit_that_cannot_be_stopped_runs_on(n_jobs):
    first, released, ended = threading.Lock(), threading.Event(), []

    def stuck(X):
        if first.acquire(blocking=False):
            os.kill(os.getpid(), signal.SIGINT)
        ended.append(released.wait(60))
        return X

    pipeline = make_pipeline(FunctionTransformer(stuck), LogisticRegression())
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            cross_validate(pipeline, gaussians(), 2, n_jobs=n_jobs)
        assert not ended
    finally:
        released.set()
        signal.signal(signal.SIGINT, handler)


@pytest.mark.parametrize(
    "classifier",
    [
        *CLASSIFIERS,
        *(SVM(kernel) for kernel in ("poly", "linear", "multigauss")),
        ensemble.GradientBoostingClassifier(),
        ensemble.ExtraTreesClassifier(),
        DecisionTreeClassifier(),
        KNeighborsClassifier(),
        MLPClassifier(),
        SVC(),
    ],
    ids=lambda classifier: type(classifier).__name__,
)
def test_default_spaces_are_valid_and_know_their_integers(classifier):
    for axis in resolve_space(classifier, None, ["a", "b"]).axes:
        if isinstance(axis.values, Range):
            assert axis.values.integer == isinstance(axis.values.high, int), axis.name


@pytest.mark.parametrize(
    ("classifier", "name", "integer"),
    [
        (SVM(C=1), "C", False),
        (SVC(C=1), "C", False),
        (SVM(), "gamma", False),
        (XGBClassifier(), "min_child_weight", False),
        (XGBClassifier(), "max_depth", True),
        (PIPELINE, "logisticregression__C", False),
        (DecisionTreeClassifier(), "max_depth", True),
    ],
)
def test_a_range_is_integer_if_the_parameter_is(classifier, name, integer):
    (axis,) = resolve_space(classifier, {name: Range(1, 100)}, ["a"]).axes
    assert isinstance(axis.value(0.37), int) == integer


def test_the_default_space_follows_the_scaling_and_the_pipeline():
    def space(classifier):
        return {axis.name: axis.values for axis in resolve_space(classifier, None, ["a"]).axes}

    assert list(space(SVC())) == list(space(SVM(scaling=None))) == ["C"]
    assert space(SVC(gamma=1e-6))["gamma"].low < 1e-6
    assert space(SVM(scaling="range"))["gamma"].high == 10 * space(SVM())["gamma"].high
    assert space(make_pipeline(StandardScaler(), SVC()))["svc__gamma"] == space(SVM())["gamma"]
    assert "bdt__n_trees" in space(make_pipeline(StandardScaler(), BDT()))


def test_a_subclass_of_our_own_is_trained_through_its_fit():
    class Flipped(BDT):
        def fit(self, X, y, sample_weight=None):
            return super().fit(X, 1 - y, sample_weight)

    assert cross_validate(Flipped(10), gaussians(), 2).metrics["roc_integral"].mean < 0.4
