"""The `model` directory of a file: the forests of all folds, end to end."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from ..bdt.estimator import BDT
from ..bdt.forest import Forest
from ..classifiers.adapter import is_bdt
from ..errors import RootCVError
from ..folds import Folds
from ..model import Model
from ..provenance import Recipe
from ..tuning.space import jsonable
from .objects import write_tree

_TREES = {"trees": ["n_splits"], "splits": ["leaf", "variable", "cut"], "leaves": ["value"]}


def write_model(file: Any, model: Model) -> dict[str, Any]:
    """Write the arrays, and return the model's part of the record."""
    if not all(map(is_bdt, model.classifiers)):
        raise RootCVError("Only the models of rootcv.BDT can be stored.")
    forests = [bdt.forest_ for bdt in model.classifiers]
    for tree, names in _TREES.items():
        columns = {name: np.concatenate([getattr(f, name) for f in forests]) for name in names}
        write_tree(file, f"model/{tree}", columns)
    return {
        "name": model.name,
        "folds": asdict(model.folds),
        "variables": model.variables,
        "recipe": model.recipe.to_json(),
        "classifiers": [
            {
                "params": {name: jsonable(value) for name, value in bdt.get_params().items()},
                "norm": bdt.forest_.norm,
                "sizes": {t: len(getattr(bdt.forest_, names[0])) for t, names in _TREES.items()},
            }
            for bdt in model.classifiers
        ],
    }


def read_model(file: Any, record: Mapping[str, Any]) -> Model:
    stored, variables = record["classifiers"], record["variables"]
    arrays = {}
    for tree, names in _TREES.items():
        ends = np.cumsum([one["sizes"][tree] for one in stored])[:-1]
        for name in names:
            arrays[name] = np.split(file[f"model/{tree}"][name].array(library="np"), ends)
    classifiers = []
    for i, one in enumerate(stored):
        parts = {name: pieces[i] for name, pieces in arrays.items()}
        classifiers.append(
            BDT(**one["params"]).with_forest(Forest(len(variables), one["norm"], **parts))
        )
    folds, recipe = Folds(**record["folds"]), Recipe.from_json(record["recipe"])
    return Model(record["name"], classifiers, folds, variables, recipe)
