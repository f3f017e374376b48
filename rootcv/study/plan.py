"""A description turned into the library's objects, and the steps that carry it out."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from ..classifiers import adapter
from ..core.atomic import PathLike
from ..core.errors import RootCVError
from ..data.dataset import Dataset
from ..data.folds import Folds
from ..data.task import BINARY, REGRESSION, Task
from ..data.weights import choose_policy
from ..io.output import check_root_output
from ..io.paths import without_secrets
from ..loading.load import load
from ..loading.sample import Sample
from ..metrics.merit import resolve_fom
from ..report.output import check_report_output
from ..tuning.optimizers import resolve_optimizer
from ..tuning.resolve import resolve_space
from ..tuning.result import TuneResult
from ..tuning.space import Range
from ..tuning.tune import tune
from ..validation.loop import cross_validate
from ..validation.result import CVResult
from . import description as keys
from .description import Description, given
from .estimators import make_estimator, parameter

_OF_LOAD = ["variables", "spectators", "target", "categories", "cut", "weight", "event_id"]
_OF_LOAD += ["missing", "n_signal", "n_background", "seed"]
_OF_TRAINING = ("negative_weights", "flat", "flat_in", "n_jobs", "progress")


class Job(NamedTuple):
    """One classifier, and the files that it writes."""

    name: str | None
    estimator: Any
    output: str | None
    report: str | None
    checkpoint: str | None


@dataclass(frozen=True)
class Plan:
    """Making one reads no file, and finds what mistakes can be found without."""

    study: Description
    text: str  # of the study file
    samples: dict[str, Any]  # the arguments of `load` that hold samples
    folds: int | Folds
    search: dict[str, Any] | None  # the arguments that `tune` has and `cross_validate` has not
    jobs: list[Job]

    @classmethod
    def of(cls, study: Description, text: str = "") -> "Plan":
        task = _task(study)
        samples = given(study, "signal", "background", "samples")
        samples = {key: _samples(value) for key, value in samples.items()}
        if study.classes is not None:
            samples["classes"] = {name: _samples(one) for name, one in study.classes.items()}
        folds = study.folds
        if isinstance(folds, keys.Folds):
            seed = {} if folds.kind == "by_event" else {"seed": study.seed}
            folds = Folds(**seed | given(folds))  # type: ignore[arg-type, assignment]
        if study.negative_weights is not None:
            choose_policy(study.negative_weights, True)
        jobs, search = _jobs(study, task), _search(study, task)
        for job in jobs:
            adapter.check_classifier(job.estimator, task=task)
            # A parameter for each variable, as in "gamma[m_bb]", must wait for the variables.
            if (space := (search or {}).get("space")) and not any("[" in name for name in space):
                resolve_space(job.estimator, space, [])
        # Results get shared, so the text keeps no password or token of a URL.
        text = re.sub(r"""\w+://[^\s"']+""", lambda url: without_secrets(url[0]), text)
        return cls(study, text, samples, folds, search, jobs)  # type: ignore[arg-type]

    def check_files(self, *others: PathLike) -> None:
        """Raise unless the inputs are there and the outputs can be written, sparing `others`."""
        groups = [one for one in self.samples.values() if isinstance(one, list)]
        groups += self.samples.get("classes", {}).values()
        found = [place for group in groups for sample in group for place in sample.locate()]
        found += [friend for place in found for _, friend in place.friends]
        inputs = [*others, *(place.path for place in found)]
        kind = "cross-validation" if self.search is None else "tuning"
        taken: dict[Path, str] = {}
        for job in self.jobs:
            for key, path in given(job, "checkpoint", "output", "report").items():
                if (target := Path(path).expanduser().resolve()) in taken:
                    raise RootCVError(f"The {taken[target]} and the {key} cannot both be {path}.")
                taken[target] = key
            if job.output is not None:
                check_root_output(job.output, kind, overwrite=self.study.overwrite, inputs=inputs)
            if job.report is not None:
                check_report_output(job.report, self.study.overwrite, inputs)

    def load(self) -> Dataset:
        return load(**self.samples, **given(self.study, *_OF_LOAD))

    def train(self, job: Job, data: Dataset) -> CVResult | TuneResult:
        folds = self.folds
        if isinstance(folds, int) and data.event_id is None:
            folds = Folds.stratified(folds, seed=self.study.seed)
        options: dict[str, Any] = given(self.study, *_OF_TRAINING) | {
            "folds": folds,
            "name": job.name,
        }
        if self.search is None:
            return replace(cross_validate(job.estimator, data, **options), study_text=self.text)
        # Workers that live on from earlier work may be in another directory.
        checkpoint = job.checkpoint and Path(job.checkpoint).expanduser().absolute()
        tuned = tune(job.estimator, data, **options, **self.search, checkpoint=checkpoint)
        return replace(tuned, cv=replace(tuned.cv, study_text=self.text))


