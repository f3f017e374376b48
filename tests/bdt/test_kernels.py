"""Each kernel against a slow, obvious version."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from rootcv.bdt import binning, boosting, histograms, losses, packing, routing, splits
from rootcv.bdt.booster import SEGMENT_CELLS
from rootcv.bdt.cells import make_cells
from rootcv.bdt.forest import Forest
from rootcv.bdt.quantiles import quantile_grid
from rootcv.core.errors import RootCVError

seeds = st.integers(0, 2**32 - 1)


def awkward_values(rng, n, p):
    X = rng.normal(size=(n, p)) * 10.0 ** rng.integers(-3, 30, p)
    X[:, ::2] = np.round(rng.normal(size=X[:, ::2].shape), rng.integers(0, 4))
    special = rng.choice([np.nan, -np.nan, np.inf, -np.inf, -0.0, 3e38], X.shape)
    return np.where(rng.random(X.shape) < 0.05, special, X).astype(np.float32)


def slow_bins(X, grid):
    return (X[:, :, None] >= grid.edges[None]).sum(axis=2)


def as_mask(members):
    padded = np.r_[members, np.zeros(-len(members) % 64, bool)]
    return np.packbits(padded, bitorder="little").view(np.uint64)


def as_members(mask):
    return np.unpackbits(mask.view(np.uint8), bitorder="little").astype(bool)


def flat_histogram(sums):
    """From (variables, bins, gradient and hessian) to the kernels' layout."""
    padded = np.concatenate([sums[..., ::-1], np.zeros((-len(sums) % 4, 256, 2))])
    return padded.reshape(-1, 4, 256, 2).transpose(0, 2, 1, 3).ravel().astype(np.float32)


@given(seeds, st.integers(3, 256))
def test_bins_count_the_edges_at_or_below(seed, max_bins):
    rng = np.random.default_rng(seed)
    X = awkward_values(rng, 700, 3)
    grid, _ = quantile_grid(X, rng.random(700) < 0.5, rng.normal(size=700), max_bins)
    X[:256] = grid.edges.T
    found = np.zeros(X.shape, np.uint8)
    binning.bin_values(binning.frozen(X), grid, found, 3, 1)
    assert_array_equal(found, slow_bins(X, grid))
    assert found.max() < max_bins
    assert_array_equal(found == 0, ~(-np.inf < X))
    for edges in grid.edges:
        assert (np.diff(edges[~np.isnan(edges)].astype(float)) > 0).all()


@given(seeds, st.integers(3, 64))
def test_edges_are_the_weighted_quantiles(seed, max_bins):
    rng = np.random.default_rng(seed)
    X, is_signal = rng.normal(size=(2000, 19)).astype(np.float32), rng.random(2000) < 0.3
    weight = rng.choice([0, -1, 1, 2], 2000)
    grid, spans = quantile_grid(X, is_signal, weight, max_bins)
    share = abs(weight) / np.bincount(is_signal, abs(weight))[is_signal * 1] / 2
    below = np.einsum("i,ijk->jk", share, X[:, :, None] < grid.edges[:, 1 : max_bins - 1])
    assert abs(below - np.arange(1, max_bins - 1) / (max_bins - 1)).max() <= share.max()
    assert_array_equal(spans.T, [X[weight != 0].min(axis=0), X[weight != 0].max(axis=0)])


def test_a_rare_class_gets_half_of_the_bins():
    rng = np.random.default_rng(0)
    is_signal = np.arange(30_000) < 300
    X = (rng.random(30_000) + is_signal).astype(np.float32)[:, None]
    grid, _ = quantile_grid(X, is_signal, np.ones(30_000), 101)
    assert np.count_nonzero(grid.edges > 1) == pytest.approx(50, abs=1)


def test_a_spike_has_a_bin_of_its_own_and_wastes_no_others():
    rng = np.random.default_rng(0)
    X = np.where(rng.random(20_000) < 0.9, 0, rng.normal(size=20_000)).astype(np.float32)[:, None]
    grid, _ = quantile_grid(X, np.arange(20_000) % 2 == 0, np.ones(20_000), 256)
    bins = slow_bins(X, grid)
    assert not np.isin(bins[X != 0], bins[X == 0]).any()
    assert len(np.unique(bins)) > 240


@given(seeds, st.integers(1, 10))
def test_cells_hold_the_bins_and_weights_of_their_events(seed, p):
    rng = np.random.default_rng(seed)
    X, is_signal = awkward_values(rng, 600, p), rng.random(600) < 0.5
    weight = rng.normal(1, 1, 600) * (rng.random(600) < 0.8)
    cells = make_cells(X, is_signal, weight, 16, 1)
    bins, used = slow_bins(X, cells.grid), weight != 0
    assert_array_equal(cells.columns.T[cells.of_event], bins)
    assert_array_equal(cells.rows[cells.of_event[used]], bins[used])
    assert (cells.of_event[~used] >= len(cells.rows)).all()
    assert len(cells.rows) == len(np.unique(bins[used], axis=0))
    expected = np.zeros(cells.weights.shape)
    np.add.at(expected, (1 * is_signal[used], cells.of_event[used]), weight[used])
    assert_allclose(cells.weights, expected * len(cells.rows) / abs(weight).sum(), rtol=1e-6)


