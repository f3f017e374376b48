"""The variable ranking, and sculpting."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import jensenshannon
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression
from studies import gaussians

import rootcv
from rootcv import BDT, Dataset, RootCVError, cross_validate


@pytest.mark.parametrize("classifier", [BDT(30, max_depth=3), LogisticRegression()])
def test_the_useful_variable_ranks_first_in_every_fold(classifier):
    data = gaussians(2000, shift=1, negative=0.05)
    data = Dataset.from_arrays(
        data.X[:, [2, 0]], data.y, weight=data.weight, variables=["noise", "useful"]
    )
    before = data.X.copy()
    found = cross_validate(classifier, data).importance()
    assert found.variables == ["useful", "noise"] and found.idle == ["noise"]
    assert (found.per_fold[:, 0] > found.per_fold[:, 1] + 0.1).all()
    assert "first in 5 of 5 folds" in found.verdict and not found.notes
    np.testing.assert_array_equal(data.X, before)


def test_importance_is_scikit_learns_on_unweighted_events():
    data = gaussians(3000, weighted=False, ids=False)
    cv = cross_validate(LogisticRegression(), data, 3)
    judge = [
        permutation_importance(
            model, data.X[cv.fold == i], data.y[cv.fold == i], scoring="roc_auc", random_state=0
        ).importances_mean
        for i, model in enumerate(cv.model.classifiers)
    ]
    np.testing.assert_allclose(cv.importance(repeats=10).mean, np.mean(judge, axis=0), atol=0.01)


def test_importance_follows_the_weights_not_the_simulated_numbers():
    cv = cross_validate(LogisticRegression(), gaussians(6000))
    copies = np.where(cv.data.X[:, 0] > 1, 10, 1)
    rows = np.arange(6000).repeat(copies)
    data = replace(cv.data, weight=cv.data.weight / copies).subset(rows)
    oversampled = replace(cv, data=data, fold=cv.fold[rows])
    expected = cv.importance(repeats=5).mean
    np.testing.assert_allclose(oversampled.importance(repeats=5).mean, expected, atol=0.01)
    np.testing.assert_allclose(oversampled.importance(max_events=5000).mean, expected, atol=0.02)


def test_a_subsample_is_seeded_and_stated():
    cv = cross_validate(BDT(10), gaussians(4000, negative=0.1))
    found = cv.importance(max_events=1500)
    assert 1000 < found.n_events <= 1500 and f"{found.n_events} of the 4000" in str(found)
    np.testing.assert_array_equal(cv.importance(max_events=1500, n_jobs=1).per_fold, found.per_fold)
    assert (cv.importance(max_events=1500, seed=1).per_fold != found.per_fold).any()


def with_spectators(cv, **spectators):
    return replace(cv, data=replace(cv.data, spectators=spectators))


@pytest.fixture(scope="module")
def cv():
    return cross_validate(LogisticRegression(), gaussians(8000, negative=0.05))


def test_a_bump_that_has_no_linear_correlation_is_found(cv):
    rng = np.random.default_rng(0)
    mass = rng.normal(125, np.where(cv.scores > 0.6, 12, 20))
    found = with_spectators(cv, mass=mass).sculpting("mass")
    assert found.flagged and "sculpts the background in mass" in found.verdict
    efficiencies = [point.background_efficiency for point in found.points]
    assert efficiencies == pytest.approx([0.5, 0.2, 0.05], abs=0.002)
    assert cv.sculpting("a").divergence > found.divergence


def test_an_independent_spectator_is_rarely_flagged(cv):
    rng = np.random.default_rng(1)
    # The weights depend on the spectator, as they do when samples are stitched together.
    masses = (rng.normal(size=8000) + np.abs(cv.data.weight) for _ in range(150))
    assert np.mean([with_spectators(cv, m=m).sculpting("m").flagged for m in masses]) <= 0.07


def test_unweighted_numbers_are_those_of_a_contingency_table():
    cv = cross_validate(LogisticRegression(), gaussians(6000, weighted=False))
    jets = np.random.default_rng(2).binomial(3, 0.48 + 0.06 * cv.scores)
    found = with_spectators(cv, jets=jets).sculpting("jets", efficiencies=[0.3])
    (point,) = found.points
    background = cv.data.y == 0
    table = stats.contingency.crosstab(jets[background], cv.scores[background] >= point.cut).count
    np.testing.assert_array_equal(found.edges, [-0.5, 0.5, 1.5, 2.5, 3.5])
    share = table[:, 1] / table.sum(axis=1)
    np.testing.assert_allclose(
        point.efficiency, [share, np.sqrt(share * (1 - share) / table.sum(1))]
    )
    np.testing.assert_allclose(point.shape.values, table[:, 1] / table[:, 1].sum())
    assert point.divergence == pytest.approx(jensenshannon(*table.T, base=2) ** 2)
    judge = stats.chi2_contingency(table).statistic
    # Each count has the larger of its observed and expected variances, Pearson the expected.
    assert 0.85 * judge < stats.chi2.isf(point.p_value, 3) <= judge


def test_copies_of_an_event_add_no_significance(cv):
    rows = np.arange(8000).repeat(3)
    thrice = replace(cv, data=cv.data.subset(rows), scores=cv.scores[rows])
    for once, copied in zip(cv.sculpting("c").points, thrice.sculpting("c").points, strict=True):
        assert copied.p_value == pytest.approx(once.p_value)
        np.testing.assert_allclose(copied.efficiency, once.efficiency, atol=1e-7)


def test_missing_values_and_thin_working_points_are_stated(cv):
    mass = np.where(np.arange(8000) % 10, cv.data.X[:, 2], np.nan)
    found = with_spectators(cv, mass=mass).sculpting("mass", efficiencies=[0.001], bins=[-1, 0, 3])
    assert "400 background events" in found.notes[0] and "not tested" in str(found)
    assert found.verdict.startswith("Too few") and not found.flagged


def test_a_flat_score_says_what_mass_its_map_did_not_cover():
    data = gaussians(3000)
    mass = np.random.default_rng(0).uniform(np.where(data.y, 5.2, 5.4), 5.8)
    data = replace(data, spectators={"mass": mass})
    cv = cross_validate(LogisticRegression(), data, 3, flat_in="mass")
    assert "mass below 5.4" in cv.sculpting("mass").notes[0] and not cv.sculpting("c").notes
    assert cv.importance().variables == ["a", "b", "c"]


def test_bad_requests_are_refused(cv):
    cv = with_spectators(cv, mass=cv.scores, one=np.ones(8000), text=np.full(8000, "x"))
    for name, options, message in [
        ("Mass", {}, "Did you mean 'mass'"),
        ("one", {}, "constant"),
        ("text", {}, "numbers"),
        ("mass", {"efficiencies": [10]}, "between 0 and 1"),
        ("mass", {"bins": [2, 1]}, "rising"),
    ]:
        with pytest.raises(RootCVError, match=message):
            cv.sculpting(name, **options)


def test_a_bdt_that_is_given_the_zv_mass_sculpts_it(real_data):
    data = rootcv.load(
        f"{real_data}/zv_signal.root:mumu",
        f"{real_data}/zv_bkg_top.root:mumu",
        ["ZCand_pt", "VCand_pt", "VCand_deepTagMD_WvsQCD", "ZCand_eta", "ZVCand_mass"],
        weight="evtWeight_Final",
        spectators=["ZCand_phi"],
    )
    cv = cross_validate(BDT(100), data)
    assert cv.sculpting("ZVCand_mass").flagged and not cv.sculpting("ZCand_phi").flagged
