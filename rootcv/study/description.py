"""The keys of a study file. Each is named like the argument that it becomes.

None stands for a key that was left out, so that the defaults are those of the library alone.
"""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

Names: TypeAlias = str | list[str]
Numbers: TypeAlias = float | list[float]


@dataclass(frozen=True)
class Friend:
    files: Names
    tree: str | None = None
    prefix: str | None = None


@dataclass(frozen=True)
class Sample:
    files: Names
    tree: str | None = None
    name: str | None = None
    cut: str | None = None
    weight: str | None = None
    scale: float | None = None
    train_weight: str | float | None = None
    friends: str | Friend | list[str | Friend] | None = None
    aliases: dict[str, str] | None = None


Samples: TypeAlias = str | Sample | list[str | Sample]


@dataclass(frozen=True)
class Folds:
    k: int
    kind: str | None = None
    seed: int | None = None


@dataclass(frozen=True)
class Range:
    low: float
    high: float
    log: bool | None = None
    integer: bool | None = None


@dataclass(frozen=True)
class Tune:
    space: dict[str, Range | list[Any]] | None = None
    fom: str | None = None
    optimizer: str | None = None
    inner_folds: int | None = None
    trials: int | None = None
    max_gap: float | None = None
    background_uncertainty: float | None = None
    signal_yield: float | None = None
    background_yield: float | None = None
    window: str | None = None
    seed: int | None = None
    checkpoint: str | None = None


# A name, or a table with `kind`, `tmva_options` and parameters, which only the classifier knows.
Classifier: TypeAlias = str | dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Description:
    variables: Names
    signal: Samples | None = None
    background: Samples | None = None
    classes: dict[str, Samples] | None = None
    samples: Samples | None = None
    target: str | None = None
    categories: dict[str, str] | None = None
    cut: str | None = None
    weight: str | None = None
    event_id: Names | Literal[False] | None = None
    spectators: Names | None = None
    missing: Numbers | dict[str, Numbers] | None = None
    n_signal: int | None = None
    n_background: int | None = None
    seed: int = 0

    classifier: Classifier | None = None
    classifiers: dict[str, Classifier] | None = None
    folds: int | Folds = 5
    name: str | None = None
    negative_weights: str | None = None
    flat: str | None = None
    flat_in: Names | None = None
    n_jobs: int | None = None
    progress: bool | None = None
    tune: Tune | None = None

    output: str | None = None
    report: str | None = None
    overwrite: bool = False


def given(table: Any, *names: str) -> dict[str, Any]:
    """Those of the keys `names`, by default of all, that have a value."""
    values = {name: getattr(table, name) for name in names or vars(table)}
    return {name: value for name, value in values.items() if value is not None}
