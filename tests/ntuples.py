"""Small ROOT files for the tests of loading."""

import numpy as np
import uproot


def write_tree(path, tree="t", **columns):
    """Add a TTree to the file `path`, which is made if need be, and return the path."""
    columns = {name: np.asarray(values) for name, values in columns.items()}
    with (uproot.update if path.exists() else uproot.recreate)(path) as file:
        made = file.mktree(tree, {name: (v.dtype, v.shape[1:]) for name, v in columns.items()})
        if len(next(iter(columns.values()))):
            made.extend(columns)
    return path
