"""One ONNX graph with the steps of all folds and the rule that chooses among them."""

import json
from pathlib import Path
from typing import Any

from .. import __version__
from ..core.atomic import PathLike, replacing
from ..core.errors import RootCVError
from ..model.model import Model
from ..model.scorer import NO_SCORE
from .description import Description, describe
from .source import STAMP, check_export

try:
    from onnx import ModelProto, TensorProto, helper
except ImportError as error:
    raise RootCVError("to_onnx needs the package onnx: pip install onnx") from error

from .onnx_graph import DOUBLE, INT64, Graph, hash_of, result_of, values_of

# The oldest that have bitwise operators, and trees that sum in double precision.
_OPERATORS = {"": 18, "ai.onnx.ml": 5}
_FILE_VERSION = 10


def write_onnx(
    model: Model, path: PathLike, *, assume_new: bool = False, overwrite: bool = False
) -> Path:
    """Write the graph from `X` and `event_id` to `score`. Its metadata names the columns."""
    description = describe(model, assume_new)
    target = check_export(model, path, overwrite)
    with replacing(target) as stream:
        stream.write(_onnx_model(description).SerializeToString())
    return Path(path)


def _onnx_model(description: Description) -> ModelProto:
    op, declare = Graph(), helper.make_tensor_value_info
    _add_scores(op, description)
    inputs = [declare("X", TensorProto.FLOAT, ["events", len(description.inputs)])]
    if description.fold_from == "last id":
        inputs.append(declare("event_id", INT64, ["events"]))
    elif description.ids:
        inputs.append(declare("event_id", TensorProto.FLOAT, ["events", len(description.ids)]))
    shape: list[str | int]
    shape = ["events", len(description.classes)] if description.classes else ["events"]
    graph = helper.make_graph(op.nodes, "rootcv", inputs, [declare("score", DOUBLE, shape)])
    graph.initializer.extend(op.constants)
    made = helper.make_model(
        graph,
        doc_string=STAMP,
        producer_name="rootcv",
        producer_version=__version__,
        ir_version=_FILE_VERSION,
        opset_imports=[helper.make_opsetid(*pair) for pair in _OPERATORS.items()],
    )
    helper.set_model_props(made, {k: json.dumps(v) for k, v in _metadata(description).items()})
    return made


def _add_scores(op: Graph, description: Description) -> None:
    """Each fold and category scores its own events only."""
    rows = values_of(op, "X", [list(one.sentinels.values()) for one in description.inputs])
    fold = _fold(op, description, rows)
    routed = bool(description.model.recipe.categories)
    category = op("Gather", rows, len(description.inputs) - 1, axis=1) if routed else None
    places, scores = [], []
    for i, parts in enumerate(description.folds):
        for c, step in enumerate(parts):
            own = op("Equal", fold, i)
            own = op("And", own, op("Equal", category, float(c))) if routed else own
            places.append(op("Squeeze", op("NonZero", own), [0]))
            scores.append(result_of(op, step, op("Gather", rows, places[-1])))
    width = len(description.classes)
    unscored = op("Expand", NO_SCORE, op("Concat", op("Shape", "X", end=1), [width or 1], axis=0))
    place = op("Unsqueeze", op("Concat", *places, axis=0), [1])
    score = op("ScatterND", unscored, place, op("Concat", *scores, axis=0))
    op(*(("Identity", score) if width else ("Squeeze", score, [1])), output="score")


def _fold(op: Graph, description: Description, rows: str) -> str:
    k = len(description.folds)
    if description.fold_from == "last id":
        # Abs would overflow on the most negative id.
        rest = op("Mod", "event_id", k)
        return op("Where", op("Less", "event_id", 0), op("Mod", op("Sub", k, rest), k), rest)
    if description.ids:
        return op("Mod", hash_of(op, values_of(op, "event_id", []), len(description.ids)), k)
    n = len(description.model.variables)
    return op("Mod", hash_of(op, op("Gather", rows, list(range(n)), axis=1), n), k)


def _metadata(description: Description) -> dict[str, Any]:
    model = description.model
    ids = description.ids[-1:] if description.fold_from == "last id" else description.ids
    return {
        "name": model.name,
        "folds": str(model.folds),
        "columns": dict(
            zip(model.columns, (one.formula for one in description.inputs), strict=True)
        ),
        "aliases": model.recipe.aliases,
        "categories": model.recipe.categories,
        "event_id": [one.formula for one in ids],
        "classes": description.classes,
    }