@given(seeds, st.integers(1, 70), st.sampled_from([0, 0.01, 0.1, 0.2, 0.4, 1]))
def test_histogram_sums_the_members(seed, p, share):
    rng = np.random.default_rng(seed)
    n = rng.integers(1, 12_000)
    rows = rng.integers(0, 256, (n, p), dtype=np.uint8)
    pairs, members = rng.normal(size=(n, 2)).astype(np.float32), rng.random(n) < share
    mask, out = as_mask(members), np.full(histograms.histogram_size(p), np.nan, np.float32)
    pairs[:, 1] = abs(pairs[:, 1])
    packed, units = np.r_[pairs[:, ::-1], np.zeros((-n % 64, 2), "f4")].copy(), np.zeros(64, "f4")
    packing.pack_pairs(packed, 0, len(packed), units)
    assert_allclose(
        packed.view("i4")[:n] * units[:2], pairs[:, ::-1], rtol=1e-6, atol=units.max() / 2
    )
    pairs = (packed.view("i4")[:n] * units[:2])[:, ::-1]
    room = np.zeros(histograms.LIST_SIZE, np.uint32), np.zeros(len(out) // 2, np.uint64)
    words = mask, 0, len(mask), int(members.sum())
    histograms.fill_histogram(rows, packed, units, *words, *room, out)
    expected = np.zeros((p, 256, 2))
    for j in range(p):
        np.add.at(expected[j], rows[members, j], pairs[members])
    assert_allclose(out, flat_histogram(expected), atol=2e-5)
    assert not room[1].any()


@pytest.mark.parametrize("size", [0, 1e-30, 1e-9, 1.1, 1e10])
def test_the_largest_segment_packs_without_overflow(size):
    pairs, units = np.full((2 * SEGMENT_CELLS, 2), [size, -size], "f4"), np.zeros(64, "f4")
    packing.pack_pairs(pairs, 0, len(pairs), units)
    totals = pairs.view("i4").sum(axis=0, dtype=np.int64)
    assert (abs(totals) < 2**31).all()
    assert_allclose(totals * units[:2] / len(pairs), [size, -size], rtol=1 / 16000, atol=1e-28)


@given(seeds, st.integers(1, 255))
def test_split_mask_divides_the_members(seed, cut):
    rng = np.random.default_rng(seed)
    column, members = rng.integers(0, 256, 640, dtype=np.uint8), rng.random(640) < 0.5
    below, above = as_mask(members), as_mask(~members)
    counts = histograms.split_mask(column, cut, 0, 10, below, above)
    assert_array_equal(as_members(below), members & (column < cut))
    assert_array_equal(as_members(above), members & (column >= cut))
    assert counts == (as_members(below).sum(), as_members(above).sum())


@given(seeds, st.integers(1, 19), st.floats(0.001, 0.45), st.sampled_from([0, 4]), st.booleans())
def test_the_split_has_the_largest_gain(seed, p, fraction, n_cuts, even):
    rng = np.random.default_rng(seed)
    sums = np.zeros((2, p, 256, 2))
    for node in sums:
        pairs = np.column_stack([rng.normal(size=500), rng.random(500)])
        for variable in node:  # bins 11 to 110, which hold the values 10 to 110
            np.add.at(variable, 11 + rng.permutation(500) % 100, pairs)
    nodes = np.zeros(2, splits.NODE)
    nodes["gradient"], nodes["hessian"] = sums[:, 0].sum(axis=1).T
    least = fraction * nodes["hessian"].min()
    grid = binning.make_grid(list(range(p)), [np.arange(255)] * p)
    search = splits.make_search(n_cuts, even, grid, np.tile(np.float32([0, 255]), (p, 1)))
    flat = np.array([flat_histogram(node) for node in sums])
    splits.find_splits(flat, nodes, 0, 1, least, search)
    for node, own in zip(nodes, sums, strict=True):
        gains = {}
        for j in range(p):
            for cut in (31, 51, 71, 91) if n_cuts else range(11, 111):
                (gl, hl), (gr, hr) = own[j, :cut].sum(axis=0), own[j, cut:].sum(axis=0)
                if min(hl, hr) >= least:
                    gains[j, cut] = gl**2 / hl + gr**2 / hr
        if gains:
            assert gains[node["column"], node["bin"]] == pytest.approx(max(gains.values()), 1e-5)
        else:
            assert node["column"] == -1
    assert_allclose(splits.sums_below(flat[1], p - 1, 60), sums[1, -1, :60].sum(0), atol=1e-4)


def test_logistic_pairs_are_the_derivatives_of_the_log_loss():
    rng = np.random.default_rng(0)
    margin, pairs = np.linspace(-14, 14, 256), np.zeros((256, 2), np.float32)
    weights = (rng.normal(size=(2, 256)) * np.tile(np.eye(2), 128)).astype(np.float32)
    losses.logistic_pairs(margin[None], weights, 0, pairs[None])
    p, q = 1 / (1 + np.exp(-2 * margin)), 1 / (1 + np.exp(2 * margin))
    assert_allclose(pairs[:, 1], weights[1] * q - weights[0] * p, rtol=3e-6)
    assert_allclose(pairs[:, 0], abs(weights).sum(axis=0) * p * q, rtol=3e-6)


def test_newton_values_are_capped():
    values = np.zeros(3, np.float32)
    losses.newton_values(np.array([[1.0, 2], [-5, 1e-9], [3, 0]]), 0.1, losses.MAX_STEP, values)
    assert_allclose(values, [0.05, -0.1 * losses.MAX_STEP, 0], rtol=1e-6)


def test_adaboost_raises_wrong_positive_weights_and_lowers_wrong_negative_ones():
    values = np.zeros(2, np.float32)
    boost, scale = losses.adaboost_values(np.array([[2.0, 4], [-4, 6]]), 0.5, 10, values)
    assert_allclose([*values, boost, scale], [np.log(2), -np.log(2), 2, 10 / 12], rtol=1e-6)
    rng = np.random.default_rng(0)
    votes, weights = rng.normal(size=256).astype("f4"), rng.normal(size=(2, 256)).astype("f4")
    expected = weights * 3.0 * 2.0 ** (np.sign(weights) * [votes > 0, votes < 0])
    pairs = np.zeros((256, 2), np.float32)
    losses.adaboost_pairs(votes, 2.0, 3.0, weights, 0, pairs[None])
    assert_allclose(weights, expected, rtol=1e-6)
    assert_allclose(pairs.T, [expected.sum(axis=0), expected[1] - expected[0]], atol=1e-5)


@pytest.mark.parametrize("share", [0.1, 0.6, 1.0])
def test_bags_have_the_right_size_and_are_independent(share):
    masks = np.zeros((2, 1600), np.uint64)
    counts = [boosting.draw_bag(100_001, share, key, 0, 1600, masks[key]) for key in (0, 1)]
    first, second = map(as_members, masks)
    assert counts == [first.sum(), second.sum()]
    assert not first[100_001:].any()
    assert first.sum() / 1e5 == pytest.approx(share, abs=0.006)
    for lag in (0, 1, -1, 64):
        assert (first & np.roll(second, lag)).sum() / 1e5 == pytest.approx(share**2, abs=0.006)


def random_forest(rng, X, sizes):
    leaf = np.concatenate([rng.integers(0, np.arange(size) + 1) for size in sizes])
    variable = rng.integers(0, X.shape[1], len(leaf))
    cut = np.nan_to_num(X[rng.integers(0, len(X), len(leaf)), variable])
    value = rng.normal(0, 0.1, len(leaf) + len(sizes)).astype(np.float32)
    return Forest(X.shape[1], "tanh", *(np.int32(a) for a in (sizes, leaf, variable)), cut, value)


@given(seeds, st.integers(1, 3))
def test_scores_follow_the_cuts(seed, threads):
    rng = np.random.default_rng(seed)
    X = awkward_values(rng, rng.integers(1, 20 * routing.BLOCK), 3)
    forest = random_forest(rng, X, [0, 1, 7, 255, 256, 700])
    margin = np.zeros(len(X))
    for tree in forest:
        leaf = np.zeros(len(X), int)
        for s in range(len(tree.leaf)):
            leaf[(leaf == tree.leaf[s]) & (X[:, tree.variable[s]] >= tree.cut[s])] = s + 1
        margin += tree.value[leaf]
    assert_array_equal(forest.scores(X, threads), np.tanh(margin))


@pytest.mark.parametrize(
    ("array", "value", "cause"),
    [
        ("leaf", 1, "child index"),
        ("leaf", -1, "child index"),
        ("variable", 3, "variable index"),
        ("n_splits", 9, "lengths"),
        ("value", np.inf, "not a number"),
    ],
)
def test_a_damaged_forest_is_refused(array, value, cause):
    rng = np.random.default_rng(0)
    fields = dict(vars(random_forest(rng, awkward_values(rng, 50, 3), [3, 3])))
    fields.pop("_starts")
    fields[array][0] = value
    with pytest.raises(RootCVError, match=cause):
        Forest(**fields)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"link": "exp"}, "link"),
        ({"link": "softmax"}, "1 outputs"),
        ({"link": "softmax", "outputs": 10**9}, "outputs"),
        ({"outputs": 0}, "0 outputs"),
        ({"norm": 0.0}, "norm"),
        ({"offset": np.nan}, "offset"),
    ],
)
def test_an_impossible_link_is_refused(change, cause):
    rng = np.random.default_rng(0)
    with pytest.raises(RootCVError, match=cause):
        replace(random_forest(rng, awkward_values(rng, 50, 3), [3, 3]), **change)
