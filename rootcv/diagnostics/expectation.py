"""What the cut scan and the binning share: a figure to quote, and what it assumes."""

import math
from dataclasses import dataclass

from ..metrics.scan import Scan
from .diagnostic import Diagnostic


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Expectation(Diagnostic):
    name: str
    significance: float
    significance_error: float
    min_background: float
    background_uncertainty: float
    assumption: str

    @property
    def remarks(self) -> tuple[str, ...]:
        """All that is printed below the verdict."""
        uncertainty = self.background_uncertainty
        known = f"to {100 * uncertainty:g}%" if uncertainty else "exactly"
        return f"{self.assumption} The background is known {known}.", *self.notes

    def _quoted(self, label: str) -> str:
        if math.isnan(self.significance):
            return f"no definite {label}, since no positive background passes"
        error = f"{self.significance_error:#.2g}".rstrip(".")
        return f"{label} = {self.significance:.4g} ± {error} (cross-fitted)"

    def _thin(self, events: float, where: str) -> str:
        return self.flagged * (
            f" Only {events:.0f} effective background events {where} "
            f"(the floor is {self.min_background:g}): more simulated background would help."
        )


def assumption(scan: Scan) -> str:
    """What the weights were taken to mean."""
    counting, events = scan.counting, scan.events
    times = "" if events.scale == 1 else f" times {events.scale:g}"
    sources, advice = [], []
    for label, name in (1, "signal"), (0, "background"):
        if getattr(counting, f"{name}_yield") is not None:
            sources.append(f"as given{times}")
        elif times or (events.weight[events.y == label] != 1).any():
            sources.append(f"the sum of weights{times}")
        else:
            sources.append("a count of unweighted events")
            advice.append(f"{name}_yield=")
    background, signal = map(count_text, scan.expected)
    first = "" if sources[0] == sources[1] else f" ({sources[0]})"
    text = f"Taken as expected before any cut: {signal} signal{first} and {background} background "
    text += f"events ({sources[1]})."
    if advice:
        text += f" Unless your data hold that many, give {' and '.join(advice)}."
    if counting.window:
        background, signal = map(count_text, scan.totals)
        text += f" Only the {signal} and {background} with {counting.window} count."
    return text


def count_text(value: float) -> str:
    return f"{value:.0f}" if 1e4 <= value < 1e9 else f"{value:.4g}"
