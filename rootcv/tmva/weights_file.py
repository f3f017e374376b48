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

from ..core.arrays import Array
from ..core.atomic import PathLike
from ..core.errors import RootCVError, RootCVWarning
from ..data.columns import as_matrix, column_names, pick_columns
from ..data.dataset import Dataset
from .xml_parts import Unsupported
from .xml_transforms import Transforms, read_transforms
from .xml_trees import Trees, read_trees

_NO_SCORE = -999.0
_ANALYSES = ("classification", "multiclass", "regression")


@dataclass(frozen=True, eq=False, repr=False)
class TMVAForest:
    """A BDT that TMVA trained, as `read_weights` gives it.

    Attributes
    ----------
    name
        The title under which it was booked.
    variables, labels
        The expressions of its variables in order, and their names.
    analysis
        "classification", "multiclass" or "regression".
    classes
        The names of its classes, in the order of the columns of a multi-class score.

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
    analysis: str
    classes: list[str]
    _transforms: Transforms
    _trees: Trees

    def predict(self, X: Any) -> Array:
        """What `TMVA::Reader` gives for each row. A row with a NaN gets −999.

        Parameters
        ----------
        X
            An array with the columns of `variables` in order; or a DataFrame, a dict of columns
            or a `Dataset`, in which they are found by expression or label, or else computed.

        Returns
        -------
        numpy.ndarray
            One score or regression value per row; for several classes, events × `classes`.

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
        if rows.shape[1] != len(self.variables):
            raise RootCVError(f"Expected events × {len(self.labels)} variables, not {rows.shape}.")
        with np.errstate(all="ignore"):  # TMVA calculates with infinities too
            transformed = self._transforms.variables(rows)
            scores = self._trees(transformed)
        if self.analysis == "regression":
            scores = self._transforms.target(scores)
        unscored = np.isnan(transformed).any(axis=1)
        scores[unscored] = _NO_SCORE
        if n_rows := np.count_nonzero(unscored | np.isnan(rows).any(axis=1)):
            message = (
                f"{n_rows} rows hold a NaN, before or after the BDT's transformations. As in "
                "TMVA::Reader they get the score -999, unless Gauss or Uniform make it a low value."
            )
            warnings.warn(message, RootCVWarning, stacklevel=2)
        return scores

    def _rows(self, X: Any) -> Array:
        if isinstance(X, Dataset):
            X = X.named_columns() | dict(zip(X.recipe.variables, X.X.T, strict=True))
        if not (keys := {text.replace(" ", ""): key for text, key in column_names(X).items()}):
            return as_matrix(X)[0]
        columns = {}
        for expression, label in zip(self.variables, self.labels, strict=True):
            key = keys.get(expression.replace(" ", ""), keys.get(label))
            columns[expression] = _computed(expression, X) if key is None else X[key]
        return pick_columns(columns, self.variables)

    def __repr__(self) -> str:
        return f"<TMVA BDT {self.name!r}: {len(self._trees)} trees on {', '.join(self.labels)}>"


def _computed(expression: str, X: Any) -> Array:
    from ..formula.memory import in_memory  # awkward is slow to import

    try:
        return in_memory(X, {}).values(expression)
    except RootCVError as error:
        raise RootCVError(f"X lacks {expression!r}, and it cannot be computed. {error}") from error


def read_weights(path: PathLike) -> TMVAForest:
    """The BDT in a TMVA weights file: for two classes, for several, or for regression.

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
    except Unsupported as error:
        raise RootCVError(f"Cannot score with {path}: {error}.") from None
    except KeyError as error:
        raise RootCVError(f"{path} is damaged: it lacks {error}.") from error
    except (ValueError, OverflowError, IndexError) as error:
        raise RootCVError(f"{path} is damaged: {error}") from error


def _read(setup: Element) -> TMVAForest:
    kind, _, name = setup.attrib["Method"].partition("::")
    if kind == "CrossValidation":
        raise Unsupported(
            "it is a CrossValidation file, which holds no trees. Read the *_fold<n>.weights.xml "
            "beside it: file n is for the events whose SplitExpr gives n - 1"
        )
    if kind != "BDT":
        raise Unsupported(f"its method is {kind}, and only a BDT can be read")
    info = setup.find("GeneralInfo/Info[@name='AnalysisType']")
    analysis = "classification" if info is None else info.attrib["value"].lower()
    if analysis not in _ANALYSES:
        raise Unsupported(f"its AnalysisType is {analysis!r}")
    if not (variables := [one.attrib for one in setup.iterfind("Variables/Variable")]):
        raise KeyError("Variables")
    expressions = [one["Expression"] for one in variables]
    labels = [one.get("Label", one["Expression"]) for one in variables]
    classes = [one.attrib["Name"] for one in setup.iterfind("Classes/Class")]
    trees = read_trees(setup, analysis, len(variables), len(classes))
    transforms = read_transforms(setup, labels)
    return TMVAForest(name, expressions, labels, analysis, classes, transforms, trees)
