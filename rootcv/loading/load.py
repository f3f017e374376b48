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
from ..data.provenance import CLASS_NAMES, Recipe, SampleInfo
from ..formula.nodes import split_label
from ..io.paths import split_tree, without_secrets
from .collect import Collector, count_selected
from .draw import draw
from .sample import Sample, Samples, as_samples, optional_text
from .survey import Process, Survey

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
    """Read the signal and background events, signal first and in file order.

    `signal` and `background` are each a `Sample`, a path, "file.root:tree", or a list of these.
    Variables, cuts, weights and event ids are ROOT formulas; "name := formula" names a variable.
    `cut` is ANDed with each sample's own, and `weight` multiplies its weight. `event_id` is by
    default the conventional event-number branch, if the trees have one; `False` means none.
    `spectators` are carried along but not trained on. `missing` gives the values that mean "no
    value", for all variables or by variable. `n_signal` and `n_background` draw that many of the
    selected events, from `seed`, and rescale them so that each sample keeps its yield.
    """
    columns = _labelled("variables", variables)
    if not columns:
        raise RootCVError("variables is empty: name at least one branch.")
    carried = _labelled("spectators", spectators)
    sentinels = _sentinels(missing, columns)
    id_formula = None if event_id is False else optional_text("event_id", event_id)
    seed = whole_number("seed", seed, 0)
    sizes = {
        label: whole_number(f"n_{CLASS_NAMES[label]}", n, 1)
        for label, n in ((1, n_signal), (0, n_background))
        if n is not None
    }
    processes = _processes(
        signal, background, optional_text("cut", cut), optional_text("weight", weight)
    )

    with Survey() as survey:
        for process in processes:
            survey.add(process, [*columns.values(), *filter(None, [id_formula])], carried.values())
        if event_id is None and (id_formula := survey.event_number()):
            survey.notes.append(
                f"Event ids are from the branch {id_formula!r}; event_id= chooses otherwise."
            )
        for label in CLASS_NAMES:
            files = [file for p in processes if p.label == label for file in p.files]
            if not any(survey.sources[file].entries for file in files):
                raise _no_events(label, f"{survey.sources[files[0]]} has no entries")

        aliases, varying = survey.aliases()
        recipe = Recipe(tuple(columns.values()), id_formula, aliases, sentinels, varying)
        drawn = _draws(survey, processes, sizes, seed)
        capacity = sum(sizes.values()) + sum(
            count_selected(survey, p) for p in processes if not p.cuts and p.name not in drawn
        )
        factors = any(p.sample.train_weight is not None for p in processes)
        collector = Collector(survey, recipe, carried, capacity, factors)
        for label in CLASS_NAMES:
            members = [p for p in processes if p.label == label]
            for process in members:
                collector.read(process, drawn.get(process.name))
            if not any(info.kept for info in collector.samples if info.label == label):
                cuts = dict.fromkeys(repr(cut) for p in members for cut in p.cuts)
                raise _no_events(label, f"no entry passes the cuts ({', '.join(cuts)})")

    return Dataset(
        variables=list(columns),
        samples=tuple(collector.samples),
        sources=tuple(survey.sources),
        friends=tuple(survey.friends),
        recipe=recipe,
        notes=(*survey.notes, *_sample_notes(collector.samples, seed)),
        **collector.finish(),
    )


def _labelled(what: str, given: Iterable[str]) -> dict[str, str]:
    """The formula of each name."""
    pairs = [split_label(text) for text in distinct_names(what, given)]
    distinct_names(what, [name for name, _ in pairs])
    return dict(pairs)


def _no_events(label: int, cause: str) -> RootCVError:
    return RootCVError(f"There are no {CLASS_NAMES[label]} events: {cause}.")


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
            name = stem = CLASS_NAMES[label] if len(classes[label]) == 1 else _stem(sample)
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


def _draws(
    survey: Survey, processes: list[Process], sizes: dict[int, int], seed: int
) -> dict[str, Array]:
    """By sample name, the positions to keep. One class's draw does not depend on the other's."""
    drawn: dict[str, Array] = {}
    for label, n in sizes.items():
        selected = {p.name: count_selected(survey, p) for p in processes if p.label == label}
        rng = np.random.default_rng([seed, label])
        positions = draw(f"n_{CLASS_NAMES[label]}", n, list(selected.values()), rng)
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
