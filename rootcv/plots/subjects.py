"""From what the user hands to a plot, to what the plot needs."""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

from ..core.errors import RootCVError
from ..data.dataset import Dataset
from ..tuning.result import TuneResult
from ..validation.result import CVResult

Result: TypeAlias = CVResult | TuneResult
Found = TypeVar("Found")


def wrong_subject(wanted: str, given: Any) -> RootCVError:
    return RootCVError(f"Expected {wanted}, not a {type(given).__name__}.")


def cv_of(result: Any) -> CVResult:
    if isinstance(result, TuneResult):
        return result.cv
    if not isinstance(result, CVResult):
        raise wrong_subject("the result of cross_validate or tune", result)
    return result


def two_class(result: Any, plot: str) -> CVResult:
    return of_task(result, "binary", plot)


def of_task(result: Any, kind: str, plot: str) -> CVResult:
    cv = cv_of(result)
    cv.task.require(kind, f"plots.{plot}")
    return cv


def data_of(subject: Any) -> Dataset:
    if not isinstance(subject, Dataset | Result):
        raise wrong_subject("a Dataset or a result", subject)
    return subject if isinstance(subject, Dataset) else cv_of(subject).data


def tuning_of(result: Any) -> TuneResult:
    if not isinstance(result, TuneResult):
        raise wrong_subject("the result of tune", result)
    if len(result.categories) > 1:
        example = f"result.category({result.categories[0]!r})"
        raise RootCVError(f"Each category has a search of its own: draw one, as {example}.")
    return result


def diagnostic_of(subject: Any, kind: type[Found], compute: Callable[[CVResult], Found]) -> Found:
    """The diagnostic as it was given, or that of a result with the default options."""
    if isinstance(subject, kind):
        return subject
    if not isinstance(subject, Result):
        raise wrong_subject(f"a result or its {kind.__name__}", subject)
    return compute(cv_of(subject))
