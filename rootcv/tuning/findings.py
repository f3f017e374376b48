"""A tuning in words, and as a table."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ..metrics.p_values import LEVEL, p_clause
from .space import Range, Space

if TYPE_CHECKING:
    from .result import TuneResult


def fold_table(tuned: "TuneResult") -> tuple[list[str], list[list[str]]]:
    axes, rows = tuned.space.all_axes, []
    for category in tuned.categories or [""]:
        fold_params, inner, held_out = tuned.of_category(category)
        merits = np.column_stack([inner, held_out.per_fold, held_out.untuned])
        for i, params in enumerate(fold_params):
            values = [_short(a.read(params)) if a.parameter in params else "–" for a in axes]
            rows.append([f"{i} {category}".strip(), *values, *map(_merit, merits[i])])
    held_out = tuned.held_out
    means = tuned.inner.mean(), held_out.mean, held_out.mean - held_out.difference
    rows.append(["mean", *[""] * len(axes), *map(_merit, means)])
    return ["fold", *(axis.name for axis in axes), "inner", "held out", "untuned"], rows


def findings(tuned: "TuneResult") -> list[str]:
    held_out = tuned.held_out
    failed = [trial for trial in tuned.trials if trial.failure]
    looked = "optimistic" if tuned.optimism >= 0 else "pessimistic (inner folds train on less)"
    said = [
        f"Held-out {tuned.fom}: {_merit(held_out.mean)} ± {_merit(held_out.error)}. "
        f"The inner score was {_merit(abs(tuned.optimism))} too {looked}.",
        *_against_untuned(tuned),
        *_gap(tuned),
        *_inert(tuned),
        *[f"{len(failed)} trials failed and were left out. {t.failure}" for t in failed[:1]],
        *tuned.notes,
    ]
    for category in tuned.categories or [""]:
        fold_params = tuned.of_category(category)[0]
        kept = {c.fold for c in tuned.choices if c.kept_start and c.category == category}
        moved = [params for i, params in enumerate(fold_params) if i not in kept]
        best = tuned.space.most_central(fold_params)
        keywords = ", ".join(f"{name}={_short(value)}" for name, value in best.items())
        own = [
            *([_agreement(tuned.space, fold_params)] if moved else []),
            *_edges(tuned.space, moved, len(fold_params)),
            f"For a new training (best_params): {keywords or 'the classifier as given'}.",
        ]
        said += [f"{category}: {one}" if category else one for one in own if one]
    return said


def _against_untuned(tuned: "TuneResult") -> list[str]:
    difference, error = tuned.held_out.difference, tuned.held_out.paired_error
    kept, searches = sum(choice.kept_start for choice in tuned.choices), len(tuned.choices)
    if searches and kept == searches:
        return ["No gain stood out from the noise, so every fold kept the classifier as given."]
    if np.isnan(difference):
        return []
    verdict = "beat" if (difference > 0) == tuned.maximised else "did worse than"
    more = ""
    if not abs(difference) > 2 * error:
        verdict = "is within two errors of"
    elif tuned.held_out.p_value >= LEVEL:
        more = (
            " That varies so much between the folds that another training may not repeat it "
            f"({p_clause(tuned.held_out.p_value)})."
        )
    if kept:
        more += f" {kept} of {searches} searches kept it, since no gain stood out from the noise."
    gain = _paired(difference, error)
    return [f"Tuning {verdict} the untuned classifier on the same folds: {gain}.{more}"]


def _gap(tuned: "TuneResult") -> list[str]:
    if tuned.max_gap is None:
        return []
    training, held_out = (
        side["roc_integral"].mean for side in (tuned.cv.train_metrics, tuned.cv.metrics)
    )
    text = (
        f"With max_gap={tuned.max_gap:g}, the training minus the held-out ROC integral is "
        f"{training - held_out:.4f}."
    )
    if training - held_out > tuned.max_gap:
        text += " That is ABOVE the bound, which a search can only estimate from its inner folds."
    if tuned.gap_cost is not None:
        cost, error = tuned.gap_cost
        amount = f"{_merit(cost)} ± {_merit(error)} (paired error) in {tuned.fom}"
        text += f" The bound cost {amount if cost or error else 'nothing'}."
    if missed := sum(choice.gap > tuned.max_gap for choice in tuned.choices):
        text += (
            f" In {missed} of {len(tuned.choices)} searches NO trial kept to it on the inner "
            "folds, and the least overtrained was taken. Allow simpler classifiers in the space."
        )
    return [text]


def _inert(tuned: "TuneResult") -> list[str]:
    names = [name for choice in tuned.choices for name in choice.inert]
    return [
        f"{name} changes no score, so it was not tuned ({names.count(name)} of "
        f"{len(tuned.choices)} searches). Another parameter may override it, or switch it off."
        for name in dict.fromkeys(names)
    ]


def _agreement(space: Space, fold_params: list[dict[str, Any]]) -> str:
    agree: list[str] = []
    differ: list[str] = []
    for axis in space.all_axes:
        values = [axis.read(params) for params in fold_params if axis.parameter in params]
        if not values:
            continue
        if isinstance(axis.values, Range) and all(isinstance(v, int | float) for v in values):
            seen = " to ".join(dict.fromkeys(map(_short, [min(values), max(values)])))
        else:
            seen = " or ".join(dict.fromkeys(map(_short, values)))
        (agree if axis.distances(values).max() <= 1 / 3 else differ).append(f"{axis.name} ({seen})")
    parts = {"agree, within a third of the range, on": agree, "differ on": differ}
    said = [f"{verb} {', '.join(names)}" for verb, names in parts.items() if names]
    return f"The folds {'; they '.join(said)}." if said else ""


def _edges(space: Space, moved: list[dict[str, Any]], k: int) -> list[str]:
    found = []
    for axis in space.all_axes:
        edges = [axis.edge(axis.read(params)) for params in moved]
        for side, end in (("lower", 0), ("upper", 1)):
            if count := edges.count(side):
                found.append(
                    f"{axis.name} is at the {side} edge of its range "
                    f"({_short(axis.value(end))}) in {count} of {k} folds."
                )
    return found


def _paired(difference: float, error: float) -> str:
    return f"{'+' * (difference >= 0)}{_merit(difference)} ± {_merit(error)} (paired error)"


def _short(value: Any) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(map(_short, value))})"
    return f"{value:.3g}" if isinstance(value, float) else str(value)


def _merit(value: float) -> str:
    return f"{value:.4f}" if value == 0 or abs(value) >= 1e-4 else f"{value:.1e}"
