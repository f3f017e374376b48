"""Scoring ROOT files into friend trees, a chunk at a time."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..core.atomic import PathLike
from ..core.errors import RootCVError
from ..core.text import paragraphs, table
from ..io.output import check_root_output, new_file
from ..loading.sample import Samples, as_samples, optional_text
from ..model.model import Model
from ..model.scorer import NO_SCORE
from .earlier_scores import EarlierScores
from .friend_tree import FriendLayout, Kept, kept_of
from .score_plan import input_files, plan_files, plan_inputs
from .scoring import Input, Scored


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
    uncategorised: int = 0

    def add(self, part: Scored) -> None:
        self.scored += len(part.rows)
        self.undecided += part.chunk.undecided
        self.uncategorised += part.uncategorised
        self.guarded = dict(Counter(self.guarded) + Counter(part.chunk.guarded))
        self.recognised += int(np.count_nonzero(part.choice.recognised))
        if (missing := np.isnan(part.X)).any():
            self.incomplete += int(np.count_nonzero(missing.any(axis=1)))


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
    event_id: str | Sequence[str] | None,
    assume_new: bool,
    overwrite: bool,
) -> Applied:
    """See `Model.apply`."""
    layout = FriendLayout(branch, keep, model.task.classes if model.score_shape else ())
    samples, cut = as_samples("source", source), optional_text("cut", cut)
    inputs, kept, unkept = [], {}, []
    for one, tree in plan_inputs(model, samples, cut, trees, event_id, assume_new):
        inputs.append(one)
        kept[one.source] = layout.kept(tree)
        unkept += layout.expanded(tree)[1]
    protected = [*dict.fromkeys(input_files(one.location for one in inputs)), *model.inputs]
    outputs = []
    for path, own in plan_files(samples, inputs, output).items():
        chains = _chains(own, kept)
        identity = {name: [one.source.path for one in chain] for name, chain in chains.items()}
        check_root_output(path, "score", overwrite=overwrite, inputs=protected, identity=identity)
        origin = {
            "identity": identity,
            "trees": sorted([o.source.uuid, o.source.entries] for o in own),
        }
        formulas = {name: one.formula for o in own for name, one in kept[o.source].items()}
        written = dict.fromkeys(layout.own) | formulas
        earlier = EarlierScores.of(path, branch, written, origin, overwrite)
        record: dict[str, Any] = origin | {
            "scores": earlier.scores | {branch: list(written)},
            "kept": earlier.kept | formulas,
        }
        outputs.append((chains, identity, earlier, record))

    tallies = []
    for chains, identity, earlier, record in outputs:
        record |= {"model": model.name, "branch": branch, "assume_new": assume_new, "inputs": []}
        with new_file(
            earlier.path, "score", overwrite=overwrite, identity=identity, record=record
        ) as file:
            for name, chain in chains.items():
                own_kept = kept[chain[0].source]
                for one, tally in _write_chain(model, chain, layout, own_kept, earlier, file, name):
                    record["inputs"].append(asdict(tally) | {"cuts": one.cuts})
                    tallies.append(tally)
    notes = _notes(model, inputs, tallies)
    if unkept:
        notes.append(f"Not kept, since they cannot be written: {', '.join(dict.fromkeys(unkept))}.")
    return Applied([earlier.path for _, _, earlier, _ in outputs], tallies, notes)


def _chains(inputs: list[Input], kept: Mapping[Any, dict[str, Kept]]) -> dict[str, list[Input]]:
    """The inputs of each tree of one output file."""
    by_name: dict[str, list[Input]] = {}
    for one in inputs:
        chain = by_name.setdefault(one.source.tree.partition(";")[0], [])
        chain.append(one)
        sides = kept[chain[0].source], kept[one.source]
        for name in sides[0] | sides[1]:
            first, this = (
                side[name].type or "a formula" if name in side else "missing" for side in sides
            )
            if first != this:
                raise RootCVError(
                    f"Cannot keep {name!r}: it is {first} in {chain[0].source} but {this} in "
                    f"{one.source}. Write one file for each input."
                )
    return by_name


def _write_chain(
    model: Model,
    chain: list[Input],
    layout: FriendLayout,
    kept: dict[str, Kept],
    earlier: EarlierScores,
    file: Any,
    name: str,
) -> Iterator[tuple[Input, Tally]]:
    formulas = [formula for formula, kind in kept.values() if kind is None]
    copied = [formula for formula, kind in kept.values() if kind is not None]
    with earlier.tree(name, [*layout.own, *kept]) as (old, names):
        carried = {key: kept_of(old, key) for key in names} if old else {}
        leaves = {key: old.leaf(key) for key in names} if old else {}
        friend, start = layout.make_tree(file, name, f"Scores of {model.name}", kept | carried), 0
        for one in chain:
            tally = Tally(str(one.source), str(earlier.path), one.source.entries)
            for part in one.scored(model, formulas, copied):
                stop = start + len(part.chunk.entries)
                before = {
                    key: leaf.of(leaf.branch.read(start, stop)) for key, leaf in leaves.items()
                }
                friend.extend(layout.columns(part, kept) | before)
                tally.add(part)
                start = stop
            yield one, tally


def _notes(model: Model, inputs: list[Input], tallies: list[Tally]) -> list[str]:
    notes = [
        f"{one.source} has no event ids, so its rows' values chose their folds."
        for one in inputs
        if model.rule.uses_ids and not one.recipe.event_id
    ]
    if outside := sum(tally.uncategorised for tally in tallies):
        notes.append(f"{outside} entries are in no category, and have the score {NO_SCORE:g}.")
    if undecided := sum(tally.undecided for tally in tallies):
        notes.append(f"{undecided} entries failed because a cut had no value there.")
    guarded = sum((Counter(tally.guarded) for tally in tallies), Counter[str]())
    notes += [f"{text!r} hit guarded arithmetic in {n} entries." for text, n in guarded.items()]
    if recognised := sum(tally.recognised for tally in tallies):
        match = "have the id of a training event" if model.rule.uses_ids else "are training events"
        notes.append(f"{recognised} entries {match}, and were scored out of fold.")
    return notes
