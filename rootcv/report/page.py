"""The sections of a report, in which a part that fails loses nothing else."""

import base64
import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from matplotlib.figure import Figure

from ..core.errors import RootCVError
from ..core.text import Table
from ..diagnostics.diagnostic import Diagnostic
from ..plots import style
from .html import View, diagnostic_view

_HALF_PAGE = (5.6, 4.3)  # inches

Found = TypeVar("Found", bound=Diagnostic)


class Picture(NamedTuple):
    caption: str
    svg: str  # in base64: as an image, an SVG runs no script and shares no ids with the page
    inches: float


@dataclass
class Section:
    """`verdict` holds the sentences that stand at the top of the page."""

    title: str
    verdict: list[str] = field(default_factory=list)
    flagged: bool = False
    pictures: list[Picture] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    sentences: list[str] = field(default_factory=list)
    listing: str = ""  # shown as typed
    missing: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)  # those of `missing` not caused by the input

    @property
    def has_body(self) -> bool:
        return bool(self.pictures or self.tables)

    @contextmanager
    def attempt(self, what: str) -> Iterator[None]:
        """Record a failure of the block, and carry on."""
        try:
            yield
        except RootCVError as error:
            self.missing.append(f"{what} is missing. {error}")
        except Exception as error:
            self.faults.append(f"{what} failed with {type(error).__name__}: {error}")
            self.missing.append(self.faults[-1])

    def show(self, view: View) -> None:
        self.tables += view.tables
        self.sentences += view.sentences

    def draw(
        self,
        plot: Callable[..., Any],
        *subjects: Any,
        caption: str,
        size: tuple[float, float] = _HALF_PAGE,
        panels: int = 0,
        **options: Any,
    ) -> None:
        """Add a plot of `subjects`. `panels` is for the plots that take several axes."""
        with self.attempt(f"The plot {plot.__name__}"):
            figure = Figure(style.grid_size(panels) if panels else size, layout="constrained")
            ax = style.add_panels(figure, panels) if panels else figure.add_subplot()
            plot(*subjects, ax=ax, **options)
            stream = io.BytesIO()
            figure.savefig(stream, format="svg", metadata=dict.fromkeys(["Date", "Creator"]))
            svg = base64.b64encode(stream.getvalue()).decode()
            self.pictures.append(Picture(caption, svg, figure.get_figwidth()))


def diagnose(title: str, compute: Callable[[], Found]) -> tuple[Section, Found | None]:
    """A section with a diagnostic's verdict and table, and the diagnostic unless it failed."""
    section = Section(title)
    with section.attempt("This section"):
        found = compute()
        section.verdict, section.flagged = [found.verdict], bool(found.flagged)
        section.show(diagnostic_view(found))
        return section, found
    return section, None
