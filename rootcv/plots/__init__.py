"""Figures of datasets, results and diagnostics.

Each function draws on `ax`, or else on a new pyplot figure, and returns the axes. None changes
matplotlib's settings: fonts, ticks and sizes follow the style in force, such as mplhep's.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .checks import overtraining, sculpting, sculpting_efficiency
    from .choices import comparison, cut_efficiencies, cut_scan, importance, learning_curve
    from .correlation import correlations
    from .inputs import variable, variables
    from .roc import roc_curves, roc_integrals
    from .search import tuning_history, tuning_parameter, tuning_parameters

__all__ = [
    "comparison",
    "correlations",
    "cut_efficiencies",
    "cut_scan",
    "importance",
    "learning_curve",
    "overtraining",
    "roc_curves",
    "roc_integrals",
    "sculpting",
    "sculpting_efficiency",
    "tuning_history",
    "tuning_parameter",
    "tuning_parameters",
    "variable",
    "variables",
]

# Names load on first use, so that the HTML views in this package do not pay for matplotlib.
_MODULES = ("checks", "choices", "correlation", "inputs", "roc", "search")


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    modules = (importlib.import_module(f".{module}", __name__) for module in _MODULES)
    return next(getattr(module, name) for module in modules if hasattr(module, name))


def __dir__() -> list[str]:
    return __all__
