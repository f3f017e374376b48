"""How a trained model does on another dataset."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError
from ..core.text import paragraphs, table
from ..data.categories import NO_CATEGORY
from ..data.dataset import Dataset
from ..metrics import Metric
from ..metrics.metric import value_text
from ..metrics.tasks import summarise_scores
from .inputs import rows_of
from .prediction import predict

if TYPE_CHECKING:
    from .model import Model


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Mapping[str, Metric]):
    """How a model does on a dataset. The metrics can also be looked up on this object.

    Attributes
    ----------
    name, notes
        The name of the score, and what to know before quoting it.
    scores, fold
        Each event's score, and the fold that gave it.
    metrics
        A `Metric` by name. Its `per_fold` is measured on the events that each fold scored.

    Examples
    --------
    >>> import rootcv
    >>> cv = rootcv.cross_validate(rootcv.BDT(20), rootcv.toy.toy_dataset(300), 3)
    >>> cv.model.evaluate(cv.data)["roc_integral"] == cv.metrics["roc_integral"]
    True
    """

    name: str
    scores: Array
    fold: Array
    metrics: dict[str, Metric]
    notes: tuple[str, ...]

    def __getitem__(self, name: str) -> Metric:
        return self.metrics[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.metrics)

    def __len__(self) -> int:
        return len(self.metrics)

    def __repr__(self) -> str:
        rows = []
        for name, one in self.items():
            size = max(abs(one.mean), one.error)
            mean, *rest = (value_text(x, size) for x in (one.mean, one.error, one.pooled))
            rows.append([name, mean + " *"[one.uses_pooled], *rest])
        footnotes = dict.fromkeys(f"* {one.note}" for one in self.values() if one.uses_pooled)
        return paragraphs(
            f"Evaluation of {self.name} on {len(self.scores)} events",
            table(["metric", "mean ", "± error", "pooled"], rows),
            [*footnotes, *self.notes],
        )


def evaluate(model: "Model", data: Dataset, assume_new: bool) -> Evaluation:
    if not isinstance(data, Dataset):
        raise RootCVError(
            f"evaluate takes a Dataset, not {type(data).__name__}. "
            "Make one with rootcv.load or Dataset.from_arrays."
        )
    if data.task != model.task:
        ours, theirs = (", ".join(task.names.values()) for task in (model.task, data.task))
        raise RootCVError(f"The model is for {ours}, but the dataset has {theirs}.")
    rows = rows_of(model, data, None, assume_new)
    scores, (fold, recognised) = predict(model, rows)
    notes, scored = _overlap(model, data, recognised), np.full(len(data), True)
    if model.categories and not (scored := rows.X[:, -1] != NO_CATEGORY).all():
        notes += (f"{np.count_nonzero(~scored)} events are in no category, and are left out.",)
        data = data.subset(scored)
    events = data.y, scores[scored], data.weight, fold[scored], model.folds.k, data.groups
    metrics = summarise_scores(data.task, *events, model.scorers[0].threshold)
    return Evaluation(model.name, scores, fold, metrics, notes)


def _overlap(model: "Model", data: Dataset, recognised: Array) -> tuple[str, ...]:
    """A note if the dataset is not independent of the training."""
    trees = {(source.uuid, source.tree) for source in model.sources}
    shared = [i for i, source in enumerate(data.sources) if (source.uuid, source.tree) in trees]
    if count := np.count_nonzero(recognised):
        overlap = f"have the {'id' if model.rule.uses_ids else 'values'} of a training event"
    elif model.folds.kind == "by_event" and (count := np.count_nonzero(np.isin(data.file, shared))):
        overlap = "come from trees that were used in training"
    else:
        return ()
    return (
        f"{count} of these events {overlap}. Their scores are out of fold, so the metrics are "
        "fair, but they are no independent check of the cross-validation.",
    )
