"""Signal and background trees in, a `Dataset` out."""

import numbers
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError, suggest, whole_number
from ..core.names import distinct_names
from ..data.dataset import Dataset
from ..data.provenance import Recipe, SampleInfo
from ..data.task import BINARY
from ..formula.nodes import split_label
from ..io.paths import split_tree, without_secrets
from .collect import Collector, count_selected
from .inputs import Inputs, Process
from .sample import Sample, Samples, as_samples, optional_text
from .subset import random_subset

_MAX_SAMPLES = np.iinfo(np.int16).max


def load(
    signal: Samples,
    background: Samples,
    variables: Iterable[str],
    *,
    cut: str | None = None,
    weight: str | None = None,
    event_id: str | Literal[False] | None = None,
    spectators: Iterable[str] = (),
    missing: float | Iterable[float] | Mapping[str, float | Iterable[float]] | None = None,
    n_signal: int | None = None,
    n_background: int | None = None,
    seed: int = 0,
) -> Dataset:
    """Read the events of ROOT trees into a `Dataset`, signal first and in file order.

    Variables, cuts, weights, spectators and event ids are formulas as in `TTree::Draw`. Every
    file and formula is checked before any entry is read.

    Parameters
    ----------
    signal, background : Sample, path, "file.root:tree", or a list of these
        The samples of each class. A path may be a glob or a URL.
    variables : list of str
        What the classifier sees. "name := formula" names a variable.
    cut : str, optional
        Keeps the entries that pass both it and their sample's own cut.
    weight : str, optional
        The event weight, which multiplies each sample's own. It may be negative.
    event_id : str or False, optional
        The event number, which decides the folds. By default the conventional branch, if the
        trees have one; False for none.
    spectators : list of str, optional
        Carried along, but not trained on.
    missing : number, list of numbers, or dict of these by variable, optional
        Values that mean "no value", such as -999. They become NaN.
    n_signal, n_background : int, optional
        Keep only this many of the selected events, at random. Each sample keeps its yield.
    seed : int, default 0
        Seeds that choice.

    Returns
    -------
    Dataset
        One row per selected entry. Print it for a summary.

    Examples
    --------
    >>> import rootcv
    >>> path = rootcv.toy.write_toy("toy.root", 300)
    >>> rootcv.load("toy.root:sig_tree", "toy.root:bkg_tree", ["m_bb", "r := m_wbb / m_wwbb"])
    <Dataset: 300 signal and 300 background events, 2 variables>
    """
    columns = _labelled("variables", variables)
    if not columns:
        raise RootCVError("variables is empty: name at least one branch.")
    carried = _labelled("spectators", spectators)
    sentinels = _sentinels(missing, columns)
    id_formula = None if event_id is False else optional_text("event_id", event_id)
    seed = whole_number("seed", seed, 0)
    sizes = {
        label: whole_number(f"n_{BINARY.names[label]}", n, 1)
        for label, n in ((1, n_signal), (0, n_background))
        if n is not None
    }
    processes = _processes(
        signal, background, optional_text("cut", cut), optional_text("weight", weight)
    )

    with Inputs() as inputs:
        for process in processes:
            inputs.add(process, [*columns.values(), *filter(None, [id_formula])], carried.values())
        if event_id is None and (id_formula := inputs.event_number()):
            inputs.notes.append(
                f"Event ids are from the branch {id_formula!r}; event_id= chooses otherwise."
            )
        for label in BINARY.names:
            files = [file for p in processes if p.label == label for file in p.files]
            if not any(inputs.sources[file].entries for file in files):
                raise _no_events(label, f"{inputs.sources[files[0]]} has no entries")

        aliases, varying = inputs.aliases()
        recipe = Recipe(tuple(columns.values()), id_formula, aliases, sentinels, varying)
        drawn = _subsets(inputs, sizes, seed)
        capacity = sum(sizes.values()) + sum(
            count_selected(inputs, p) for p in processes if not p.cuts and p.name not in drawn
        )
        collector = Collector(inputs, recipe, carried, capacity)
        for label in BINARY.names:
            members = [p for p in processes if p.label == label]
            for process in members:
                collector.read(process, drawn.get(process.name))
            if not any(info.kept for info in collector.samples if info.label == label):
                cuts = dict.fromkeys(repr(cut) for p in members for cut in p.cuts)
                raise _no_events(label, f"no entry passes the cuts ({', '.join(cuts)})")

    return Dataset(
        variables=list(columns),
        samples=tuple(collector.samples),
        sources=tuple(inputs.sources),
        friends=tuple(inputs.friends),
        recipe=recipe,
        notes=(*inputs.notes, *_sample_notes(collector.samples, seed)),
        **collector.finish(),
    )


