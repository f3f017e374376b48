"""Any classifier as a skops archive, in which only a fixed list of types may appear.

Forests and boosters, wherever they sit in the classifier, are replaced by a `Native`.
"""

import copy
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any
from zipfile import ZIP_STORED

import numpy as np
import skops.io
from sklearn.exceptions import InconsistentVersionWarning
from skops.io.exceptions import UntrustedTypesFoundException

from ...bdt.forest import Forest
from ..adapter import library_of
from .boosters import booster_from, booster_text
from .checks import Unstorable
from .compiled import SEARCH_TREES, secure

# Besides these, skops admits containers, arrays, ufuncs and scikit-learn's public estimators.
ALLOWED = (
    "rootcv.bdt.estimator.BDT",
    "rootcv.classifiers.storage.archive.Native",
    "rootcv.classifiers.svm.SVM",
    "rootcv.classifiers.fisher.Fisher",
    "lightgbm.sklearn.LGBMClassifier",
    "xgboost.sklearn.XGBClassifier",
    "xgboost.sklearn.XGBRFClassifier",
    "collections.OrderedDict",
    "collections.defaultdict",
    "numpy.dtype",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.feature_selection._mutual_info.mutual_info_classif",
    "sklearn.feature_selection._univariate_selection.f_classif",
    "sklearn.metrics._ranking.roc_auc_score",
    "sklearn.metrics._scorer._PassthroughScorer",
    "sklearn.metrics._scorer._Scorer",
    "sklearn.model_selection._split.KFold",
    "sklearn.model_selection._split.StratifiedKFold",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    "sklearn.tree._tree.Tree",
    "sklearn.utils._bunch.Bunch",
)


@dataclass
class Native:
    """The arrays of a rootcv forest, or the model text of a booster library."""

    library: str
    content: Any


def to_bytes(classifier: Any) -> bytes:
    stand_ins: dict[int, Any] = {}
    for part in _parts(classifier):
        if isinstance(part, Forest):
            arrays = {field.name: getattr(part, field.name) for field in fields(part)}
            stand_ins[id(part)] = Native("rootcv", arrays)
        elif type(part).__name__ == "Booster" and library_of(part) in ("xgboost", "lightgbm"):
            stand_ins[id(part)] = Native(library_of(part), booster_text(library_of(part), part))
        elif isinstance(part, SEARCH_TREES):
            stand_ins[id(part)] = None
    # deepcopy takes what its memo holds in place of a copy. The ROOT file does the compressing.
    return skops.io.dumps(copy.deepcopy(classifier, stand_ins), compression=ZIP_STORED)


def from_bytes(archive: bytes) -> Any:
    """The classifier, once it is safe to score with."""
    try:
        with warnings.catch_warnings():
            # Whether another version matters is seen from the scores of the model's examples.
            warnings.simplefilter("ignore", InconsistentVersionWarning)
            classifier = skops.io.loads(archive, trusted=list(ALLOWED))
    except UntrustedTypesFoundException as error:
        others = sorted(set(skops.io.get_untrusted_types(data=archive)) - set(ALLOWED))
        raise Unstorable(f"it holds {', '.join(others)}, which rootcv does not load") from error
    for part in list(_parts(classifier)):
        for name, value in list(getattr(part, "__dict__", {}).items()):
            if isinstance(value, Native):
                setattr(part, name, _restored(value))
        secure(part)
    return classifier


def _restored(native: Native) -> Any:
    if native.library == "rootcv":
        return Forest(**native.content)
    return booster_from(native.library, native.content)


def _parts(whole: Any) -> Iterator[Any]:
    """Every object that can be reached from `whole`, once."""
    waiting, seen = [whole], set()
    while waiting:
        part = waiting.pop()
        if id(part) in seen or isinstance(part, type | str | int | float | np.generic | None):
            continue
        seen.add(id(part))
        if isinstance(part, dict):
            waiting += part.values()
        elif isinstance(part, list | tuple | set):
            waiting += part
        elif isinstance(part, np.ndarray):
            waiting += list(part.flat) if part.dtype == object else []
        else:
            yield part
            waiting += getattr(part, "__dict__", {}).values()
