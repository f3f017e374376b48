"""The scores of other models that an output holds already, and that must not be lost."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core.errors import RootCVError
from ..io.output import earlier_record
from ..io.paths import Location
from ..io.tree import Tree, open_tree


@dataclass(frozen=True)
class EarlierScores:
    """For each other score of the file at `path`, the branches that were written with it."""

    path: Path
    scores: dict[str, list[str]]
    kept: dict[str, str]  # the formula of each branch that is kept with them

    @classmethod
    def of(
        cls,
        path: Path,
        branch: str,
        written: Mapping[str, str | None],
        origin: Mapping[str, Any],
        overwrite: bool,
    ) -> "EarlierScores":
        """`written` has the new branches, with the formulas of those that are kept.

        `origin` is the new record of the inputs.
        """
        record = earlier_record(path)
        scores = record.get("scores") or ({record["branch"]: []} if "branch" in record else {})
        scores = {name: own for name, own in scores.items() if name != branch}
        if any(record.get(key) != value for key, value in origin.items()):
            if scores and not overwrite:
                raise RootCVError(
                    f"{path} holds the score {next(iter(scores))!r}, whose input files cannot be "
                    "shown to be these. Choose another output, or drop it with overwrite=True."
                )
            scores = {}
        formulas = record.get("kept", {})
        kept = {one: formulas[one] for own in scores.values() for one in own if one in formulas}
        for name, own in scores.items():
            for taken in own:
                # What was kept may well be kept again.
                if taken in written and (taken not in kept or written[taken] != kept[taken]):
                    raise RootCVError(
                        f"{path} has the branch {taken!r} already, with other contents, from the "
                        f"run that wrote {name!r}. Choose another name or output."
                    )
        return cls(path, scores, kept)

    @contextmanager
    def tree(self, name: str, written: list[str]) -> Iterator[tuple[Tree | None, list[str]]]:
        """The earlier tree of that name, and its branches to carry over."""
        if not self.scores:
            yield None, []
            return
        with open_tree(Location(str(self.path), name)) as tree:
            names = dict.fromkeys(one for own in self.scores.values() for one in own)
            yield tree, [one for one in names if one not in written and tree.has(one)]
