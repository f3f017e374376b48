import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import huber
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks
from studies import gaussians

from rootcv import SVM, RootCVError, cross_validate, tune
from rootcv.toy import toy_dataset


@parametrize_with_checks([SVM(tol=1e-9)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kernel", ["rbf", "poly", "linear"])
def test_it_is_scikit_learns_svc_on_scaled_variables(kernel):
    data = gaussians(300)
    X, y, w = data.X * np.float32([1, 1e4, 1e-3]), data.y, data.weight
    scaled = StandardScaler().fit_transform(X.astype(float), sample_weight=w)
    judge = SVC(kernel=kernel, C=0.5, gamma=1 / 3, coef0=1, tol=1e-6).fit(scaled, y, w)
    ours = SVM(kernel, C=0.5, tol=1e-6).fit(X, y, w)
    assert_allclose(ours.decision_function(X), judge.decision_function(scaled), atol=1e-3)


def test_multigauss_has_a_width_per_variable():
    data, gammas = gaussians(200), np.array([3, 0.5, 0.01])
    Z = MinMaxScaler((-1, 1)).fit_transform(data.X.astype(float))
    kernel = np.exp(-(np.square(Z[:, None] - Z) @ gammas))
    judge = SVC(kernel="precomputed", tol=1e-6).fit(kernel, data.y)
    ours = SVM("multigauss", gamma=gammas, scaling="range", tol=1e-6).fit(data.X, data.y)
    assert_allclose(ours.decision_function(data.X), judge.decision_function(kernel), atol=1e-4)
    with pytest.raises(RootCVError, match="2 values for 3 variables"):
        SVM("multigauss", gamma=[1, 2]).fit(data.X, data.y)


def test_missing_infinite_and_constant_values():
    data = gaussians(300, shift=0)
    data.X[data.y == 1, 0] = np.nan
    data.X[::50, 1], data.X[1::50, 1], data.X[:, 2] = np.inf, -np.inf, 0.1
    assert cross_validate(SVM(), data, 3).metrics["roc_integral"].mean > 0.99


def test_the_large_sample_solver_minimises_the_smoothed_hinge():
    data = gaussians(2000, shift=2)
    ours = SVM("linear", C=0.1, scaling=None, max_exact=0).fit(data.X, data.y, data.weight)

    def objective(line):
        short = np.maximum(1 - (2 * data.y - 1) * (data.X @ line[:3] + line[3]), 0)
        return line[:3] @ line[:3] / 2 + 0.1 * data.weight @ huber(1, short)

    line = minimize(objective, np.zeros(4)).x
    assert_allclose(ours.decision_function(data.X), data.X @ line[:3] + line[3], atol=0.01)


@pytest.mark.parametrize("kernel", ["rbf", "poly"])
def test_the_approximation_is_as_good_and_is_reported(kernel):
    data = toy_dataset(1000)
    exact = cross_validate(SVM(kernel), data, 2)
    approximate = cross_validate(SVM(kernel, max_exact=500, n_components=100), data, 2)
    assert roc_auc_score(data.y, approximate.scores) > roc_auc_score(data.y, exact.scores) - 0.005
    assert "kernel approximation" in " ".join(approximate.notes)
    assert "approximation" not in str(exact)


def test_widths_and_the_kernel_can_be_searched():
    data = gaussians(200)
    widths = tune(SVM("multigauss"), data, folds=2, trials=5)
    assert [len(params["gamma"]) for params in widths.fold_params] == [3, 3]
    assert widths.model.classifiers[1].gamma == widths.fold_params[1]["gamma"]
    assert "gamma[b]" in str(widths)
    data.X[data.y == 1] = gaussians(200, shift=0).X[:100] / 4
    kernels = tune(SVM("linear"), data, {"kernel": ["linear", "rbf"]}, 2)
    assert kernels.fold_params == [{"kernel": "rbf"}] * 2


def test_a_solver_that_stops_early_leaves_a_note_and_no_warning(recwarn):
    data = gaussians(200)
    assert "stopped before it converged" in SVM("linear", C=1e9).fit(data.X, data.y).notes_[0]
    assert not recwarn.list
