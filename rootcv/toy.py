"""Toy data, shaped loosely like the HIGGS sample's four masses. It holds no physics."""

from pathlib import Path

import numpy as np

from .core.arrays import Array
from .core.atomic import PathLike
from .core.errors import whole_number
from .data.dataset import Dataset

VARIABLES = ["m_bb", "m_wwbb", "m_wbb", "m_jj"]

# Each mass is a log-normal peak on a log-normal continuum:
# share in the peak, (median, width) of the peak, (median, width) of the continuum.
_SHAPES = {
    "sig_tree": {
        "m_bb": (0.58, (0.86, 0.14), (0.80, 0.55)),
        "m_wwbb": (0.55, (0.81, 0.09), (0.98, 0.28)),
        "m_wbb": (0.55, (0.92, 0.12), (1.02, 0.33)),
        "m_jj": (0.55, (0.89, 0.10), (1.00, 0.52)),
    },
    "bkg_tree": {
        "m_bb": (0.25, (1.15, 0.25), (0.83, 0.60)),
        "m_wwbb": (0.40, (0.87, 0.17), (1.00, 0.31)),
        "m_wbb": (0.40, (0.95, 0.20), (1.03, 0.36)),
        "m_jj": (0.55, (0.88, 0.10), (0.98, 0.53)),
    },
}
# How strongly each mass follows the energy scale of its event, which correlates them.
_COUPLING = {"m_bb": 0.45, "m_wwbb": 0.9, "m_wbb": 0.9, "m_jj": 0.45}


def toy_dataset(n_events: int = 10000, seed: int = 0) -> Dataset:
    """Toy data in memory: the events of `write_toy`, signal first.

    Parameters
    ----------
    n_events
        The number of signal events, and of background events.
    seed
        The same seed gives the same events.

    Returns
    -------
    Dataset
        Four masses an event, with no weights and no event ids.

    Examples
    --------
    >>> import rootcv
    >>> rootcv.toy.toy_dataset(100)
    <Dataset: 100 signal and 100 background events, 4 variables>
    """
    trees = _generate(n_events, seed).values()
    X = np.concatenate([np.column_stack(list(columns.values())) for columns in trees])
    return Dataset.from_arrays(X, np.repeat([1, 0], n_events), variables=VARIABLES)


def write_toy(
    path: PathLike, n_events: int = 10000, seed: int = 0, *, overwrite: bool = False
) -> Path:
    """Write toy data as the trees `sig_tree` and `bkg_tree` of a ROOT file.

    Parameters
    ----------
    path
        The file to write.
    n_events
        The number of signal events, and of background events.
    seed
        The same seed gives the same events.
    overwrite
        Replace a file that is not earlier toy data.

    Returns
    -------
    Path
        The file.

    Examples
    --------
    >>> import rootcv
    >>> rootcv.toy.write_toy("toy.root", 100).name
    'toy.root'
    """
    from .io.objects import write_tree
    from .io.output import new_file

    title = f"Toy data from rootcv (seed {seed}), not physics"
    trees = _generate(n_events, seed)
    with new_file(path, kind="toy", overwrite=overwrite) as file:
        for name, columns in trees.items():
            write_tree(file, name, columns, title)
    return Path(path)


def _generate(n_events: int, seed: int) -> dict[str, dict[str, Array]]:
    n = whole_number("n_events", n_events, 1)
    rng = np.random.default_rng(whole_number("seed", seed, 0))
    trees: dict[str, dict[str, Array]] = {}
    for tree, shapes in _SHAPES.items():
        energy, luck = rng.normal(size=n), rng.random(n)
        trees[tree] = {}
        for name, (share, peak, continuum) in shapes.items():
            # The masses of the heavy resonances peak in the same events; that of the W need not.
            in_peak = (rng.random(n) if name == "m_jj" else luck) < share
            median, width = np.where(in_peak[:, None], peak, continuum).T
            coupling = _COUPLING[name]
            pull = coupling * energy + np.sqrt(1 - coupling**2) * rng.normal(size=n)
            trees[tree][name] = (median * np.exp(width * pull)).astype(np.float32)
    return trees
