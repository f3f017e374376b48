"""The "auto" parameters."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from rootcv import BDT
from rootcv.bdt.labels import Labels


def size_for(y, weight, **given):
    return BDT(**given).resolved(np.zeros((len(y), 1), np.float32), y, weight)


def test_more_events_get_a_larger_forest_up_to_a_limit():
    sizes = [size_for(np.arange(n) % 2, np.ones(n)) for n in (16_000, 160_000, 400_000, 900_000)]
    typical, large, limit, beyond = sizes
    for name in ("n_trees", "max_depth", "learning_rate"):
        assert typical[name] < large[name] < limit[name]
    assert typical["min_leaf_fraction"] > large["min_leaf_fraction"] > limit["min_leaf_fraction"]
    assert beyond == limit


def test_events_count_by_their_weights_with_the_classes_balanced():
    y = np.repeat([0, 1, 1], [10_000, 100, 5000])
    weight = np.repeat([1e-200, 3e-200, 0], [10_000, 100, 5000])
    assert Labels.of(y, weight, False).n_effective == pytest.approx(4 / (1 / 10_000 + 1 / 100))
    signed = np.tile([1.0, 1, 1, -1], 100)
    assert Labels.of(np.arange(400.0), signed, True).n_effective == pytest.approx(100)


def test_given_values_are_kept_and_the_size_used_repeats_the_fit():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(5000, 2)), np.arange(5000) % 2
    bdt = BDT(7, subsample=0.9).fit(X, y)
    automatic = size_for(y, np.ones(5000), n_trees=7, subsample=0.9)
    assert sorted(automatic) == ["learning_rate", "max_depth", "min_leaf_fraction"]
    assert bdt.size_ == automatic | {"n_trees": 7, "subsample": 0.9}
    assert (len(bdt.forest_), bdt.max_depth) == (7, "auto")
    assert_array_equal(BDT(**bdt.size_).fit(X, y).decision_function(X), bdt.decision_function(X))
