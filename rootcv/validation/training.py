"""Training one fold: an estimator for each category, and the maps of their scores."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..bdt.estimator import BDT
from ..classifiers import adapter
from ..core.arrays import Array
from ..data.folds import fold_rows
from ..data.weights import of_category, restricted, training_weights
from ..metrics.counting import Rows
from ..model.score_map import ScoreMap
from ..model.scorer import Part, Scorer
from .maps import InnerModel, InnerScores, flat_map, scale_map
from .study import Study

# More inner folds bring their models closer to the fold's own, whose score the map must fit.
_INNER_FOLDS = 5
# Effective events that fix the common scale well enough; further inner folds are spared.
_ENOUGH = 200_000
_BLOCK = 1 << 16


def train_fold(
    study: Study,
    i: int,
    classifier: Any,
    one_scale: bool = False,
    inner: Sequence[InnerScores] | None = None,
    training: Array | None = None,
) -> tuple[Scorer, Array]:
    """The scorer of fold i, and its scores of all rows.

    `classifier` may be a list with one for each category. `inner` has each category's inner
    scores, if they are at hand. `training` is a mask of fewer rows than the fold's own.
    """
    data, where = study.data, f"fold {i}"
    count = len(data.categories) or 1
    classifiers = classifier if isinstance(classifier, list) else [classifier] * count
    training = study.training(i) if training is None else training
    balanced = training_weights(data, training, study.policy, where)
    # A mass is fitted in each category, and so must be unsculpted in each.
    flat_by_part = bool(study.flat_in or (study.flat and count == 1))
    parts, raw, scaled = [], [], []
    for c, one in enumerate(classifiers):
        weight = of_category(data, balanced, c)
        own = None if data.category is None else np.flatnonzero(data.category == c)
        place = where + "".join(f" of the category {name!r}" for name in data.categories[c : c + 1])
        fitted, scores = _fit(study, one, weight, place, own)
        part = Part(fitted)
        # Categories share a scale by themselves only if the score is an odds.
        unlike = one_scale or (count > 1 and not adapter.gives_odds(fitted))
        rescale = unlike and not flat_by_part
        if data.task.has_one_score and (rescale or study.flat):
            rows = np.flatnonzero(training) if own is None else own[training[own]]
            found = inner[c] if inner else _inner(study, i, one, weight, rows)
            fresh = found.as_if_from(scores if own is None else _placed(scores, own, len(data)))
            if rescale:
                found = found._replace(scores=fresh)
                scale = _onto_reference(study, i, fitted, weight, rows, found)
                part, fresh = Part(fitted, (scale,)), scale(fresh, data.X)
            if flat_by_part:
                part = Part(fitted, (flat_map(study, found.rows, fresh),))
            scaled.append((found.rows, fresh))
        parts.append(part)
        raw.append((own, scores))
    threshold = adapter.threshold(parts[0].estimator) if data.task.kind == "binary" else math.nan
    if study.flat and not flat_by_part:
        rows, scores = (np.concatenate([found[j] for found in scaled]) for j in (0, 1))
        flat = flat_map(study, rows, scores)
        parts = [replace(part, maps=(*part.maps, flat)) for part in parts]
    threshold = 0.5 if study.flat else threshold
    scorer = Scorer(data.task, tuple(parts), len(data.variables), threshold, bool(data.categories))
    return scorer, _finished(study, scorer, raw)


def _fit(
    study: Study, classifier: Any, weight: Array, where: str, scored: Array | None
) -> tuple[Any, Array]:
    data = study.data
    y = data.task.fit_labels(data.y)
    with adapter.one_thread(classifier):
        return adapter.fit_and_score(classifier, data.X, y, weight, where, scored, data.units)


def _inner(
    study: Study, i: int, classifier: Any, weight: Array, rows: Array, count: int = _INNER_FOLDS
) -> InnerScores:
    """The first `count` folds of a cross-validation among the training `rows` of fold i."""
    fold = study.folds.inner(study.data, rows, i, _INNER_FOLDS, 0)
    parts, scores, models = [rows[own] for own in fold_rows(fold)], [], []
    for held_out, trained in zip(parts[:count], [*parts[1:], parts[0]], strict=False):
        kept = np.ones(len(weight), bool)
        kept[held_out] = False
        where, scored = f"the score map of fold {i}", np.concatenate([held_out, trained])
        _, found = _fit(study, classifier, restricted(weight, kept), where, scored)
        scores.append(found[: len(held_out)])
        models.append(InnerModel(len(held_out), trained, found[len(held_out) :]))
    return InnerScores(np.concatenate(parts[:count]), np.concatenate(scores), tuple(models))


def _onto_reference(
    study: Study, i: int, fitted: Any, weight: Array, rows: Array, found: InnerScores
) -> ScoreMap:
    scored, scores, reference = found.rows, found.scores, found.reference
    if reference is None:
        effective = Rows(weight, None).effective()
        bdt = _inner(study, i, BDT(), weight, rows, math.ceil(_INNER_FOLDS * _ENOUGH / effective))
        reference = _placed(bdt.scores, bdt.rows, len(weight))[scored]
        both = ~np.isnan(reference)
        scored, scores, reference = scored[both], scores[both], reference[both]
    low = 0.0 if adapter.threshold(fitted) else -1.0
    return scale_map(scores, reference, weight[scored], low)


def _placed(values: Array, rows: Array, n: int) -> Array:
    """The `values` of some `rows`, in an array for all."""
    placed = np.full(n, np.nan)
    placed[rows] = values
    return placed


def _finished(study: Study, scorer: Scorer, raw: list[tuple[Array | None, Array]]) -> Array:
    """The scores of all rows, from the output of each part on its own rows."""
    task, n = study.data.task, len(study.data)
    if not (scorer.routed or task.is_pair or scorer.parts[0].maps):
        return raw[0][1]
    scores = np.empty((n, len(task.classes)) if task.kind == "multiclass" else n)
    for part, (own, values) in zip(scorer.parts, raw, strict=True):
        for start in range(0, len(values), _BLOCK):
            block = slice(start, start + _BLOCK)
            rows = block if own is None else own[block]
            X = study.matrix(rows) if study.flat_in else study.data.X
            scores[rows] = scorer.finish(part, values[block], X)
    return scores
