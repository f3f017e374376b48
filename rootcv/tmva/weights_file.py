"""Scoring with a BDT that TMVA trained."""

import gzip
import warnings
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from ..bdt.forest import Forest
from ..core.arrays import Array
from ..core.atomic import PathLike
from ..core.errors import RootCVError, RootCVWarning
from ..core.workers import fit_threads
from ..data.columns import as_matrix, column_names, pick_columns
from ..data.dataset import Dataset
from .options import truth

_NO_SCORE = -999.0
_BOOSTS = ("grad", "adaboost", "realadaboost", "adacost", "bagging")


@dataclass(frozen=True, eq=False, repr=False)
class TMVAForest:
    """A BDT that TMVA trained, as `read_weights` gives it.

    Attributes
    ----------
    name
        The title under which it was booked.
    variables, labels
        The expressions of its variables in order, and their names.
    forest, scale
        Its trees, and the factor from their score in [−1, 1] to TMVA's.

    Examples
    --------
    >>> import rootcv
    >>> data = rootcv.toy.toy_dataset(300)
    >>> model = rootcv.cross_validate(rootcv.BDT(20), data, folds=2).model
    >>> directory = model.to_tmva("weights", assume_new=True)
    >>> rootcv.tmva.read_weights(directory / "rootcv_BDT_fold1.weights.xml")
    <TMVA BDT 'BDT': 20 trees on ...>
    """

    name: str
    variables: list[str]
    labels: list[str]
    forest: Forest
    scale: float

    def predict(self, X: Any) -> Array:
        """What `TMVA::Reader::EvaluateMVA` gives for each row: the score, or −999 for a NaN.

        Parameters
        ----------
        X
            An array with the columns of `variables` in order; or a DataFrame, a dict of columns
            or a `Dataset`, in which they are found by expression or label.

        Returns
        -------
        numpy.ndarray
            One score per row.

        Examples
        --------
        >>> import rootcv
        >>> data = rootcv.toy.toy_dataset(300)
        >>> model = rootcv.cross_validate(rootcv.BDT(20), data, folds=2).model
        >>> directory = model.to_tmva("weights", assume_new=True)
        >>> bdt = rootcv.tmva.read_weights(directory / "rootcv_BDT_fold1.weights.xml")
        >>> len(bdt.predict(data)) == len(data)
        True
        """
        rows = self._rows(X)
        scores = self.forest.scores(rows, fit_threads()) * self.scale
        if (has_nan := np.isnan(rows).any(axis=1)).any():
            message = f"{has_nan.sum()} rows hold a NaN and get the score -999, as in TMVA::Reader."
            warnings.warn(message, RootCVWarning, stacklevel=2)
            scores[has_nan] = _NO_SCORE
        return scores

    def _rows(self, X: Any) -> Array:
        if isinstance(X, Dataset):
            names = [*X.recipe.variables, *X.variables]
            X = dict(zip(names, [*X.X.T, *X.X.T], strict=True))
        if not (keys := {key.replace(" ", ""): key for key in column_names(X)}):
            return as_matrix(X)[0]
        named = zip(self.variables, self.labels, strict=True)
        found = [keys.get(one.replace(" ", ""), keys.get(label, one)) for one, label in named]
        return pick_columns(X, found, "X lacks")

    def __repr__(self) -> str:
        return f"<TMVA BDT {self.name!r}: {len(self.forest)} trees on {', '.join(self.labels)}>"


class _Unsupported(Exception):
    """The file is sound, but we would not give TMVA's scores."""


def read_weights(path: PathLike) -> TMVAForest:
    """The classification BDT in a TMVA weights file.

    Parameters
    ----------
    path
        A `*.weights.xml` file, or the same compressed as `*.xml.gz`.

    Returns
    -------
    TMVAForest
        Its `predict` gives the scores of `TMVA::Reader`.

    Examples
    --------
    >>> import rootcv
    >>> data = rootcv.toy.toy_dataset(300)
    >>> model = rootcv.cross_validate(rootcv.BDT(20), data, folds=2).model
    >>> directory = model.to_tmva("weights", assume_new=True)
    >>> bdt = rootcv.tmva.read_weights(directory / "rootcv_BDT_fold1.weights.xml")
    >>> bdt.variables == data.variables
    True
    """
    file = Path(path).expanduser()
    try:
        content = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        setup = ElementTree.fromstring(content.lstrip())
    except OSError as error:
        raise RootCVError(f"Cannot read {path}: {error.strerror or error}.") from error
    except (ElementTree.ParseError, LookupError, ValueError, EOFError, zlib.error) as error:
        raise RootCVError(f"{path} is not a complete XML file: {error}.") from error
    if setup.tag != "MethodSetup":
        raise RootCVError(f"{path} is not a TMVA weights file: it has no <MethodSetup>.")
    try:
        return _read(setup)
    except _Unsupported as error:
        raise RootCVError(f"Cannot score with {path}: {error}.") from None
    except KeyError as error:
        raise RootCVError(f"{path} is damaged: it lacks {error}.") from error
    except (ValueError, OverflowError) as error:
        raise RootCVError(f"{path} is damaged: {error}") from error


