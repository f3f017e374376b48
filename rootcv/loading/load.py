"""Samples in, a `Dataset` out."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError, whole_number
from ..data.dataset import Dataset
from ..data.provenance import Recipe, SampleInfo
from ..data.task import BINARY
from .collect import Collector, count_selected
from .copies import refuse_copies
from .event_ids import require_varying
from .inputs import Inputs
from .process import processes_of, task_of
from .request import Request
from .sample import Samples, optional_text
from .subset import random_subset


def load(
    signal: Samples | None = None,
    background: Samples | None = None,
    variables: Iterable[str] = (),
    *,
    classes: Mapping[str, Samples] | None = None,
    samples: Samples | None = None,
    target: str | None = None,
    cut: str | None = None,
    weight: str | None = None,
    categories: Mapping[str, str] | None = None,
    event_id: str | Sequence[str] | Literal[False] | None = None,
    spectators: Iterable[str] = (),
    missing: float | Iterable[float] | Mapping[str, float | Iterable[float]] | None = None,
    n_signal: int | None = None,
    n_background: int | None = None,
    seed: int = 0,
) -> Dataset:
    """Read the events of ROOT trees into a `Dataset`, class by class and in file order.

    Give `signal` and `background`, or `classes`, or `samples` and `target` for a regression.
    Variables, cuts, weights, spectators and event ids are formulas as in `TTree::Draw`.

    Parameters
    ----------
    signal, background : Sample, path, "file.root:tree", or a list of these
        The samples of each class. A path may be a glob or a URL.
    variables : list of str
        What the classifier sees. "name := formula" names a variable, and "*_PT" stands for the
        branches that it matches.
    classes : dict, optional
        The samples of each of two or more classes, by name.
    samples : Sample, path, or a list of these, optional
        The samples of a regression.
    target : str, optional
        The value that a regression is to learn.
    cut : str, optional
        Keeps the entries that pass both it and their sample's own cut.
    weight : str, optional
        The event weight, which multiplies each sample's own. It may be negative.
    categories : dict, optional
        Cuts by name, which must not overlap. Each category gets a training of its own, and events
        in none are left out.
    event_id : str, list of str or False, optional
        What names an event, and so decides its fold: one formula, or several such as
        ["run", "event"]. By default the conventional branches, if the trees have them; False for
        none.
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
    task, members = task_of(
        signal=signal, background=background, classes=classes, samples=samples, target=target
    )
    request = Request(variables, spectators, event_id, categories, target)
    seed = whole_number("seed", seed, 0)
    sizes = {
        label: whole_number(f"n_{BINARY.names[label]}", n, 1)
        for label, n in ((1, n_signal), (0, n_background))
        if n is not None
    }
    if sizes and task != BINARY:
        raise RootCVError(
            "n_signal and n_background go with signal= and background=. For fewer events, use a "
            'cut such as "Entry$ % 10 == 0".'
        )
    cut, weight = optional_text("cut", cut), optional_text("weight", weight)
    processes = processes_of(task, members, cut, weight)

    with Inputs(request) as inputs:
        for process in processes:
            inputs.add(process)
        notes = [*inputs.notes, *request.settle()]
        recipe = request.recipe(missing, *inputs.aliases())
        for label, name in task.names.items():
            files = [file for p in processes if p.label == label for file in p.files]
            if not any(inputs.sources[file].entries for file in files):
                raise _no_events(name, f"{inputs.sources[files[0]]} has no entries")

        drawn = _subsets(inputs, recipe, sizes, seed)
        whole = [p for p in processes if not (p.cuts or recipe.categories or p.name in drawn)]
        capacity = sum(sizes.values()) + sum(count_selected(inputs, p, recipe) for p in whole)
        collector = Collector(inputs, recipe, list(request.variables), capacity)
        for label, name in task.names.items():
            own = [p for p in processes if p.label == label]
            for process in own:
                collector.read(process, drawn.get(process.name))
            if not any(info.kept for info in collector.samples if info.label == label):
                cuts = ", ".join(dict.fromkeys(repr(cut) for p in own for cut in p.cuts))
                tests = [f"passes the cuts ({cuts})"] * bool(cuts)
                tests += ["is in a category"] * bool(categories)
                raise _no_events(name, f"no entry {' and '.join(tests)}")

    data = Dataset(
        variables=list(request.variables),
        task=task,
        samples=tuple(collector.samples),
        sources=tuple(inputs.sources),
        friends=tuple(inputs.friends),
        notes=(*notes, *collector.notes, *_sample_notes(collector.samples, seed)),
        **collector.finish(),
    )
    if request.ids:
        require_varying(data, doubtful=event_id is None or data.recipe.hashed_id)
    refuse_copies(data)
    return data


def _no_events(name: str, cause: str) -> RootCVError:
    return RootCVError(f"There are no {name} events: {cause}.")


def _subsets(inputs: Inputs, recipe: Recipe, sizes: dict[int, int], seed: int) -> dict[str, Array]:
    """By sample name, the positions to keep. Those of one class do not depend on the other."""
    drawn: dict[str, Array] = {}
    for label, n in sizes.items():
        own = [process for process in inputs.processes if process.label == label]
        selected = [count_selected(inputs, process, recipe) for process in own]
        rng = np.random.default_rng([seed, label])
        positions = random_subset(f"n_{BINARY.names[label]}", n, selected, rng)
        drawn.update(zip((process.name for process in own), positions, strict=True))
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
