"""Scoring ROOT files into friend trees, a chunk at a time."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..core.arrays import Array
from ..core.atomic import PathLike
from ..core.errors import RootCVError
from ..core.text import paragraphs, table
from ..io.columns import Chunk, stream
from ..io.output import check_root_output, earlier_record, new_file
from ..io.tree import open_tree
from ..loading.sample import Samples, as_samples, optional_text
from ..model.model import Model
from ..model.prediction import Rows, predict
from .friend_tree import NO_SCORE, FriendLayout
from .score_plan import Task, chains, input_files, plan_files, plan_tasks


@dataclass
class Tally:
    """What became of the entries of one input tree."""

    source: str
    output: str
    entries: int
    scored: int = 0
    incomplete: int = 0  # scored with a missing value
    recognised: int = 0  # as training events; folds by event need not recognise any
    undecided: int = 0  # failed because a cut had no value
    guarded: dict[str, int] = field(default_factory=dict)  # formula -> entries that hit a guard


@dataclass(frozen=True, repr=False)
class Applied:
    """What `Model.apply` did.

    Attributes
    ----------
    files
        The files that were written.
    trees
        For each input tree, its `entries` and how many of them were `scored`.
    notes
        What else is worth knowing, a sentence each.

    Examples
    --------
    >>> import rootcv
    >>> cv = rootcv.cross_validate(rootcv.BDT(20), rootcv.toy.toy_dataset(300), 3)
    >>> path = rootcv.toy.write_toy("toy.root", 300)
    >>> cv.model.apply("toy.root:sig_tree", "scores.root").files[0].name
    'scores.root'
    """

    files: list[Path]
    trees: list[Tally]
    notes: list[str]

    def __repr__(self) -> str:
        header = ["input", "entries", "scored", f"cut ({NO_SCORE:g})", "missing a value"]
        rows = [
            [one.source, one.entries, one.scored, one.entries - one.scored, one.incomplete]
            for one in self.trees
        ]
        first, *more = self.files
        written = f"{len(self.files)} files in {first.parent}" if more else first
        return paragraphs(f"Wrote {written}", table(header, rows), self.notes)


def apply(
    model: Model,
    source: Samples,
    output: PathLike,
    *,
    branch: str,
    cut: str | None,
    keep: str | Iterable[str],
    trees: str | Iterable[str] | None,
    event_id: str | None,
    assume_new: bool,
    overwrite: bool,
) -> Applied:
    """See `Model.apply`."""
    list(model.classifiers)  # raises at once if they could not be stored
    layout = FriendLayout(branch, keep)
    cut, event_id = optional_text("cut", cut), optional_text("event_id", event_id)
    samples = as_samples("source", source)
    tasks = plan_tasks(model, samples, layout, cut, trees, event_id, assume_new)
    inputs = [*dict.fromkeys(input_files(task.location for task in tasks)), *model.inputs]
    files = {path: chains(own) for path, own in plan_files(samples, tasks, output).items()}
    identities = {path: _identity(planned) for path, planned in files.items()}
    replaced = set()
    for path, identity in identities.items():
        check_root_output(path, "score", overwrite=overwrite, inputs=inputs, identity=identity)
        replaced.add(earlier_record(path).get("branch", branch))
    notes = [
        f"The output held the score {name!r}, which is now gone. Give each score its own output."
        for name in sorted(replaced - {branch})
    ]

    finished: list[tuple[Task, Tally]] = []
    for path, planned in files.items():
        record: dict[str, Any] = {"model": model.name, "branch": branch, "assume_new": assume_new}
        with new_file(
            path, "score", overwrite=overwrite, identity=identities[path], record=record
        ) as file:
            done = []
            for name, chain in planned.items():
                tree = layout.make_tree(file, name, f"Scores of {model.name}", chain[0].kept)
                done += [(t, _score_tree(model, t, layout, tree, path, assume_new)) for t in chain]
            record["inputs"] = [asdict(tally) | {"cuts": task.cuts} for task, tally in done]
        finished += done
    return Applied(list(files), [one for _, one in finished], notes + _notes(model, finished))


def _identity(planned: dict[str, list[Task]]) -> dict[str, list[str]]:
    return {name: [task.source.path for task in chain] for name, chain in planned.items()}


def _score_tree(
    model: Model, task: Task, layout: FriendLayout, friend: Any, path: Path, assume_new: bool
) -> Tally:
    tally = Tally(str(task.source), str(path), task.source.entries)
    formulas, copied = layout.needs(task.kept)
    with open_tree(task.location, task.recipe) as tree:
        if tree.source != task.source:
            raise RootCVError(f"{task.source} changed while it was being scored.")
        for chunk in stream(tree, task.recipe, [*task.cuts, *formulas], raw=copied):
            passed = np.flatnonzero(chunk.passing(task.cuts))
            rows = _rows(chunk, passed, task, assume_new)
            try:
                scores, (fold, recognised) = predict(model, rows)
            except RootCVError as error:
                raise RootCVError(f"In {task.source}: {error}") from error
            friend.extend(layout.columns(chunk, task.kept, passed, scores, fold))
            tally.scored += len(passed)
            tally.undecided += chunk.undecided
            tally.guarded = dict(Counter(tally.guarded) + Counter(chunk.guarded))
            tally.recognised += int(np.count_nonzero(recognised))
            if (missing := np.isnan(rows.X)).any():
                tally.incomplete += int(np.count_nonzero(missing.any(axis=1)))
    return tally


def _rows(chunk: Chunk, passed: Array, task: Task, assume_new: bool) -> Rows:
    X = np.empty((len(passed), len(task.recipe.variables)), np.float32)
    pick = slice(None) if len(passed) == len(chunk.entries) else passed  # a slice copies nothing
    chunk.fill(X, task.recipe, pick)
    origin = None
    if task.training_file is not None:
        origin = np.full(len(X), task.training_file), passed + chunk.entries.start
    return Rows(X, chunk.event_ids(task.recipe, pick), origin, assume_new)


def _notes(model: Model, done: list[tuple[Task, Tally]]) -> list[str]:
    tallies = [tally for _, tally in done]
    notes = [
        f"{task.source} has no event ids, so its rows' values chose their folds."
        for task, _ in done
        if model.rule.uses_ids and not task.recipe.event_id
    ]
    if undecided := sum(tally.undecided for tally in tallies):
        notes.append(f"{undecided} entries failed because a cut had no value there.")
    guarded = sum((Counter(tally.guarded) for tally in tallies), Counter[str]())
    notes += [f"{text!r} hit guarded arithmetic in {n} entries." for text, n in guarded.items()]
    if recognised := sum(tally.recognised for tally in tallies):
        match = "have the id of a training event" if model.rule.uses_ids else "are training events"
        notes.append(f"{recognised} entries {match}, and were scored out of fold.")
    new = sum(one.scored - one.recognised for task, one in done if task.training_file is None)
    if new and not model.rule.uses_ids:
        notes.append(
            f"{new} entries were taken as new events. Without event ids, so are training events "
            "with shifted values."
        )
    return notes
