"""Cross-validation and Minuit tuning of classifiers on ROOT files."""

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from . import metrics, plots, tmva
    from .bdt.estimator import BDT
    from .classifiers.svm import SVM
    from .dataset import Dataset
    from .diagnostics.comparison import compare
    from .diagnostics.learning import learning_curve
    from .errors import RootCVError, RootCVWarning
    from .folds import Folds
    from .io.load import load
    from .io.read import read
    from .io.sample import Sample
    from .model import Model
    from .tuning.result import TuneResult
    from .tuning.space import Range
    from .tuning.tune import tune
    from .validation.loop import cross_validate
    from .validation.result import CVResult

__all__ = [
    "BDT",
    "SVM",
    "CVResult",
    "Dataset",
    "Folds",
    "Model",
    "Range",
    "RootCVError",
    "RootCVWarning",
    "Sample",
    "TuneResult",
    "compare",
    "cross_validate",
    "learning_curve",
    "load",
    "metrics",
    "plots",
    "read",
    "tmva",
    "tune",
]

# Names load on first use, since numba, scikit-learn and uproot take seconds to import.
_HOMES = {
    "BDT": "bdt.estimator",
    "SVM": "classifiers.svm",
    "CVResult": "validation.result",
    "Dataset": "dataset",
    "Folds": "folds",
    "Model": "model",
    "Range": "tuning.space",
    "RootCVError": "errors",
    "RootCVWarning": "errors",
    "Sample": "io.sample",
    "TuneResult": "tuning.result",
    "compare": "diagnostics.comparison",
    "cross_validate": "validation.loop",
    "learning_curve": "diagnostics.learning",
    "load": "io.load",
    "read": "io.read",
    "tune": "tuning.tune",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)
    if name in __all__:
        return importlib.import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
