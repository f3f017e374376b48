"""What a search leaves behind."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Trial:
    """One set of parameters, judged on the inner folds of the outer fold `fold`.

    Attributes
    ----------
    fold, category, number
        The search that tried it, and when. Without categories, `category` is empty.
    params
        As keywords of the classifier.
    value
        The figure of merit; NaN if there is a `failure`, which says what went wrong.
    stopped
        Whether it was hopeless after one inner fold. `value` is then an estimate from that fold.
    roc_integral
        For signal against background, unless it stopped.
    """

    fold: int
    number: int
    params: dict[str, Any]
    value: float
    roc_integral: float | None
    failure: str = ""
    stopped: bool = False
    category: str = ""


@dataclass(frozen=True)
class Choice:
    """How one search ended.

    Attributes
    ----------
    fold, category
        Which search. Without categories, `category` is empty.
    value, gap
        From the inner folds: the figure of merit, and the training minus the held-out ROC integral
        to expect (for a regression, the held-out minus the training RMSE).
    kept_start
        Whether the classifier stayed as it was given, since no gain stood out from the noise.
    inert
        The parameters that changed no score. They keep their given values.
    """

    fold: int
    category: str
    value: float
    gap: float
    kept_start: bool
    inert: tuple[str, ...]
