"""One line of the results: what was measured on each side, and the targets that it must meet."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Measurement:
    """What one side spent, in seconds unless `unit` says otherwise, and the quality it reached."""

    name: str
    cost: float
    unit: str = "s"
    roc: float | None = None
    note: str = ""


@dataclass(frozen=True)
class Target:
    text: str
    holds: Callable[["Row"], bool]


@dataclass(frozen=True)
class Row:
    work: str
    ours: Measurement
    peers: Sequence[Measurement] = ()
    targets: Sequence[Target] = ()

    @property
    def ratio(self) -> float:
        """The cheapest peer's cost over ours: above 1, rootcv is ahead."""
        return min(peer.cost for peer in self.peers) / self.ours.cost

    @property
    def missed(self) -> list[Target]:
        return [target for target in self.targets if not target.holds(self)]


@dataclass(frozen=True)
class Gap:
    """Stands in the results for a case that could not run to its end."""

    work: str
    reason: str


def faster_by(factor: float) -> Target:
    return Target(f"≥ {factor:g}×", lambda row: row.ratio >= factor)


def costs_at_most(factor: float) -> Target:
    return Target(f"cost ≤ {factor:g}× the peer's", lambda row: 1 / row.ratio <= factor)


def roc_at_least(floor: float) -> Target:
    return Target(f"ROC ≥ {floor:g}", lambda row: row.ours.roc >= floor)


def roc_keeps_up(margin: float = 0.002) -> Target:
    """Speed must not be bought with quality. The best peer sets the bar, not the fastest."""
    return Target(
        f"ROC ≥ best peer's − {margin:g}",
        lambda row: all(row.ours.roc >= peer.roc - margin for peer in row.peers),
    )
