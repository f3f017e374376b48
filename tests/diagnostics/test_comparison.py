import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression
from studies import gaussians, rescaled

import rootcv
from rootcv import BDT, Dataset, Folds, RootCVError, compare, cross_validate, learning_curve
from rootcv.toy import write_toy


def on(data, names, folds=5):
    columns = [data.variables.index(name) for name in names]
    part = Dataset.from_arrays(
        data.X[:, columns], data.y, weight=data.weight, variables=names, event_id=data.event_id
    )
    return cross_validate(LogisticRegression(), part, folds)


@pytest.fixture(scope="module")
def results():
    data = gaussians(4000, negative=0.05, seed=1)
    return {names: on(data, list(names)) for names in ("b", "ab", "c", "abc")}


def test_results_are_ranked_and_only_real_differences_are_called(results):
    found = compare(results)
    assert set(found.ranking[:2]) == {"ab", "abc"} and found.ranking[2:] == ["b", "c"]
    assert found.flagged and found.differ("ab", "b") and not found.differ("ab", "abc")
    assert "cannot be told from" in found.verdict and "b is better than c" in found.verdict
    assert [row[0] for row in found.table()[1]] == found.ranking
    assert found.differences["b", "ab"].value == -found.differences["ab", "b"].value
    smallest = min(one.p_value for one in found.differences.values())
    assert min(found.p_values.values()) == pytest.approx(6 * smallest)


def test_a_lower_error_rate_is_better_and_small_folds_are_pooled(results):
    assert compare(results, metric="error_rate").ranking[-1] == "c"
    found = compare(results, metric="eff01")
    assert "pooled" in found.notes[0]
    pooled = [results[name].metrics["eff01"].mean for name in ("ab", "c")]
    assert found.differences["ab", "c"].value == pytest.approx(pooled[0] - pooled[1])


def test_the_fold_test_is_students_with_a_wider_variance(results):
    a, b = (results[name].metrics["roc_integral"].per_fold for name in ("ab", "b"))
    t = stats.ttest_rel(a, b).statistic * np.sqrt((1 / 5) / (1 / 5 + 1 / 4))
    found = compare(results).differences["ab", "b"]
    assert found.fold_p_value == pytest.approx(2 * stats.t.sf(t, 4))
    assert found.interval[1] - found.value >= stats.t.ppf(0.975, 4) * found.fold_error * 0.999


def test_the_event_error_is_that_of_a_paired_bootstrap_of_events():
    data = gaussians(1000, negative=0.05).subset(np.arange(1000).repeat(2))
    a, b = on(data, ["a", "b"]), on(data, ["a"])
    rng, folds = np.random.default_rng(0), [a.fold == i for i in range(5)]

    def difference(weight):
        integrals = [
            [rootcv.metrics.roc_integral(data.y[f], cv.scores[f], weight[f]) for f in folds]
            for cv in (a, b)
        ]
        return np.subtract(*integrals).mean()

    judge = np.std([difference(data.weight * rng.poisson(1, 1000).repeat(2)) for _ in range(300)])
    found = compare({"a": a, "b": b}).differences["a", "b"]
    assert found.event_error == pytest.approx(judge, rel=0.12)


def test_a_result_equals_itself(results):
    found = compare({"one": results["ab"], "same": results["ab"]})
    assert found.p_values["one", "same"] == 1 and not found.flagged


def test_other_events_weights_or_folds_are_refused():
    data = gaussians(300, ids=False, weighted=False)
    line = LogisticRegression()
    first = cross_validate(line, data)
    for other, folds, message in [
        (gaussians(200), 5, "300 and 200"),
        (gaussians(300, ids=False, weighted=False, seed=1), 5, "different events"),
        (data.subset(np.r_[149:-1:-1, 150:300]), 5, "another order"),
        (rescaled(data, signal=2), 5, "different weights"),
        (data, 4, "different folds"),
        (data, Folds.stratified(5, seed=1), "seed 0.*seed 1"),
    ]:
        with pytest.raises(RootCVError, match=message):
            compare({"a": first, "b": cross_validate(line, other, folds)})
    for bad, message in [([first, first], "by name"), ({"a": first, "b": "b.root"}, "not str")]:
        with pytest.raises(RootCVError, match=message):
            compare(bad)
    with pytest.raises(RootCVError, match="Did you mean 'roc_integral'"):
        compare({"a": first, "b": first}, metric="ROCIntegral")


def test_results_from_files_are_matched_by_origin(tmp_path):
    def load(seed, variable):
        path = tmp_path / f"{seed}.root"
        if not path.exists():
            write_toy(path, 300, seed)
        return rootcv.load(f"{path}:sig_tree", f"{path}:bkg_tree", [variable])

    tuned = rootcv.tune(BDT(10), load(0, "m_bb"), {"max_depth": [1, 2]}, trials=2)
    plain = cross_validate(BDT(10), load(0, "m_jj"))
    stored = [rootcv.read(r.write(tmp_path / f"r{i}.root")) for i, r in enumerate([tuned, plain])]
    found = compare(dict(zip("ab", stored, strict=True)))
    assert found.best == "a" and str(found) == str(compare({"a": tuned, "b": plain}))
    with pytest.raises(RootCVError, match="different events"):
        compare({"a": tuned, "b": cross_validate(BDT(10), load(1, "m_jj"))})


def test_a_learning_curve_ends_at_the_cross_validation():
    data = gaussians(1500, negative=0.05, ids=False)
    curve, cv = learning_curve(BDT(15), data), cross_validate(BDT(15), data)
    assert curve.test[-1] == cv.metrics["roc_integral"]
    np.testing.assert_allclose(curve.train_per_fold[-1], cv.train_metrics["roc_integral"].per_fold)
    np.testing.assert_allclose(curve.sizes, [75, 150, 300, 600, 1200], atol=2)
    assert curve.train_mean[0] > curve.train_mean[-1]
    assert learning_curve(BDT(15), data, n_jobs=1).test == curve.test
    assert learning_curve(BDT(15), data, seed=1).test[0] != curve.test[0]


def test_more_events_help_a_chessboard_but_not_a_straight_line():
    X = np.random.default_rng(0).random((3000, 2))
    board = Dataset.from_arrays(X, (X * 6).astype(int).sum(axis=1) % 2)
    hungry = learning_curve(BDT(30, learning_rate=0.3), board, fractions=[0.1, 1])
    assert hungry.flagged and hungry.verdict.startswith("More simulation would help")
    sated = learning_curve(LogisticRegression(), gaussians(3000), fractions=[0.5, 1])
    assert not sated.flagged and "No significant gain" in str(sated)


def test_training_parts_are_nested_and_keep_events_whole():
    seen = []

    class Spy(LogisticRegression):
        def fit(self, X, y, sample_weight=None):
            seen.append(X[:, 0].tolist())
            return super().fit(X, y, sample_weight)

    data = gaussians(400).subset(np.arange(400).repeat(2))
    learning_curve(Spy(), data, 2, fractions=[0.3, 0.6], n_jobs=1)
    assert all(len(values) == 2 * len(set(values)) for values in seen)
    assert set(seen[0]) < set(seen[2]) and not set(seen[2]) & set(seen[3])


def test_bad_fractions_are_refused():
    data = gaussians(200)
    for fractions in [1], [0, 1], [0.5, 2], ["half", "all"]:
        with pytest.raises(RootCVError, match="fractions"):
            learning_curve(BDT(5), data, fractions=fractions)
    with pytest.raises(RootCVError, match=r"at fraction 0\.001"):
        learning_curve(BDT(5), data, fractions=[0.001, 1])
