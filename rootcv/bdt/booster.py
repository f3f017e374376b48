"""One fit in progress, which can be grown further and scored after any tree."""

import math
from typing import Any

import numpy as np

from ..core.arrays import Array
from ..core.workers import check_interrupt
from .boosting import Batch, boost, first_pairs
from .cells import Cells
from .forest import Forest, linked
from .growing import Private, Settings, Shared
from .histograms import LIST_SIZE, histogram_size
from .losses import ADABOOST, LOGISTIC, SOFTMAX, SQUARED
from .memory import aligned_zeros
from .routing import BIN, BLOCK, COLUMN, LEAF, routing_scratch
from .splits import NODE, make_search
from .team import run_team, share_out

# Smaller leaves could not be told from the rounding of float32 histograms.
LEAST_LEAF_FRACTION = 2e-5
SEGMENT_CELLS = 1 << 17
_LINKS = {LOGISTIC: "tanh", ADABOOST: "clip", SOFTMAX: "softmax", SQUARED: "identity"}
# Roughly 0.2 s of work, after which Python looks for Ctrl-C.
_WORK_PER_CALL = 1e8


class Booster:
    def __init__(
        self,
        cells: Cells,
        settings: Settings,
        cuts: tuple[int, bool],
        seed: int | None,
        threads: int,
    ) -> None:
        fraction = max(settings.min_leaf_fraction, LEAST_LEAF_FRACTION)
        self._cells = cells
        self._prior = _prior(settings.loss, cells.weights)
        outputs = len(self._prior)
        self._settings = settings._replace(min_leaf_fraction=fraction)
        self._random = np.random.default_rng(seed)
        self._grown: list[tuple[Array, Array, Array]] = []
        self._alphas: list[float] = []
        n_cells, p = cells.rows.shape
        self._most_leaves = min(2**settings.max_depth, int(1 / fraction) + 1, max(n_cells, 2))

        blocks = cells.weights.shape[1] // BLOCK
        segments = 1 << max(0, (n_cells // SEGMENT_CELLS).bit_length() - 1)
        stack = settings.max_depth + 1
        self._shared = shared = Shared(
            cells.rows,
            cells.columns,
            weights=cells.weights.copy() if settings.loss == ADABOOST else cells.weights,
            margins=aligned_zeros((outputs, cells.columns.shape[1]), np.float64),
            pairs=aligned_zeros((outputs, blocks * BLOCK, 2), np.float32),
            units=aligned_zeros((segments, 64), np.float32),
            masks=np.zeros((stack, blocks * BLOCK // 64), np.uint64),
            bounds=np.arange(segments + 1) * blocks // segments * (BLOCK // 64),
            counts=np.zeros((2, segments), np.int64),
            partials=aligned_zeros((segments, histogram_size(p)), np.float32),
        )
        members = min(threads, segments)
        held_out = np.array_split(np.arange(blocks * BLOCK, cells.columns.shape[1], BLOCK), members)
        carried = settings.loss == ADABOOST and settings.subsample == 1 and cells.weights.min() >= 0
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
                sums=aligned_zeros((histogram_size(p) // 2,), np.uint64),
                search=make_search(*cuts, cells.grid, cells.spans),
                leaf_sums=np.zeros((self._most_leaves, 2)),
                tally=aligned_zeros((2 if carried else 0, histogram_size(p)), np.float32),
                drift=np.zeros(1),
            )
            for rank in range(members)
        ]
        zeros = routing_scratch().steps

        def begin(start: int, stop: int) -> None:
            shared.margins[:, start:stop] = self._prior[:, None]
            first_pairs(settings.loss, shared, zeros, start, min(stop, blocks * BLOCK))

        share_out(begin, cells.columns.shape[1], members, BLOCK)

    def grow_to(self, n_trees: int) -> None:
        """Go on until each output has this many trees."""
        (n_cells, p), outputs = self._cells.rows.shape, len(self._prior)
        per_tree = n_cells * (p + self._most_leaves / 16) + 256 * self._most_leaves * max(p, 8)
        while (missing := n_trees - len(self._alphas) // outputs) > 0:
            check_interrupt()
            self._grow(outputs * min(missing, math.ceil(_WORK_PER_CALL / per_tree / outputs)))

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
    def _link(self) -> dict[str, Any]:
        """How sums of leaf values become scores, as `Forest` has it."""
        loss, labels = self._settings.loss, self._cells.labels
        return {
            "link": _LINKS[loss],
            "norm": (math.fsum(self._alphas) or 1.0) if loss == ADABOOST else 1 / labels.spread,
            "outputs": len(self._prior),
            "offset": labels.offset,
        }

    def scores(self, events: Array | slice = slice(None)) -> Array:
        """The present scores of these events, held-out ones included."""
        cells, margins = self._cells.of_event[events], self._shared.margins

        def sums_of(start: int, stop: int) -> Array:
            return margins.take(cells[start:stop], axis=1)

        return linked(sums_of, len(cells), threads=len(self._team), **self._link)

    def forest(self) -> Forest:
        n_splits, splits, values = map(np.concatenate, zip(*self._grown, strict=True))
        if self._prior.any():  # as a first round of trees with one leaf
            n_splits = np.insert(n_splits, 0, np.zeros(len(self._prior)))
            values = np.insert(values, 0, self._prior)
        variable = splits[:, COLUMN].copy()
        return Forest(
            n_variables=self._cells.rows.shape[1],
            n_splits=n_splits,
            leaf=splits[:, LEAF].copy(),
            variable=variable,
            cut=self._cells.grid.edges[variable, splits[:, BIN] - 1],
            value=values,
            **self._link,
        )


def _prior(loss: int, weights: Array) -> Array:
    """Where each output starts: at zero for balanced classes, whatever their rounding."""
    if loss in (ADABOOST, SQUARED):
        return np.zeros(1, np.float32)
    logs = np.log(np.maximum(weights.sum(axis=1, dtype=np.float64), 1e-6))
    centred: Array = (logs - logs.mean()).round(4).astype(np.float32)
    return centred if loss == SOFTMAX else centred[1:]
