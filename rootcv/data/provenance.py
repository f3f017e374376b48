"""Where a dataset's rows came from."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Source:
    """One tree of one file."""

    path: str
    tree: str
    uuid: str
    entries: int

    def __str__(self) -> str:
        return f"{self.path}:{self.tree}"


@dataclass(frozen=True)
class SampleInfo:
    """One process as it was loaded. `kept` is below `selected` after a random draw."""

    name: str
    label: int  # 1 = signal
    read: int
    selected: int
    kept: int
    cuts: tuple[str, ...] = ()  # ANDed
    weights: tuple[str, ...] = ()  # multiplied
    scale: float = 1.0
    train_weight: str | float | None = None
    rescale: float = 1.0  # gives the drawn events the yield of the selected ones
    undecided: int = 0  # entries that failed because a cut had no value
    guarded: dict[str, int] = field(default_factory=dict)  # formula -> events that hit a guard


@dataclass(frozen=True)
class Recipe:
    """All that turns a tree entry into a row."""

    variables: tuple[str, ...]  # one formula per column of X
    event_id: str | None = None
    aliases: dict[str, str] = field(default_factory=dict)  # the same in every training tree
    missing: dict[str, tuple[float, ...]] = field(default_factory=dict)  # formula -> sentinels
    varying: dict[str, tuple[str, ...]] = field(default_factory=dict)  # alias -> its definitions

    @property
    def formulas(self) -> list[str]:
        return [*self.variables, *filter(None, [self.event_id])]
