from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, stats
from sklearn.decomposition import PCA
from studies import gaussians

import rootcv
from rootcv.classifiers.transformed import VarTransform
from rootcv.tmva import method

RANDOM = np.random.default_rng(0)
X = (RANDOM.exponential(size=(3000, 3)) @ RANDOM.normal(size=(3, 3))).astype(np.float32)
COPIES = RANDOM.integers(0, 4, len(X))
KINDS = ["normalise", "decorrelate", "pca", "gauss", "uniform"]


def transformed(kind, X=X, **keywords):
    return VarTransform(kind).fit(X, **keywords).transform(X)


def test_decorrelation_is_the_inverse_square_root_of_the_covariance():
    root = linalg.sqrtm(np.cov(X.T, bias=True))
    expected = (X - X.mean(axis=0, dtype=float)) @ np.linalg.inv(root)
    assert_allclose(transformed("decorrelate"), expected, atol=1e-5)


def test_decorrelation_is_not_upset_by_units_copies_or_constants():
    white = transformed("decorrelate", X * np.float32([1e-12, 1e12, 1]))
    assert_allclose(np.cov(white.T, bias=True), np.eye(3), atol=1e-5)
    white = transformed("decorrelate", np.column_stack([X, 2 * X[:, 0], np.ones(len(X))]))
    assert_allclose(np.linalg.eigvalsh(np.cov(white.T, bias=True)), [0, 0, 1, 1, 1], atol=1e-5)


def test_principal_components_are_those_of_scikit_learn():
    assert_allclose(transformed("pca"), PCA().fit_transform(X.astype(float)), atol=1e-5)


def test_ranks_and_ranges():
    ranks = (stats.rankdata(X, axis=0) - 0.5) / len(X)
    assert_allclose(transformed("uniform"), ranks, atol=2e-3)
    assert_allclose(transformed("gauss"), stats.norm.ppf(ranks), atol=5e-3)
    assert_allclose(np.percentile(transformed("normalise"), [0, 100], axis=0).T, [[-1, 1]] * 3)


@pytest.mark.parametrize("kind", KINDS)
def test_a_weight_counts_as_copies(kind):
    expected = VarTransform(kind).fit(X.repeat(COPIES, axis=0)).transform(X)
    assert_allclose(transformed(kind, sample_weight=COPIES * 1e-3), expected, atol=1e-5)


@pytest.mark.parametrize("kind", KINDS)
def test_only_a_missing_value_is_missing_afterwards(kind):
    gaps = np.column_stack([X, np.full(len(X), np.nan)])
    gaps[::7, 0], gaps[::9, 1] = np.nan, np.inf
    assert_array_equal(~np.isfinite(transformed(kind, gaps)), np.isnan(gaps))


def test_a_transformation_can_be_fitted_on_one_class():
    y = np.arange(len(X)) % 2
    first = method("LD", "VarTransform=D_Signal").fit(X + y[:, None], y)[0]
    assert_allclose(first.transform(X[y == 1] + 1).mean(axis=0), 0, atol=1e-5)


def test_a_chain_is_fitted_on_the_weighted_training_events_and_is_stored(tmp_path):
    data = gaussians(negative=0.1)
    booked = method("BDT", "NTrees=10:VarTransform=N,G,D,P,U")
    cv = rootcv.cross_validate(booked, data, 3)
    model = rootcv.read(cv.write(tmp_path / "cv.root")).model
    assert_array_equal(model.predict(data), cv.scores)
    assert cv.threshold == 0 and cv.negative_weights == "keep"

    held_out = cv.fold == 0
    other = replace(data, X=np.where(held_out[:, None], 5 * data.X, data.X))
    again = rootcv.cross_validate(booked, other, 3).model.classifiers[0]
    assert_array_equal(again.decision_function(data.X[held_out]), cv.scores[held_out])
    unweighted = booked.fit(data.X[~held_out], data.y[~held_out])
    assert not np.allclose(unweighted[2].matrix_, again[2].matrix_, atol=1e-3)


def test_a_transformed_bdt_is_tuned():
    booked = method("BDT", "NTrees=10:VarTransform=D")
    tuned = rootcv.tune(booked, gaussians(), {"bdt__max_depth": [1, 2]}, 2, trials=2)
    assert tuned.cv.metrics["roc_integral"].mean > 0.65