def _labelled(what: str, given: Iterable[str]) -> dict[str, str]:
    """The formula of each name."""
    pairs = [split_label(text) for text in distinct_names(what, given)]
    distinct_names(what, [name for name, _ in pairs])
    return dict(pairs)


def _no_events(label: int, cause: str) -> RootCVError:
    return RootCVError(f"There are no {BINARY.names[label]} events: {cause}.")


def _processes(
    signal: Samples, background: Samples, cut: str | None, weight: str | None
) -> list[Process]:
    classes = {1: as_samples("signal", signal), 0: as_samples("background", background)}
    samples = [(label, sample) for label, members in classes.items() for sample in members]
    if len(samples) > _MAX_SAMPLES:
        raise RootCVError(f"At most {_MAX_SAMPLES} samples fit; put files together in a Sample.")
    taken = set(distinct_names("the sample names", [s.name for _, s in samples if s.name]))
    processes = []
    for label, sample in samples:
        name = sample.name
        if name is None:
            name = stem = BINARY.names[label] if len(classes[label]) == 1 else _stem(sample)
            copy = 1
            while name in taken:
                copy += 1
                name = f"{stem} ({copy})"
            taken.add(name)
        cuts = tuple(filter(None, [cut, sample.cut]))
        weights = tuple(filter(None, [weight, sample.weight]))
        processes.append(Process(sample, name, label, cuts, weights))
    return processes


def _stem(sample: Sample) -> str:
    assert isinstance(sample.files, tuple)
    file, tree = split_tree(sample.files[0])
    return ":".join(filter(None, [Path(without_secrets(file)).stem, tree or sample.tree]))


def _sentinels(missing: Any, variables: dict[str, str]) -> dict[str, tuple[float, ...]]:
    """The sentinels by formula. `missing` may name a variable by its name or its formula."""
    if missing is None:
        return {}
    given = missing if isinstance(missing, Mapping) else dict.fromkeys(variables, missing)
    sentinels = {}
    for name, values in given.items():
        if name not in variables and name not in variables.values():
            raise RootCVError(f"missing= names no variable {name!r}. {suggest(name, variables)}")
        values = list(values) if isinstance(values, Iterable) else [values]
        if not values or not all(isinstance(value, numbers.Real) for value in values):
            raise RootCVError(
                f"missing must be a number, a list of numbers, or a dict of these, not {missing!r}."
            )
        sentinels[name] = tuple(map(float, values))
    by_formula: dict[str, tuple[float, ...]] = {}
    for name, formula in variables.items():
        own = sentinels.get(name, sentinels.get(formula, ()))
        if by_formula.setdefault(formula, own) != own:
            raise RootCVError(f"Variables with the formula {formula!r} differ in missing=.")
    return {formula: values for formula, values in by_formula.items() if values}


def _subsets(inputs: Inputs, sizes: dict[int, int], seed: int) -> dict[str, Array]:
    """By sample name, the positions to keep. One class's draw does not depend on the other's."""
    drawn: dict[str, Array] = {}
    for label, n in sizes.items():
        selected = {p.name: count_selected(inputs, p) for p in inputs.processes if p.label == label}
        rng = np.random.default_rng([seed, label])
        positions = random_subset(f"n_{BINARY.names[label]}", n, list(selected.values()), rng)
        drawn.update(zip(selected, positions, strict=True))
    return drawn


def _sample_notes(samples: list[SampleInfo], seed: int) -> Iterable[str]:
    for sample in samples:
        if not sample.selected:
            yield f"The sample {sample.name!r} has no selected events."
        elif sample.kept < sample.selected:
            yield (
                f"Drew {sample.kept} of the {sample.selected} events of {sample.name!r} (seed "
                f"{seed}) and scaled their weights by {sample.rescale:.6g} to keep the yield."
            )
