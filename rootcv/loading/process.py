"""From the arguments of `load` to a task and its samples, each with a name and a class."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..core.errors import RootCVError
from ..core.names import distinct_names
from ..data.task import BINARY, REGRESSION, Task
from ..io.paths import split_tree, without_secrets
from .sample import Sample, as_samples

_MAX_SAMPLES = np.iinfo(np.int16).max


@dataclass(eq=False)
class Process:
    """A `Sample` with its class, and the cuts and weights of `load` joined to its own."""

    sample: Sample
    name: str
    label: int
    role: str  # the name of its class
    cuts: tuple[str, ...]
    weights: tuple[str, ...]
    files: list[int] = field(default_factory=list)  # indices into `Inputs.sources`

    @property
    def formulas(self) -> list[str]:
        factor = self.sample.train_weight
        return [*self.cuts, *self.weights, *([factor] if isinstance(factor, str) else [])]


def task_of(**arguments: Any) -> tuple[Task, dict[int, list[Sample]]]:
    """The task that `load` was asked for, and the samples of each label."""
    given = {name: value for name, value in arguments.items() if value is not None}
    if given.keys() == {"signal", "background"}:
        return BINARY, {i: as_samples(name, given[name]) for i, name in BINARY.names.items()}
    if given.keys() == {"samples", "target"}:
        return REGRESSION, {0: as_samples("samples", given["samples"])}
    if given.keys() != {"classes"}:
        raise RootCVError(
            "Give either signal= and background=, or classes=, or samples= and target= for a "
            f"regression. This call has {', '.join(f'{name}=' for name in given) or 'none'}."
        )
    if not isinstance(classes := given["classes"], Mapping):
        raise RootCVError(
            'classes must be a dict from names to samples, as in {"ggH": "ggh.root", "top": '
            f'"top.root"}}, not {classes!r}.'
        )
    task = Task.of_classes(list(classes))
    return task, {i: as_samples(f"The class {n!r}", classes[n]) for i, n in task.names.items()}


def processes_of(
    task: Task, classes: dict[int, list[Sample]], cut: str | None, weight: str | None
) -> list[Process]:
    samples = [(label, sample) for label, members in classes.items() for sample in members]
    if len(samples) > _MAX_SAMPLES:
        raise RootCVError(f"At most {_MAX_SAMPLES} samples fit; put files together in a Sample.")
    taken = set(distinct_names("the sample names", [s.name for _, s in samples if s.name]))
    processes = []
    for label, sample in samples:
        name, role = sample.name, task.names[label]
        if name is None:
            name = stem = role if task.classes and len(classes[label]) == 1 else _stem(sample)
            copy = 1
            while name in taken:
                copy += 1
                name = f"{stem} ({copy})"
            taken.add(name)
        cuts = tuple(filter(None, [cut, sample.cut]))
        weights = tuple(filter(None, [weight, sample.weight]))
        processes.append(Process(sample, name, label, role, cuts, weights))
    return processes


def _stem(sample: Sample) -> str:
    assert isinstance(sample.files, tuple)
    file, tree = split_tree(sample.files[0])
    return ":".join(filter(None, [Path(without_secrets(file)).stem, tree or sample.tree]))
