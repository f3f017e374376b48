"""A fold's score as a nest of a few kinds of steps, each of which gives some doubles per event.

All that is particular to an estimator ends here: an export need only repeat these steps.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..bdt.forest import Forest
from ..classifiers import adapter
from ..classifiers.fisher import Fisher
from ..classifiers.mixing import score_kind
from ..classifiers.scaling import variable_of_columns
from ..core.arrays import Array
from ..core.errors import RootCVError
from ..mlp.network import Network
from ..model.scorer import Part, Scorer

# Doubles beyond every float32 stand for these, so that no step meets a NaN or an infinity.
INFINITE, MISSING = 2.0**129, -(2.0**130)


class Columns(NamedTuple):
    """Some of the model's columns."""

    indices: tuple[int, ...]


class Trees(NamedTuple):
    """The margins of a forest, before its link."""

    forest: Forest


class Curves(NamedTuple):
    """For each value in turn, a row of its table, interpolated and clamped at the ends."""

    of: "Step"
    knots: list[Array]
    tables: list[Array]  # knots × channels


class Filled(NamedTuple):
    """The values with stand-ins for −inf, +inf and missing ones, then a flag for each missing."""

    of: "Step"
    stand_ins: Array  # 3 × values


class Affine(NamedTuple):
    """values @ matrix + offset"""

    of: "Step"
    matrix: Array
    offset: Array


class Function(NamedTuple):
    """A link ("tanh", "clip", "softmax", "identity"), "activation", "floored_log" or "share"."""

    of: "Step"
    name: str


class Joined(NamedTuple):
    """The values of several steps, end to end."""

    parts: list["Step"]


class Mapped(NamedTuple):
    """One number, by multilinear interpolation with an axis for each value."""

    of: "Step"
    axes: tuple[Array, ...]
    table: Array


Step: TypeAlias = Columns | Trees | Curves | Filled | Affine | Function | Joined | Mapped


def steps_of(scorer: Scorer, part: Part) -> Step:
    """What `scorer` does with an event of the category of `part`."""
    step = _estimator(part.estimator, Columns(tuple(range(scorer.n_variables))))
    for one in part.maps:
        point = Joined([Columns(one.columns), step]) if one.columns else step
        step = Mapped(point, (*one.grids, one.knots), one.values)
    if scorer.task.is_pair:
        step = _both_probabilities(step)
    if scorer.contrast is None:
        return step
    chosen = [index for index in scorer.contrast if index is not None]
    step = Affine(step, np.eye(len(scorer.task.classes))[:, chosen], np.zeros(len(chosen)))
    return Function(step, "share") if len(chosen) == 2 else step


def _estimator(estimator: Any, variables: Columns) -> Step:
    if type(estimator) is Fisher:
        return _fisher(estimator, variables)
    if not adapter.is_own(estimator):
        raise RootCVError(
            f"Cannot export {adapter.describe(estimator)}: only rootcv's own BDT, MLP and Fisher, "
            "its regressors, and an Ensemble of these can be written so as to give the same "
            "scores. Use Model.apply to write a friend tree."
        )
    if hasattr(estimator, "forest_"):
        return Function(Trees(estimator.forest_), estimator.forest_.link)
    if hasattr(estimator, "network_"):
        return _network(estimator.network_, variables)
    return _ensemble(estimator, variables)


def _fisher(fisher: Fisher, variables: Columns) -> Step:
    low, high, mean, centre, width, _ = fisher.scaling_
    n = len(mean)
    slopes = np.r_[fisher.direction_[:n] / width, np.zeros(n)]
    slopes[n + variable_of_columns(fisher.scaling_)[n:]] = fisher.direction_[n:]
    offset = np.array([fisher.offset_ - slopes[:n] @ centre])
    return Affine(Filled(variables, np.array([low, high, mean])), slopes[:, None], offset)


def _network(network: Network, variables: Columns) -> Step:
    knots = [np.r_[MISSING, -INFINITE, own.astype(np.float64)] for own in network.knots]
    tables = [
        np.vstack([missing, curves[0], curves])
        for missing, curves in zip(network.missing, network.curves, strict=True)
    ]
    step: Step = Curves(variables, knots, tables)
    names = ["activation"] * (len(network.weights) - 1) + [network.link]
    for weights, biases, name in zip(network.weights, network.biases, names, strict=True):
        step = Function(Affine(step, weights, biases), name)
    return step


def _ensemble(ensemble: Any, variables: Columns) -> Step:
    members = [_estimator(member, variables) for member in ensemble.members_]
    weights, intercept = ensemble.weights_[:, None], ensemble.intercept_
    if not hasattr(ensemble, "classes_"):
        return Affine(Joined(members), weights, intercept)
    if len(intercept) > 1:
        logs = Function(Joined(members), "floored_log")
        return Function(
            Affine(logs, np.kron(weights, np.eye(len(intercept))), intercept), "softmax"
        )
    odds = [
        step if score_kind(member) == "plain" else _log_odds(step)
        for member, step in zip(ensemble.members_, members, strict=True)
    ]
    return Function(Affine(Joined(odds), weights / 2, intercept / 2), "tanh")


def _both_probabilities(score: Step) -> Step:
    """From 2p − 1 to p and 1 − p."""
    return Affine(score, np.array([[0.5, -0.5]]), np.array([0.5, 0.5]))


def _log_odds(score: Step) -> Step:
    logs = Function(_both_probabilities(score), "floored_log")
    return Affine(logs, np.array([[1.0], [-1.0]]), np.zeros(1))
