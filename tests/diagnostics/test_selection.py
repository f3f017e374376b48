import numpy as np
import pytest
from studies import categorised, gaussians, regression, tampered, three_classes

import rootcv

SMALL = rootcv.BDT(25, max_depth=3, learning_rate=0.15)


def select(data, classifier=SMALL, **options):
    return rootcv.select_variables(classifier, data, **{"folds": 2, "n_jobs": 1} | options)


def with_noise_and_copies():
    rng = np.random.default_rng(0)
    y = np.arange(3000) % 2
    X = rng.normal(size=(len(y), 8))
    X[:, :3] += np.outer(y, [1.2, 1, 0.6])
    X[:, 3], X[:, 4] = X[:, 0], np.exp(X[:, 1] + 0.03 * X[:, 4])
    X[rng.random(len(y)) < 0.2, 5] = np.nan
    return rootcv.Dataset.from_arrays(X, y, variables=["a", "b", "c", "a2", "b2", "u", "v", "w"])


def test_noise_and_copies_go_and_a_weak_variable_stays():
    data = with_noise_and_copies()
    found = select(data)
    assert sorted(name[0] for name in found.variables) == ["a", "b", "c"]
    assert found.variables[-1] == "c"
    assert not found.flagged
    assert "Keep 3 of the 8 variables" in str(found)
    full = rootcv.cross_validate(SMALL, data, 2).metrics["roc_integral"]
    assert found.full.mean == full.mean
    for i, names in enumerate(found.per_fold):
        own = rootcv.cross_validate(SMALL, data.select(names), 2).metrics["roc_integral"]
        assert found.selected.per_fold[i] == own.per_fold[i]


def test_a_tolerance_gives_up_a_measurable_variable_and_says_so():
    found = select(with_noise_and_copies(), tolerance=0.2, folds=5)
    assert len(found.variables) == 1
    assert found.flagged
    assert "a measurable loss" in found.verdict


def test_a_folds_choice_does_not_depend_on_its_own_events():
    rng = np.random.default_rng(1)
    X, y = rng.normal(size=(400, 8)), rng.permutation(400) % 2
    data = rootcv.Dataset.from_arrays(X, y, event_id=np.arange(400))
    before, after = select(data), select(tampered(data, data.event_id % 2 == 0))
    assert before.per_fold[0] == after.per_fold[0]
    assert before.per_fold[1] != after.per_fold[1]


@pytest.mark.parametrize(
    ("data", "classifier", "metric"),
    [
        (three_classes(), SMALL, "log_loss"),
        (regression(), rootcv.BDTRegressor(30, max_depth=3, learning_rate=0.2), "rmse"),
        (categorised(gaussians(1500, shift=1.5)), rootcv.tmva.Fisher(), "roc_integral"),
    ],
    ids=["classes", "regression", "categories"],
)
def test_every_task_drops_its_idle_variable(data, classifier, metric):
    found = select(data, classifier)
    assert (sorted(found.variables), found.metric) == (["a", "b"], metric)


def test_the_number_of_workers_changes_nothing():
    assert str(select(gaussians())) == str(select(gaussians(), n_jobs=2))


def test_one_variable_is_kept_and_bad_input_is_refused():
    assert select(gaussians().select(["c"])).variables == ["c"]
    with pytest.raises(rootcv.RootCVError, match="tolerance"):
        select(gaussians(), tolerance=-0.1)


def test_a_variable_may_be_missing_in_a_whole_category():
    rng, n = np.random.default_rng(0), 1600
    y, jets = rng.integers(2, size=(2, n))
    X = np.column_stack([y, np.where(jets, 3 * y, np.nan)]) + rng.normal(size=(n, 2))
    cuts = {"0j": jets == 0, "1j": jets == 1}
    data = rootcv.Dataset.from_arrays(X, y, categories=cuts)
    found = rootcv.select_variables(rootcv.BDT(15, max_depth=3, learning_rate=0.3), data, 2)
    assert sorted(found.variables) == ["x0", "x1"]
