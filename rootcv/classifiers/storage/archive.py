"""Any classifier as a skops archive, in which only a fixed list of types may appear.

Our own estimators and the boosters, wherever they sit in it, are replaced by tagged dicts.
"""

import copy
import warnings
from collections.abc import Iterator
from typing import Any
from zipfile import ZIP_STORED

import numpy as np
import skops.io
from sklearn.exceptions import InconsistentVersionWarning
from sklearn.utils.metadata_routing import MetadataRequest
from skops.io.exceptions import UntrustedTypesFoundException

from ..adapter import library_of
from .boosters import booster_text
from .checks import Unstorable
from .compiled import SEARCH_TREES, complete, secure
from .tags import TAG, TAGS, is_tagged, tagged, untagged

# Besides these, skops admits containers, arrays, ufuncs and scikit-learn's public estimators.
# It knows a type by the module that defines it, so the private paths cannot be avoided.
ALLOWED = (
    "lightgbm.sklearn.LGBMClassifier",
    "lightgbm.sklearn.LGBMRegressor",
    "xgboost.sklearn.XGBClassifier",
    "xgboost.sklearn.XGBRegressor",
    "xgboost.sklearn.XGBRFRegressor",
    "xgboost.sklearn.XGBRFClassifier",
    "collections.OrderedDict",
    "collections.defaultdict",
    "numpy.dtype",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.feature_selection._mutual_info.mutual_info_classif",
    "sklearn.feature_selection._univariate_selection.f_classif",
    "sklearn.feature_selection._univariate_selection.f_regression",
    "sklearn.metrics._classification.accuracy_score",
    "sklearn.metrics._classification.balanced_accuracy_score",
    "sklearn.metrics._scorer._CurveScorer",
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


def to_bytes(classifier: Any) -> bytes:
    stand_ins: dict[int, Any] = {}
    for part in _parts(classifier):
        if type(part) in TAGS:
            stand_ins[id(part)] = tagged(part)
        elif type(part).__name__ == "Booster" and library_of(part) in ("xgboost", "lightgbm"):
            stand_ins[id(part)] = {
                TAG: library_of(part),
                "content": booster_text(library_of(part), part),
            }
        elif isinstance(part, (*SEARCH_TREES, MetadataRequest)):  # a request is for fitting only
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
    restored = {}
    for part in list(_parts(classifier)):
        secure(part)
        if not hasattr(part, "__dict__"):  # arrays and compiled objects need no copy
            restored[id(part)] = untagged(part)
    classifier = copy.deepcopy(classifier, restored)
    for part in list(_parts(classifier)):
        complete(part)
    return classifier


def _parts(whole: Any) -> Iterator[Any]:
    """Every object that can be reached from `whole`, once."""
    waiting, seen = [whole], set()
    while waiting:
        part = waiting.pop()
        if id(part) in seen or isinstance(part, type | str | int | float | np.generic | None):
            continue
        seen.add(id(part))
        if isinstance(part, dict) and not is_tagged(part):
            waiting += part.values()
        elif isinstance(part, list | tuple | set):
            waiting += part
        elif isinstance(part, np.ndarray) and part.dtype == object:
            waiting += list(part.flat)
        else:
            yield part
            waiting += getattr(part, "__dict__", {}).values()