def _task(study: Description) -> Task:
    named = list(given(study, "signal", "background", "classes", "samples", "target"))
    match named:
        case ["signal", "background"]:
            return BINARY
        case ["classes"]:
            return Task.of_classes(list(study.classes or ()))
        case ["samples", "target"]:
            return REGRESSION
    raise RootCVError(
        "Give signal= and background=, or classes=, or samples= and target=. "
        f"This study has {' and '.join(named) or 'none of them'}."
    )


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _samples(described: keys.Samples) -> list[Sample]:
    return [
        Sample(one) if isinstance(one, str) else Sample(**given(one) | _friends(one))
        for one in _listed(described)
    ]


def _friends(sample: keys.Sample) -> dict[str, Any]:
    tables = [keys.Friend(f) if isinstance(f, str) else f for f in _listed(sample.friends or [])]
    friends = [Sample(friend.files, friend.tree) for friend in tables]
    prefixes = [friend.prefix for friend in tables]
    if not any(prefixes):
        return {"friends": friends}
    if not all(prefixes) or len(set(prefixes)) < len(prefixes):
        raise RootCVError("Give each friend of a sample a prefix of its own, or none of them.")
    return {"friends": dict(zip(prefixes, friends, strict=True))}


def _jobs(study: Description, task: Task) -> list[Job]:
    regression = task.kind == "regression"
    paths = study.output, study.report, study.tune.checkpoint if study.tune else None
    if study.classifiers is None:
        return [Job(study.name, make_estimator(study.classifier or {}, regression), *paths)]
    if not study.classifiers or given(study, "classifier", "name"):
        raise RootCVError(
            "Give one [classifier], or several tables [classifiers.NAME] and no other name."
        )
    for name in study.classifiers:
        if not re.fullmatch(r"[\w.+-]+", name):
            raise RootCVError(f"The classifier name {name!r} cannot be part of a file's name.")
    return [
        Job(name, make_estimator(one, regression), *(_tagged(path, name) for path in paths))
        for name, one in study.classifiers.items()
    ]


def _tagged(path: str | None, name: str) -> str | None:
    return path and str(Path(path).parent / f"{Path(path).stem}_{name}{Path(path).suffix}")


def _search(study: Description, task: Task) -> dict[str, Any] | None:
    if study.tune is None:
        return None
    search = {"seed": study.seed} | given(study.tune)
    search.pop("checkpoint", None)
    counting = given(
        study.tune, "background_uncertainty", "signal_yield", "background_yield", "window"
    )
    resolve_fom(study.tune.fom, task, **counting)
    if study.tune.optimizer is not None:
        resolve_optimizer(study.tune.optimizer)
    if study.tune.space is not None:
        search["space"] = {
            name: Range(**given(values))
            if isinstance(values, keys.Range)
            else [parameter(value, task.kind == "regression") for value in values]
            for name, values in study.tune.space.items()
        }
    return search
