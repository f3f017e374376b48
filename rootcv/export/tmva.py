"""Weights files that `TMVA::Reader` and `RReader` load."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING
from xml.sax.saxutils import escape

import numpy as np

from ..bdt.forest import Forest, Tree
from ..core.atomic import PathLike, local_path, make_directory, replacing
from ..core.errors import RootCVError
from ..core.names import safe_name, safe_names
from .description import exportable_forests, nodes_of
from .source import STAMP, Input, check_export, inputs_of, is_export, render

if TYPE_CHECKING:
    from ..model.model import Model

_JOB = "rootcv"


def write_weights(
    model: "Model", directory: PathLike, *, assume_new: bool = False, overwrite: bool = False
) -> Path:
    """Write these files for a model named T, and remove what is left of an earlier export of T.

    - `rootcv_T_fold1.weights.xml` and so on. TMVA counts from 1: this is our fold 0.
    - `rootcv_T.weights.xml`, which chooses among them, if the folds are by event.
    - `rootcv_T_usage.C`, which shows how to read them.
    """
    forests = exportable_forests(model, assume_new)
    if not all(forest.norm is None or _has_votes(forest) for forest in forests):
        raise RootCVError("Cannot export to TMVA: an AdaBoost tree has leaves of unequal size.")
    folder, title, inputs = local_path(directory), safe_name(model.name), inputs_of(model)
    stem = f"{_JOB}_{title}"
    spectator = safe_names(["fold"], [one.identifier for one in inputs])[0]

    files: dict[str, Iterable[str]] = {
        f"{stem}_fold{number}.weights.xml": _fold_file(title, inputs, forest)
        for number, forest in enumerate(forests, 1)
    }
    if model.folds.kind == "by_event":
        files[f"{stem}.weights.xml"] = _envelope(title, inputs, spectator, len(forests))
    files[f"{stem}_usage.C"] = render(
        "tmva_usage.jinja",
        model,
        space=stem,
        directory=str(directory),
        expressions=list(map(_expression, inputs)),
        spectator=spectator,
    )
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


def _declaration(tag: str, index: str, variable: Input) -> str:
    # TMVA's parser knows the named entities only.
    expression, name = escape(_expression(variable), {'"': "&quot;"}), variable.identifier
    return (
        f'    <{tag} {index} Expression="{expression}" Label="{name}" Title="{name}" Unit="" '
        f'Internal="{name}" Type="F" Min="0" Max="0"/>\n'
    )


def _opening(method: str, inputs: Sequence[Input]) -> Iterator[str]:
    yield (
        '<?xml version="1.0"?>\n'
        f'<MethodSetup Method="{method}">\n'
        "  <GeneralInfo>\n"
        f'    <Info name="Creator" value="{STAMP}"/>\n'
        '    <Info name="AnalysisType" value="Classification"/>\n'
        "  </GeneralInfo>\n"
        f'  <Variables NVar="{len(inputs)}">\n'
    )
    for i, variable in enumerate(inputs):
        yield _declaration("Variable", f'VarIndex="{i}"', variable)
    yield (
        "  </Variables>\n"
        '  <Classes NClass="2">\n'
        '    <Class Name="Signal" Index="0"/>\n'
        '    <Class Name="Background" Index="1"/>\n'
        "  </Classes>\n"
    )


def _envelope(title: str, inputs: Sequence[Input], spectator: str, k: int) -> Iterator[str]:
    yield from _opening(f"CrossValidation::{title}", inputs)
    yield '  <Spectators NSpec="1">\n'
    yield _declaration("Spectator", 'SpecIndex="0"', Input(spectator, spectator, {}))
    yield (
        "  </Spectators>\n"
        f'  <Weights JobName="{_JOB}" SplitExpr="int(fabs([{spectator}]))%int([NumFolds])" '
        f'NumFolds="{k}" EncapsulatedMethodName="{title}" EncapsulatedMethodTypeName="BDT" '
        'OutputEnsembling="None"/>\n'
        "</MethodSetup>\n"
    )


def _fold_file(title: str, inputs: Sequence[Input], forest: Forest) -> Iterator[str]:
    is_gradient = forest.norm is None
    yield from _opening(f"BDT::{title}", inputs)
    # AnalysisType 1 makes TMVA read a leaf's `res`, and 0 its `nType`.
    yield (
        "  <Options>\n"
        f'    <Option name="BoostType">{"Grad" if is_gradient else "AdaBoost"}</Option>\n'
        "  </Options>\n"
        f'  <Weights NTrees="{len(forest)}" AnalysisType="{int(is_gradient)}">\n'
    )
    for i, tree in enumerate(forest):
        weight = 1 if is_gradient else abs(tree.value[0])
        yield f'    <BinaryTree type="DecisionTree" boostWeight="{weight:.9g}" itree="{i}">\n'
        yield "".join(_nodes(tree))
        yield "    </BinaryTree>\n"
    yield "  </Weights>\n</MethodSetup>\n"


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
