"""Weighted classifier metrics, on arrays and over folds.

Everywhere `y` is 1 for signal and 0 for background, a higher score is more signal-like, and
weights are signed.
"""

from .functions import (
    RocCurve,
    background_efficiency,
    background_rejection,
    eff01,
    eff10,
    eff30,
    effective_events,
    error_rate,
    roc_curve,
    roc_integral,
    separation,
    signal_efficiency,
    significance,
)
from .influence import roc_influence, standard_error
from .metric import Metric
from .ranking import Ranking
from .summary import measure, summarise, working_point

__all__ = [
    "Metric",
    "Ranking",
    "RocCurve",
    "background_efficiency",
    "background_rejection",
    "eff01",
    "eff10",
    "eff30",
    "effective_events",
    "error_rate",
    "measure",
    "roc_curve",
    "roc_influence",
    "roc_integral",
    "separation",
    "signal_efficiency",
    "significance",
    "standard_error",
    "summarise",
    "working_point",
]
