"""Weights files that `TMVA::Reader` and `RReader` load."""

import re
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..bdt.forest import Tree
from ..classifiers import adapter
from ..core.atomic import PathLike, local_path, make_directory, replacing
from ..core.errors import RootCVError
from ..core.names import safe_name, safe_names
from ..model.model import Model
from .description import Description, Input, describe
from .source import check_export, is_export, render
from .steps import Affine, Filled, Function, Step, Trees
from .trees import nodes_of


def write_weights(
    model: Model,
    directory: PathLike,
    *,
    raw: bool = False,
    assume_new: bool = False,
    overwrite: bool = False,
) -> Path:
    """Write these files for a model named T, and remove what is left of an earlier export of T.

    - `rootcv_T_fold1.weights.xml` and so on. TMVA counts from 1: this is our fold 0.
    - `rootcv_T.weights.xml`, which chooses among them, if the folds are by event.
    - `rootcv_T_usage.C`, which shows how to read them.
    """
    description = describe(_unmapped(model, raw), assume_new)
    methods = [_method(description, step) for step, *_ in description.folds]
    folder, title, inputs = local_path(directory), safe_name(model.name), description.inputs
    stem = f"rootcv_{title}"
    fill = partial(
        render,
        description=description,
        title=title,
        kind=methods[0]["kind"],
        raw=description.model is not model,
        class_names=safe_names(description.classes),
        expressions=list(map(_expression, inputs)),
        spectator=safe_names(["fold"], [one.identifier for one in inputs])[0],
    )
    files = {
        f"{stem}_fold{number}.weights.xml": fill("tmva_fold.jinja", nodes=_nodes, **method)
        for number, method in enumerate(methods, 1)
    }
    if description.ids:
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


def _unmapped(model: Model, raw: bool) -> Model:
    if not any(part.maps for scorer in model.scorers for part in scorer.parts):
        return model
    if not raw:
        raise RootCVError(
            "This model's scores pass through a map (from tune, flat=, flat_in= or reweight), for "
            "which TMVA's files have no place. to_cpp and to_onnx keep it. With raw=True, to_tmva "
            "writes the scores before the map, on which a cut means something else."
        )
    scorers = [scorer.unmapped() for scorer in model.scorers]
    return replace(model, scorers=scorers, recipe=replace(model.recipe, spectators={}))


def _method(description: Description, step: Step) -> dict[str, Any]:
    """What tmva_fold.jinja needs, if one of TMVA's methods does the same as `step`."""
    scorer = description.model.scorers[0]
    if scorer.routed:
        raise _refusal("a model with categories")
    if scorer.contrast:
        raise _refusal("a versus model", "Export the model of all classes, or use")
    match step:
        case Function(Trees(forest), "clip"):
            if any(np.ptp(np.abs(tree.value)) for tree in forest):
                raise _refusal("an AdaBoost tree with leaves of unequal size")
            return {"kind": "BDT", "votes": True, "trees": [(abs(t.value[0]), t) for t in forest]}
        case Function(Trees(forest)):
            trees = [replace(tree, value=tree.value / forest.norm) for tree in forest]
            # A regression starts from the weight of its first tree.
            first = forest.offset if forest.link == "identity" else 1
            pairs = [(1 if i else first, tree) for i, tree in enumerate(trees)]
            return {"kind": "BDT", "votes": False, "trees": pairs}
        case Affine(Function(Trees(forest), "tanh")):
            # Two named classes: (1 + tanh m) / 2 is the softmax of m and −m.
            pairs = [(1, replace(t, value=sign * t.value)) for t in forest for sign in (1, -1)]
            return {"kind": "BDT", "votes": False, "trees": pairs}
        case Affine(Filled(), matrix, offset):
            slopes, of_flags = matrix.reshape(2, -1)
            if of_flags.any():
                raise _refusal("a Fisher that was trained with missing values")
            return {"kind": "Fisher", "coefficients": [*offset.tolist(), *slopes.tolist()]}
    named = " of named classes" * bool(description.classes)
    raise _refusal(adapter.describe(scorer.parts[0].estimator) + named)


def _refusal(what: str, remedy: str = "Use") -> RootCVError:
    return RootCVError(
        f"Cannot write {what} so that TMVA's Reader gives the same scores. "
        f"{remedy} to_cpp or to_onnx."
    )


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
