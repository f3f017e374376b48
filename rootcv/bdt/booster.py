"""One fit in progress, which can be grown further and scored after any tree."""

import math

import numpy as np

from ..core.arrays import Array
from ..core.workers import check_interrupt
from .boosting import Batch, boost, first_pairs
from .cells import Cells, aligned_zeros
from .forest import Forest, to_scores
from .growing import Private, Settings, Shared
from .histograms import GROUP_SIZE, LIST_SIZE, histogram_size
from .routing import BIN, BLOCK, COLUMN, LEAF, routing_scratch
from .splits import NODE, make_search
from .team import run_team, share_out

# Smaller leaves could not be told from the rounding of float32 histograms.
LEAST_LEAF_FRACTION = 2e-5
SEGMENT_CELLS = 1 << 17
_MOST_SEGMENTS = 16
# Roughly 0.2 s of work, after which Python looks for Ctrl-C.
_WORK_PER_CALL = 1e8


class Booster:
    def __init__(self, cells: Cells, settings: Settings, seed: int | None, threads: int) -> None:
        fraction = max(settings.min_leaf_fraction, LEAST_LEAF_FRACTION)
        self._cells, self._link = cells, "clip" if settings.adaboost else "tanh"
        self._settings = settings._replace(min_leaf_fraction=fraction)
        self._random = np.random.default_rng(seed)
        self._grown: list[tuple[Array, Array, Array]] = []
        self._alphas: list[float] = []
        n_cells, p = cells.rows.shape
        self._most_leaves = min(2**settings.max_depth, int(1 / fraction) + 1, max(n_cells, 2))

        blocks = cells.weights.shape[1] // BLOCK
        segments = min(_MOST_SEGMENTS, 1 << max(0, (n_cells // SEGMENT_CELLS).bit_length() - 1))
        stack = settings.max_depth + 1
        self._shared = shared = Shared(
            cells.rows,
            cells.columns,
            weights=cells.weights.copy() if settings.adaboost else cells.weights,
            margin=aligned_zeros((cells.columns.shape[1],), np.float64),
            pairs=aligned_zeros((blocks * BLOCK, 2), np.float32),
            masks=np.zeros((stack, blocks * BLOCK // 64), np.uint64),
            bounds=np.arange(segments + 1) * blocks // segments * (BLOCK // 64),
            counts=np.zeros((2, segments), np.int64),
            partials=aligned_zeros((segments, histogram_size(p)), np.float32),
        )
        members = min(threads, segments)
        held_out = np.array_split(np.arange(blocks * BLOCK, len(shared.margin), BLOCK), members)
        self._team = [
            Private(
                first=segments * rank // members,
                last=segments * (rank + 1) // members,
                held_out=held_out[rank],
                scratch=routing_scratch(),
                nodes=np.zeros(stack, NODE),
                histograms=aligned_zeros((stack, histogram_size(p)), np.float32),
                mask_of=np.zeros(stack, np.int64),
                cells=np.zeros(LIST_SIZE, np.uint32),
                sums=aligned_zeros((GROUP_SIZE,), np.float32),
                search=make_search(settings.n_cuts, cells.grid, cells.spans),
                leaf_sums=np.zeros((self._most_leaves, 2)),
            )
            for rank in range(members)
        ]
        self._prior = 0.0 if settings.adaboost else _half_log_odds(cells.weights)
        shared.margin.fill(self._prior)
        zeros = routing_scratch().steps
        first_pairs(settings.adaboost, shared.weights, shared.margin, zeros, shared.pairs)

    def grow_to(self, n_trees: int) -> None:
        n_cells, p = self._cells.rows.shape
        per_tree = n_cells * (p + self._most_leaves / 16) + 256 * self._most_leaves * max(p, 8)
        while (missing := n_trees - len(self._alphas)) > 0:
            check_interrupt()
            self._grow(min(missing, math.ceil(_WORK_PER_CALL / per_tree)))

    def _grow(self, n_trees: int) -> None:
        keys = self._random.integers(0, 1 << 32, n_trees)
        most = self._most_leaves
        batches = [
            Batch(
                np.zeros(n_trees, np.int32),
                np.zeros((n_trees, most - 1, 3), np.int32),
                np.zeros((n_trees, most), np.float32),
            )
            for _ in self._team
        ]

        def work(rank: int, meeting: Array) -> None:
            boost(self._shared, self._team[rank], self._settings, keys, batches[rank], meeting)

        run_team(work, len(self._team))
        n_splits, splits, values = batches[0]
        used = np.arange(most) <= n_splits[:, None]
        self._grown.append((n_splits, splits[used[:, 1:]], values[used]))
        self._alphas += np.abs(values[:, 0]).tolist()

    @property
    def _norm(self) -> float:
        return (math.fsum(self._alphas) or 1.0) if self._settings.adaboost else 1.0

    def scores(self, events: Array | slice = slice(None)) -> Array:
        """The present scores of these events, held-out ones included."""
        cells, margin, norm = self._cells.of_event[events], self._shared.margin, self._norm
        scores = np.empty(len(cells))

        def score_part(start: int, stop: int) -> None:
            part = scores[start:stop]
            margin.take(cells[start:stop], out=part, mode="clip")  # "raise" would buffer
            to_scores(part, self._link, norm)

        share_out(score_part, len(cells), len(self._team), SEGMENT_CELLS)
        return scores

    def forest(self) -> Forest:
        n_splits, splits, values = map(np.concatenate, zip(*self._grown, strict=True))
        if self._prior:  # as a first tree of one leaf
            n_splits = np.insert(n_splits, 0, 0)
            values = np.insert(values, 0, self._prior)
        variable = splits[:, COLUMN].copy()
        cut = self._cells.grid.edges[variable, splits[:, BIN] - 1]
        arrays = n_splits, splits[:, LEAF].copy(), variable, cut, values
        return Forest(self._cells.rows.shape[1], self._link, *arrays, self._norm)


def _half_log_odds(weights: Array) -> float:
    """Where gradient boosting starts: zero for balanced classes, whatever their rounding."""
    signal, background = weights.sum(axis=1, dtype=np.float64)
    if signal <= 0 or background <= 0:
        return 0.0
    return float(np.float32(round(math.log(signal / background) / 2, 4)))
