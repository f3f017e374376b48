"""What every diagnostic's result has in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from ..core.arrays import Array
from ..core.text import Table, paragraphs, table


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Diagnostic(ABC):
    """A table with a verdict in words. All of it is plain text."""

    notes: tuple[str, ...] = ()

    @property
    @abstractmethod
    def title(self) -> str:
        """What was examined."""

    @property
    @abstractmethod
    def verdict(self) -> str:
        """The answer, in a sentence or two."""

    @property
    def flagged(self) -> bool:
        """Whether the verdict reports a finding. A ranking or a table alone is none."""
        return False

    @property
    def remarks(self) -> tuple[str, ...]:
        """All that is printed below the verdict."""
        return self.notes

    @abstractmethod
    def table(self) -> Table:
        """The table that is printed.

        Returns
        -------
        header, rows
            Their cells are text.

        Examples
        --------
        >>> import rootcv
        >>> cv = rootcv.cross_validate(rootcv.BDT(20), rootcv.toy.toy_dataset(300))
        >>> header, rows = cv.overtraining().table()
        """

    def __str__(self) -> str:
        return paragraphs(self.title, [self.verdict], table(*self.table()), self.remarks)

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        from ..report.html import diagnostic_html

        return diagnostic_html(self)


def round_cut(scores: Array, index: int) -> float:
    """A short number that keeps the distinct, falling `scores` up to `index`, and no others.

    The score itself would not do: printed or stored as float32, it may round past its own events.
    """
    high = float(scores[index])
    low = float(scores[index + 1]) if index + 1 < len(scores) else high - 1e-3 * (abs(high) or 1)
    middle = (low + high) / 2
    for digits in range(1, 18):
        cut = float(f"{middle:.{digits}g}")
        if low < cut and abs(cut - middle) <= (high - low) / 4:
            return cut
    return high
