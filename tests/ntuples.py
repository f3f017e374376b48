"""Small ROOT files for the tests of loading."""

import awkward as ak
import numpy as np
import uproot

from rootcv.io.columns import stream
from rootcv.io.paths import Location
from rootcv.io.tree import open_tree


def write_tree(path, tree="t", **columns):
    """Add a TTree to the file `path`, which is made if need be, and return the path."""
    columns = {name: np.asarray(values) for name, values in columns.items()}
    with (uproot.update if path.exists() else uproot.recreate)(path) as file:
        made = file.mktree(tree, {name: (v.dtype, v.shape[1:]) for name, v in columns.items()})
        if len(next(iter(columns.values()))):
            made.extend(columns)
    return path


def write_arrays(path, kind="TTree", step=None, **columns):
    """A file with one TTree or RNTuple `t` of any awkward arrays, `step` entries to a basket."""
    columns = {name: ak.Array(values) for name, values in columns.items()}
    n = len(next(iter(columns.values())))
    with uproot.recreate(path) as file:
        if kind == "TTree":
            made = file.mktree("t", {name: v.type.content for name, v in columns.items()})
        else:
            made = file.mkrntuple("t", ak.Array(columns).layout.form)
        for start in range(0, n, step or n):
            made.extend({name: v[start : start + (step or n)] for name, v in columns.items()})
    return path


def computed(path, formulas, tree=None, aliases=None):
    """Each formula's values at every entry, NaN for missing."""
    with open_tree(Location(str(path), tree, aliases=aliases or {})) as opened:
        chunks = list(stream(opened, None, formulas))
        return {text: np.concatenate([chunk.values(text) for chunk in chunks]) for text in formulas}
