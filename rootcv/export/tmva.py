"""Weights files that `TMVA::Reader` and `RReader` load."""

import re
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np

from ..bdt.forest import Forest, Tree
from ..core.atomic import PathLike, local_path, make_directory, replacing
from ..core.errors import RootCVError
from ..core.names import safe_name, safe_names
from ..model.model import Model
from .description import Input, describe, nodes_of
from .source import check_export, is_export, render


def write_weights(
    model: Model, directory: PathLike, *, assume_new: bool = False, overwrite: bool = False
) -> Path:
    """Write these files for a model named T, and remove what is left of an earlier export of T.

    - `rootcv_T_fold1.weights.xml` and so on. TMVA counts from 1: this is our fold 0.
    - `rootcv_T.weights.xml`, which chooses among them, if the folds are by event.
    - `rootcv_T_usage.C`, which shows how to read them.
    """
    description = describe(model, assume_new)
    if not all(forest.link != "clip" or _has_votes(forest) for forest in description.forests):
        raise RootCVError("Cannot export to TMVA: an AdaBoost tree has leaves of unequal size.")
    folder, title, inputs = local_path(directory), safe_name(model.name), description.inputs
    stem = f"rootcv_{title}"
    fill = partial(
        render,
        description=description,
        title=title,
        expressions=list(map(_expression, inputs)),
        spectator=safe_names(["fold"], [one.identifier for one in inputs])[0],
    )
    files = {
        f"{stem}_fold{number}.weights.xml": fill("tmva_bdt.jinja", forest=forest, nodes=_nodes)
        for number, forest in enumerate(description.forests, 1)
    }
    if description.event:
        files[f"{stem}.weights.xml"] = fill("tmva_folds.jinja")
    files[f"{stem}_usage.C"] = fill("tmva_usage.jinja", space=stem, directory=str(directory))
    make_directory(folder)
    targets = [check_export(model, folder / name, overwrite) for name in files]
    # No file takes its name until all are written, so a full disk leaves no mix of two models.
    with ExitStack() as pending:
        for target, text in zip(targets, files.values(), strict=True):
            with pending.enter_context(replacing(target)) as stream:
                stream.writelines(map(str.encode, text))
    for path in folder.glob(f"{stem}*.weights.xml"):
        is_ours = re.fullmatch(rf"{stem}(_fold\d+)?\.weights\.xml", path.name)
        if is_ours and path.name not in files and is_export(path):
            path.unlink()
    return Path(directory)


def _has_votes(forest: Forest) -> bool:
    return all(np.ptp(np.abs(tree.value)) == 0 for tree in forest)


def _expression(variable: Input) -> str:
    """TMVA compares this with what the reader declares, from which it drops the spaces."""
    formula = variable.formula.replace(" ", "")
    is_plain = formula.isascii() and formula.isprintable() and ":=" not in formula
    return formula if is_plain else variable.identifier


def _nodes(tree: Tree) -> Iterator[str]:
    """Nine digits give a float32 back exactly. Purities are not kept, and no score needs them."""
    left, variable, number, depth = (column.tolist() for column in nodes_of(tree))
    pending: list[tuple[int, str] | None] = [(0, "s")]
    while pending:
        if (top := pending.pop()) is None:
            yield "</Node>\n"
            continue
        node, side = top
        start = f'<Node pos="{side}" depth="{depth[node]}" cType="1" purity="0.5"'
        if left[node]:
            yield f'{start} IVar="{variable[node]}" Cut="{number[node]:.9g}" res="0" nType="0">\n'
            pending += [None, (left[node] + 1, "r"), (left[node], "l")]
        else:
            vote = 1 if number[node] > 0 else -1
            yield f'{start} IVar="-1" Cut="0" res="{number[node]:.9g}" nType="{vote}"/>\n'
