"""The spaces that `tune` searches when it is given none."""

from typing import Any

from ..classifiers.adapter import final_step
from ..errors import RootCVError
from .space import Range

BDT_LENGTHS = Range(1, 2000, log=True, integer=True)

_SPACES: dict[str, dict[str, Any]] = {
    "BDT": {
        "max_depth": Range(2, 8),
        "learning_rate": Range(0.02, 0.3, log=True),
        "min_leaf_fraction": Range(0.001, 0.1, log=True),
        "subsample": Range(0.4, 1.0),
    },
}


def default_space(classifier: Any, variables: list[str]) -> dict[str, Any]:
    """The default ranges of the classifier, or of the last step of a pipeline."""
    prefix, last = final_step(classifier)
    kind = next((c.__name__ for c in type(last).__mro__ if c.__name__ in _SPACES), None)
    if kind is None:
        raise RootCVError(
            f"There is no default search space for {type(last).__name__}. Give one, as in "
            'space={"parameter": Range(0.1, 10, log=True), "other": ["a", "b"]}.'
        )
    space = dict(_SPACES[kind])
    if kind == "BDT" and last.boost == "ada":
        space["learning_rate"] = Range(0.05, 1.0, log=True)
    return {prefix + name: values for name, values in space.items()}
