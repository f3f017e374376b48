"""Where a dataset's rows came from."""

from dataclasses import dataclass, field

from ..core.errors import RootCVError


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
    label: int  # of its class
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
    id_parts: tuple[str, ...] = ()  # of an id given as a list; `event_id` is the last of them
    hashed_id: bool = False  # the fold comes from a hash of all parts, not from the last
    spectators: dict[str, str] = field(default_factory=dict)  # name -> formula
    categories: dict[str, str] = field(default_factory=dict)  # name -> cut; blank for a mask
    target: str | None = None

    @property
    def fold_formulas(self) -> list[str]:
        """Those that give an event's fold; none if there are no ids, or they came as arrays."""
        if not self.event_id:
            return []
        return list(self.id_parts) if self.hashed_id else [self.event_id]

    @property
    def formulas(self) -> list[str]:
        return [*self.variables, *self.fold_formulas]

    def in_training_order(self, parts: list[str]) -> list[str]:
        """The names of an id's parts. If they are the training's, another order must not count."""
        return list(self.id_parts) if set(parts) == set(self.id_parts) else parts

    def require_id_parts(self, count: int) -> None:
        if self.hashed_id and count != len(self.id_parts):
            raise RootCVError(
                f"The model's event id has {len(self.id_parts)} parts, but event_id has {count}."
            )
