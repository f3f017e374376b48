import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax
from sklearn.metrics import roc_auc_score
from sklearn.utils.estimator_checks import parametrize_with_checks
from studies import gaussians

from rootcv import MLP, MLPRegressor, RootCVError


@parametrize_with_checks([MLP((16,), n_steps=200), MLPRegressor((16,), n_steps=200)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("totals", [(1, 1), (9, 1), (1, 2, 5)])
def test_probabilities_are_the_true_ones_with_the_totals_as_prior(totals):
    rng = np.random.default_rng(0)
    y, means = rng.integers(len(totals), size=9000), np.array([[0, 0], [1, 0], [0, 1]])
    X = rng.normal(size=(len(y), 2)) + means[y]
    distances = np.square(X[:, None] - means[: len(totals)]).sum(axis=2)
    truth = softmax(np.log(totals) - distances / 2, axis=1)
    found = MLP((16,)).fit(X, y, np.array(totals)[y]).predict_proba(X)
    assert np.abs(found - truth).mean() < 0.015


def test_it_learns_a_narrow_peak_among_noise():
    rng = np.random.default_rng(0)
    X, y = rng.exponential(100, (6000, 20)), np.arange(6000) % 2
    X[y == 1, 3] = rng.normal(125, 10, 3000)
    mlp = MLP((16, 16)).fit(X[:3000], y[:3000])
    ideal = roc_auc_score(y[3000:], X[3000:, 3] / 100 - (X[3000:, 3] - 125) ** 2 / 200)
    assert roc_auc_score(y[3000:], mlp.decision_function(X[3000:])) > ideal - 0.01


@pytest.mark.parametrize("change", [lambda x: 1e30 * x, lambda x: 1e4 + x, lambda x: np.exp(5 * x)])
def test_raw_variables_need_no_scaling(change):
    train, test = gaussians(2000, shift=1.5), gaussians(2000, shift=1.5, seed=1)
    X = change(train.X)
    X[:3, 0], X[3:6, 1], X[6:9, 0] = -999, np.inf, -np.inf
    scores = MLP((16,)).fit(X, train.y).decision_function(change(test.X))
    assert roc_auc_score(test.y, scores) > roc_auc_score(test.y, test.X @ [2, 1, 0]) - 0.01


def test_being_missing_is_learned_and_else_counts_as_the_median():
    data = gaussians(2000, shift=0)
    X = np.column_stack([data.X, np.full(2000, np.nan), np.ones(2000)])
    X[data.y == 1, 0] = np.nan
    mlp = MLP((16,)).fit(X, data.y)
    assert mlp.score(X, data.y) == 1
    assert_array_equal(mlp.network_.missing[1:3], 0)
    changed = np.column_stack([X[:, :4], np.full(2000, 7)])
    assert_array_equal(mlp.decision_function(changed), mlp.decision_function(X))


def test_negative_weights_subtract():
    """As with sWeights: the signal sample holds background, which negative events take out."""
    rng = np.random.default_rng(0)
    y, weight = np.repeat([0, 1, 1, 1], 5000), np.repeat([1, 1, 1, -1], 5000)
    X = (rng.normal(size=20_000) + np.repeat([0, 2, 0, 0], 5000))[:, None]
    x = np.linspace(-1, 3, 9)
    found = MLP((16, 16)).fit(X, y, weight).predict_proba(x[:, None])[:, 1]
    assert_allclose(found, expit(2 * x - 2), atol=0.07)


def test_the_target_may_have_any_scale():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (4000, 2))
    truth = X[:, 0] * X[:, 1]
    y = truth + rng.normal(0, 0.1, 4000)
    found = MLPRegressor((16, 16)).fit(X, 1e12 + 1e3 * y).predict(X)
    assert np.sqrt(np.mean(((found - 1e12) / 1e3 - truth) ** 2)) < 0.025
    assert_allclose(MLPRegressor(n_steps=50).fit(X, np.full(4000, 3.0)).predict(X), 3)


def test_neither_the_order_of_rows_nor_rows_of_weight_zero_matter():
    data, mlp = gaussians(negative=0.1), MLP((8,), n_steps=200)
    expected = mlp.fit(data.X, data.y, data.weight).decision_function(data.X)
    rows = np.random.default_rng(0).permutation(1200)
    X, y, weight = (
        np.r_[data.X, 9 * data.X],
        np.r_[data.y, 1 - data.y],
        np.r_[data.weight, [0] * 600],
    )
    assert_array_equal(mlp.fit(X[rows], y[rows], weight[rows]).decision_function(data.X), expected)
    mlp.set_params(random_state=1).fit(data.X, data.y, data.weight)
    assert not np.array_equal(mlp.decision_function(data.X), expected)


def test_a_fit_in_stages_is_the_same_fit():
    data, mlp = gaussians(), MLP((8,), n_steps=300, batch_size=250)
    fit = mlp.start(mlp.prepare(data.X, data.y, data.weight))
    for n_steps in (1, 131, 200, None):
        fit.grow_to(n_steps)
    assert_array_equal(fit.scores(np.arange(9)), mlp.fit_and_score(data.X, data.y, data.weight)[:9])


def test_length_and_restraint_follow_the_data_unless_given():
    def resolved(n, variables=4, weight=1.0, **given):
        return MLP(**given).resolved(
            np.zeros((n, variables)), np.arange(n) % 2, np.ones(n) * weight
        )

    small, large, wide = resolved(2000), resolved(200_000), resolved(2000, 40)
    assert large["n_steps"] > 5 * small["n_steps"]
    for name in ("weight_decay", "sparsity"):
        assert large[name] < small[name] < wide[name]
    assert resolved(200_000, weight=np.where(np.arange(200_000) < 2000, 1, 1e-9)) == small
    assert list(resolved(2000, n_steps=7, sparsity=0)) == ["weight_decay"]
    data = gaussians()
    assert MLP(n_steps=7).fit(data.X, data.y).settings_["n_steps"] == 7


def test_layers_can_count_from_the_variables():
    data = gaussians()
    assert MLP(["N+5", "N", 2], n_steps=1).fit(data.X, data.y).network_.sizes == [6, 8, 3, 2, 1]
    with pytest.raises(RootCVError, match="With 3 variables, the layer 'N-3'"):
        MLP(["N-3"]).fit(data.X, data.y)


@pytest.mark.parametrize(
    "wrong",
    [
        {"layers": 64},
        {"layers": "64"},
        {"layers": (0,)},
        {"layers": (10**6,)},
        {"layers": ("2*N",)},
        {"layers": (1,) * 17},
        {"n_steps": 0},
        {"n_steps": "many"},
        {"batch_size": 2.5},
        {"learning_rate": 0},
        {"weight_decay": -1},
        {"sparsity": np.nan},
        {"random_state": -1},
    ],
    ids=str,
)
def test_a_wrong_parameter_is_named(wrong):
    with pytest.raises(RootCVError, match=next(iter(wrong))):
        MLP(**wrong).fit([[0], [1]], [0, 1])
