"""The toy sample as a ROOT file."""

from collections.abc import Mapping

from ..core.arrays import Array
from ..core.atomic import PathLike
from .output import new_file


def write_toy_trees(
    path: PathLike, trees: Mapping[str, Mapping[str, Array]], title: str, overwrite: bool
) -> None:
    """Write each dict of columns as a TTree."""
    with new_file(path, kind="toy", overwrite=overwrite) as file:
        for name, columns in trees.items():
            types = {branch: values.dtype for branch, values in columns.items()}
            file.mktree(name, types, title=title).extend(columns)
