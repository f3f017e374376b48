"""XGBoost and LightGBM in their own formats, checked before their parsers see them."""

import json
import re
from importlib import import_module
from typing import Any

import numpy as np

from .checks import Unstorable, check_tree, require

_XGBOOST_PER_NODE = (
    "base_weights",
    "default_left",
    "loss_changes",
    "parents",
    "split_conditions",
    "split_type",
    "sum_hessian",
)
_LIGHTGBM_HEADER = (
    "version",
    "num_class",
    "num_tree_per_iteration",
    "label_index",
    "max_feature_idx",
    "objective",
    "average_output",
    "feature_names",
    "feature_infos",
)
_LIGHTGBM_PER_SPLIT = ("split_feature", "threshold", "decision_type", "left_child", "right_child")
_LIGHTGBM_OPTIONAL = ("split_gain", "internal_value", "internal_weight", "internal_count")


def booster_text(library: str, booster: Any) -> str:
    return booster.save_raw("json").decode() if library == "xgboost" else booster.model_to_string()


def booster_from(library: str, text: str) -> Any:
    if library == "xgboost":
        checked = bytearray(_checked_xgboost(text), "utf-8")
        return import_module("xgboost").Booster({"nthread": 1}, model_file=checked)
    return import_module("lightgbm").Booster(model_str=_checked_lightgbm(text))


def _checked_xgboost(text: str) -> str:
    """The JSON written anew, so that XGBoost reads exactly what was checked."""
    document = json.loads(text)
    shape, booster = (document["learner"][k] for k in ("learner_model_param", "gradient_booster"))
    n_variables = int(shape["num_feature"])
    outputs = int(shape["num_class"]) or 1
    softmax = document["learner"]["objective"].get("softmax_multiclass_param", {"num_class": 1})
    require(0 < outputs == int(softmax["num_class"]), "its numbers of classes disagree")
    if int(shape.get("num_target", 1)) != 1:
        raise Unstorable("XGBoost with several targets is not supported")
    if booster["name"] == "gblinear":
        n_weights = len(booster["model"]["weights"])
        require(n_weights == (n_variables + 1) * outputs, "it has lost weights")
        return json.dumps(document)
    model = (booster["gbtree"] if booster["name"] == "dart" else booster)["model"]
    trees = model["trees"]
    n_trees = int(model["gbtree_model_param"]["num_trees"])
    per_round = int(model["gbtree_model_param"]["num_parallel_tree"])
    require(
        [tree["id"] for tree in trees] == list(range(len(trees)))
        and model["tree_info"] == [i // per_round % outputs for i in range(len(trees))]
        and n_trees == len(trees) == len(booster.get("weight_drop", trees))
        and model["iteration_indptr"] == list(range(0, n_trees + 1, per_round * outputs)),
        "its list of trees is inconsistent",
    )
    for tree in trees:
        _check_xgboost_tree(tree, n_variables)
    return json.dumps(document)


def _check_xgboost_tree(tree: dict[str, Any], n_variables: int) -> None:
    if any(tree["split_type"]) or any(tree[key] for key in tree if key.startswith("categories")):
        raise Unstorable("XGBoost's categorical splits are not supported")
    if tree["tree_param"]["size_leaf_vector"] not in ("0", "1"):
        raise Unstorable("XGBoost's leaves with several outputs are not supported")
    left, right = np.array(tree["left_children"]), np.array(tree["right_children"])
    is_split, sizes = left != -1, tree["tree_param"]
    check_tree(left, right, tree["split_indices"], is_split, n_variables)
    lengths = {len(tree[key]) for key in _XGBOOST_PER_NODE} | {int(sizes["num_nodes"])}
    require(lengths == {len(left)}, "a tree has lost nodes")
    # XGBoost finds the right child by adding one, and follows the parents while loading.
    parents = np.array(tree["parents"])
    require(
        (right == np.where(is_split, left + 1, -1)).all()
        and ((parents[1:] >= 0) & (parents[1:] < len(left))).all()
        and not 0 <= parents[0] < len(left)
        and all(
            (parents[side[is_split]] == np.flatnonzero(is_split)).all() for side in (left, right)
        ),
        "a child index is out of range",
    )


def _checked_lightgbm(text: str) -> str:
    """The text written anew from the checked fields alone."""
    body, end, _ = text.partition("\nend of trees")
    require(end, "its list of trees has no end")
    header, *trees = (
        dict(line.partition("=")[::2] for line in block.splitlines() if line)
        for block in re.split(r"^Tree=\d+$", body, flags=re.MULTILINE)
    )
    of_objective = re.findall(r"num_class:(\S*)", header.get("objective", ""))
    outputs = {header["num_class"], header["num_tree_per_iteration"], *of_objective}
    n_outputs = int(header["num_class"])
    require(len(outputs) == 1 and n_outputs > 0, "its numbers of classes disagree")
    require(len(trees) % n_outputs == 0, "its list of trees is inconsistent")
    lines = ["tree", *(f"{k}={header[k]}".rstrip("=") for k in _LIGHTGBM_HEADER if k in header)]
    for number, tree in enumerate(trees):
        fields = _checked_lightgbm_tree(tree, int(header["max_feature_idx"]) + 1)
        lines += ["", f"Tree={number}", *(f"{key}={tree[key]}" for key in fields)]
    return "\n".join([*lines, "", "", "end of trees", "", "pandas_categorical:null", ""])


def _checked_lightgbm_tree(tree: dict[str, str], n_variables: int) -> list[str]:
    """The names of the fields, once they are known to be sound."""
    if tree["num_cat"] != "0" or tree.get("is_linear", "0") != "0":
        raise Unstorable("LightGBM's categorical splits and linear trees are not supported")
    n_splits = int(tree["num_leaves"]) - 1
    sizes = dict.fromkeys(_LIGHTGBM_PER_SPLIT, n_splits) | {"leaf_value": n_splits + 1}
    if n_splits:
        sizes |= dict.fromkeys(_LIGHTGBM_OPTIONAL, n_splits)
        sizes |= dict.fromkeys(("leaf_weight", "leaf_count"), n_splits + 1)
    for key, size in sizes.items():
        values = tree[key].split(" ") if tree[key] else []
        require(len(np.array(values, float)) == size, "a tree has lost nodes")
    variable, kind, left, right = (
        np.array(tree[key].split(), np.int64)
        for key in ("split_feature", "decision_type", "left_child", "right_child")
    )
    require(not (kind & 1).any(), "a split has lost its categories")
    require(max([-1, *left, *right]) < n_splits, "a child index is out of range")
    # Leaf i is written as ~i. Here the leaves are numbered on from the splits.
    left, right = (np.where(side < 0, n_splits + ~side, side) for side in (left, right))
    left, right, variable = (np.pad(a, (0, n_splits + 1)) for a in (left, right, variable))
    check_tree(left, right, variable, np.arange(len(left)) < n_splits, n_variables)
    return ["num_leaves", "num_cat", *sizes]
