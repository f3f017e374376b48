"""The kernels, against plain numpy in double precision."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax

from rootcv import RootCVError
from rootcv.bdt.binning import frozen
from rootcv.mlp.backward import Gradient, find_gradient
from rootcv.mlp.curves import SHAPES, bend, find_bend_gradient, place_curves
from rootcv.mlp.forward import Layers, Trace
from rootcv.mlp.network import Network


def awkward_events(n, seed=0):
    rng = np.random.default_rng(seed)
    X = np.column_stack([rng.normal(size=n), rng.lognormal(9, 3, n), rng.poisson(1, n), np.ones(n)])
    X[::7, 0], X[1::31, 1], X[2::31, 1] = np.nan, np.inf, -np.inf
    return X.astype(np.float32)


def margins(X, knots, curves, missing, layers):
    """As the docstring of Network has it."""
    h = np.column_stack(
        [
            np.where(np.isnan(x), absent[c], np.interp(x, own, curve[:, c]))
            for x, own, curve, absent in zip(X.T, knots, curves, missing, strict=True)
            for c in range(2)
        ]
    )
    for weights, biases in layers:
        z = h @ weights + biases
        h = z * (1 + z / np.sqrt(z * z + 4)) / 2
    return z


def random_network(hidden=(5,), outputs=1, link="tanh"):
    rng = np.random.default_rng(1)
    knots, _ = place_curves(awkward_events(300), np.arange(300))
    sizes = [8, *hidden, outputs]
    return Network(
        knots,
        tuple(rng.normal(size=(len(own), 2)) for own in knots),
        rng.normal(size=(4, 2)),
        tuple(rng.normal(size=sizes[i : i + 2]) / sizes[i] ** 0.5 for i in range(len(hidden) + 1)),
        tuple(rng.normal(size=size) for size in sizes[1:]),
        link,
    )


@pytest.mark.parametrize("hidden", [(), (1,), (17, 3, 40)])
@pytest.mark.parametrize(("link", "outputs"), [("tanh", 1), ("identity", 1), ("softmax", 19)])
def test_scores_follow_the_arrays_and_not_the_other_rows(hidden, link, outputs):
    net, X = random_network(hidden, outputs, link), awkward_events(9001, seed=2)
    X[3::50, 2], X[4::50, 3], X[5::50, 0] = np.nan, 3e38, -3e38
    X[6:9, 0] = net.knots[0][[0, 7, -1]]
    z = margins(X, net.knots, net.curves, net.missing, zip(net.weights, net.biases, strict=True))
    expected = {"tanh": np.tanh(z[:, 0]), "identity": z[:, 0], "softmax": softmax(z, axis=1)}
    scores = net.scores(X)
    assert_allclose(scores, expected[link], rtol=0, atol=1e-13)
    assert_array_equal(net.scores(X[::-1], threads=3)[::-1], scores)
    assert_array_equal(net.scores(X[77:78]), scores[77:78])
    assert len(net.scores(X[:0])) == 0


@pytest.mark.parametrize("hidden", [(), (17, 3)])
@pytest.mark.parametrize(("outputs", "floor"), [(1, 0), (2, 0), (2, 0.1), (5, 0.1)])
def test_gradients_match_finite_differences(hidden, outputs, floor):
    rng, n = np.random.default_rng(3), 77  # a whole block and part of one
    X, sign = awkward_events(n), rng.choice(np.float32([1, 1, -1]), n)
    y = (rng.normal(size=n) if outputs == 1 else rng.integers(outputs, size=n)).astype(np.float32)
    knots, curves = place_curves(X, np.arange(n))
    layers = Layers.blank(knots, [8, *hidden, outputs], np.float32)
    bends = rng.normal(0, 0.3, (4, SHAPES, 2)).astype(np.float32)
    views = [view for layer in layers.unpadded() for view in layer]
    for view in views:
        view[:] = rng.normal(0, 0.4, view.shape)
    bend(curves, bends.ravel(), layers.table)
    trace = Trace.of(layers)
    gradient, by_bends = Gradient.of(layers, trace), np.empty_like(bends)
    for _ in range(2):  # nothing of the batch before may remain
        find_gradient(frozen(X), y, sign, np.float32(floor), layers, trace, gradient)
    find_bend_gradient(curves, gradient.table, by_bends.ravel())
    found = [v for layer in layers._replace(weights=gradient.weights).unpadded() for v in layer]
    assert np.count_nonzero(gradient.weights) == sum(map(np.count_nonzero, found))

    exact = [array.astype(np.float64) for array in (bends, *views)]

    def loss():
        table = curves.start + curves.shapes @ exact[0]
        on_knots = [slots[1 : len(own) + 1] for slots, own in zip(table, knots, strict=True)]
        z = margins(X, knots, on_knots, table[:, 0], zip(exact[1::2], exact[2::2], strict=True))
        if outputs == 1:
            return np.mean(sign * (z[:, 0] - y) ** 2 / 2)
        return -np.mean(sign * np.log(softmax(z, axis=1)[np.arange(n), y.astype(int)] + floor))

    for array, slopes in zip(exact, [by_bends, *found], strict=True):
        for index in np.ndindex(array.shape):
            array[index] += 1e-5
            above = loss()
            array[index] -= 2e-5
            assert slopes[index] == pytest.approx((above - loss()) / 2e-5, rel=1e-4, abs=3e-6)
            array[index] += 1e-5


@pytest.mark.parametrize(
    ("field", "damage", "cause"),
    [
        ("knots", lambda a: (a[0][::-1], *a[1:]), "do not rise"),
        ("knots", lambda a: (np.arange(31, dtype=np.float32), *a[1:]), "more than 30"),
        ("knots", lambda a: (a[0][:0], *a[1:]), "no knot"),
        ("knots", lambda a: a[1:], "disagree"),
        ("curves", lambda a: (a[0][1:], *a[1:]), "disagree"),
        ("missing", lambda a: a * np.nan, "not a number"),
        ("weights", lambda a: (a[0].T, a[1]), "disagree"),
        ("weights", lambda a: (a[0].astype(int), a[1]), "wrong type"),
        ("biases", lambda a: (), "no layer"),
        ("link", lambda a: "softmax", "does not suit"),
    ],
)
def test_a_damaged_network_is_refused(field, damage, cause):
    net = random_network()
    with pytest.raises(RootCVError, match=cause):
        replace(net, **{field: damage(getattr(net, field))})