def _read(setup: Element) -> TMVAForest:
    kind, _, name = setup.attrib["Method"].partition("::")
    if kind == "CrossValidation":
        raise _Unsupported(
            "it is a CrossValidation file, which holds no trees. Read the *_fold<n>.weights.xml "
            "beside it: file n is for the events whose SplitExpr gives n - 1"
        )
    if kind != "BDT":
        raise _Unsupported(f"its method is {kind}, and only a BDT can be read")
    options = {
        one.attrib["name"].lower(): (one.text or "").strip() for one in setup.iterfind("Options/*")
    }
    _check_supported(setup, options)
    variables = [one.attrib for one in setup.iterfind("Variables/Variable")]
    trees = setup.findall("Weights/BinaryTree")
    if not (variables and trees):
        raise KeyError("Variables" if trees else "BinaryTree")

    boost = options.get("boosttype", "AdaBoost").lower()
    if boost not in _BOOSTS:
        raise _Unsupported(f"its BoostType is {options['boosttype']!r}")
    header = _only(setup, "Weights").attrib
    if int(header["TreeType"] if "TreeType" in header else header["AnalysisType"]) == 1:
        leaf_attribute = "res"
    else:
        votes = boost != "grad" and truth(options.get("useyesnoleaf", "True"))
        leaf_attribute = "nType" if votes else "purity"
    leaf, variable, cut, values = zip(*(_tree(one, leaf_attribute) for one in trees), strict=True)
    norm, scale = 1.0, 1.0
    if boost != "grad":
        weights = [float(np.float32(tree.attrib["boostWeight"])) for tree in trees]
        values = tuple(weight * own for weight, own in zip(weights, values, strict=True))
        # Negative event weights can take purities, and so the score, out of [−1, 1].
        norm = float(sum(np.abs(own).max() for own in values))
        scale = norm / sum(weights) if sum(weights) > np.finfo(float).eps else 0.0
    forest = Forest(
        n_variables=len(variables),
        link="tanh" if boost == "grad" else "clip",
        norm=norm or 1.0,
        n_splits=np.array(list(map(len, leaf)), np.int32),
        leaf=np.concatenate(leaf),
        variable=np.concatenate(variable),
        cut=np.concatenate(cut),
        value=np.concatenate(values, dtype=np.float32),
    )
    expressions = [one["Expression"] for one in variables]
    labels = [one.get("Label", one["Expression"]) for one in variables]
    return TMVAForest(name, expressions, labels, forest, scale)


def _check_supported(setup: Element, options: dict[str, str]) -> None:
    for info in setup.iterfind("GeneralInfo/Info[@name='AnalysisType']"):
        if info.attrib["value"].lower() != "classification":
            raise _Unsupported(f"it is for {info.attrib['value']}, not two-class classification")
    used = [one.attrib["Name"] for one in setup.iterfind("Transformations/Transform")]
    if used := [name for name in used if name != "Id"]:
        raise _Unsupported(f"it transforms its variables (VarTransform: {', '.join(used)})")
    if truth(options.get("dopreselection", "False")):
        raise _Unsupported("it has preselection cuts (DoPreselection)")
    if any(int(node.get("NCoef", 0)) for node in setup.iter("Node")):
        raise _Unsupported("it cuts on sums of variables (UseFisherCuts)")


def _only(parent: Element, path: str) -> Element:
    if (found := parent.find(path)) is None:
        raise KeyError(path)
    return found


def _tree(tree: Element, leaf_attribute: str) -> tuple[Array, Array, Array, Array]:
    """The fields of a `bdt.forest.Tree`."""
    splits: list[tuple[int, int]] = []
    cuts, values = [], {}
    pending = [(_only(tree, "Node"), 0)]
    while pending:
        node, leaf = pending.pop()
        if int(node.attrib["nType"]):
            values[leaf] = float(node.attrib[leaf_attribute])
            continue
        splits.append((leaf, int(node.attrib["IVar"])))
        cuts.append(float(node.attrib["Cut"]))
        children = {child.get("pos"): child for child in node}
        if not children.keys() >= {"l", "r"}:
            raise KeyError("a child of a node")
        below, above = "lr" if int(node.attrib["cType"]) else "rl"
        pending += [(children[above], len(splits)), (children[below], leaf)]
    leaves, variables = np.array(splits, np.int32).reshape(-1, 2).T
    in_order = np.array([values[leaf] for leaf in range(len(values))], np.float32)
    return leaves, variables, np.array(cuts, np.float32), in_order.astype(np.float64)
