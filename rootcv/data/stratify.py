"""Deal events out to folds, evenly by class and by sample."""

import numpy as np

from ..core.arrays import Array


def deal(
    y: Array, n_classes: int, sample: Array, groups: Array | None, k: int, rng: np.random.Generator
) -> Array:
    """Each row's fold, as int32; rows with the same number in `groups` stay together.

    Events of the same make-up (so many rows of each class and sample) are interchangeable, so
    each such batch is dealt evenly and at random. Its leftovers go to the emptiest folds.
    """
    stratum = n_classes * sample.astype(np.int32) + y
    shape = int(sample.max()) + 1, n_classes
    batches = _rows(stratum, shape) if groups is None else _events(stratum, shape, groups)
    # Large events go first, so that small ones can level what they leave uneven.
    batches.sort(key=lambda batch: (-batch[1].sum(), -batch[1][:, -1].sum()))

    sizes = [len(members) for members, _ in batches]
    make_ups = np.array([make_up for _, make_up in batches])

    fold = np.empty(sum(sizes), np.int32)
    for (members, _), counts in zip(batches, _shares(sizes, make_ups, k), strict=True):
        fold[members] = rng.permutation(np.repeat(np.arange(k, dtype=np.int32), counts))
    return fold if groups is None else fold[groups]


def _shares(sizes: list[int], make_ups: Array, k: int) -> Array:
    """How many events of each batch go to each fold. `make_ups` is batch × sample × class."""
    shares = np.repeat(np.array(sizes)[:, None] // k, k, axis=1)
    load = np.zeros((k, *make_ups.shape[1:]), np.int64)  # of the leftovers
    for size, make_up, counts in zip(sizes, make_ups, shares, strict=True):
        by_class = load.sum(axis=1)
        emptiest = np.lexsort(
            (by_class.sum(axis=1), by_class @ make_up.sum(axis=0), np.tensordot(load, make_up))
        )[: size % k]
        counts[emptiest] += 1
        load[emptiest] += make_up

    # Events that span strata can leave that uneven. Move them while it lowers the sum of the
    # squared fold sizes, by stratum and by class.
    rows = np.hstack([make_ups.reshape(len(sizes), -1), make_ups.sum(axis=1)])
    load = shares.T @ rows
    moved = True
    while moved:
        moved = False
        for make_up, counts in zip(rows, shares, strict=True):
            crowding = load @ make_up
            full, empty = np.where(counts > 0, crowding, -1).argmax(), crowding.argmin()
            if crowding[full] - crowding[empty] > make_up @ make_up:
                counts[[full, empty]] += [-1, 1]
                load[[full, empty]] += [-make_up, make_up]
                moved = True
    return shares


def _rows(stratum: Array, shape: tuple[int, int]) -> list[tuple[Array, Array]]:
    """The rows of each stratum, with the make-up of one of them."""
    return [(rows, _make_up(stratum[rows[:1]], shape)) for rows in _batches(stratum)]


def _events(stratum: Array, shape: tuple[int, int], groups: Array) -> list[tuple[Array, Array]]:
    """The events of each make-up, with that make-up."""
    # A sum of random 64-bit codes tells make-ups apart without an events × strata table.
    codes = np.random.default_rng(0).integers(2**64, size=shape[0] * shape[1], dtype=np.uint64)
    signature = np.zeros(int(groups.max()) + 1, np.uint64)
    np.add.at(signature, groups, codes[stratum])
    batches = _batches(signature)

    is_example = np.zeros(len(signature), bool)
    is_example[[members[0] for members in batches]] = True
    rows = np.flatnonzero(is_example[groups])
    examples = _batches(signature[groups[rows]])
    return [
        (members, _make_up(stratum[rows[example]], shape))
        for members, example in zip(batches, examples, strict=True)
    ]


def _make_up(strata: Array, shape: tuple[int, int]) -> Array:
    return np.bincount(strata, minlength=shape[0] * shape[1]).reshape(shape)


def _batches(keys: Array) -> list[Array]:
    """The positions of each distinct key, in the order of the keys."""
    order = np.argsort(keys, kind="stable")
    ordered = keys[order]
    return np.split(order, np.flatnonzero(ordered[1:] != ordered[:-1]) + 1)
