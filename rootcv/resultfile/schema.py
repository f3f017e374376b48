"""The JSON record: under which keys a file holds the fields of our classes.

The keys are the format and never change. When a field is renamed, its entry in `KEYS` becomes
`key=field`. When a key is added, `migrations` gives it to the files of earlier formats.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any, TypeVar, get_type_hints

import numpy as np
from cattrs import Converter
from cattrs.strategies import configure_union_passthrough

from ..classifiers.storage.tags import fields_by_key
from ..core.arrays import Array
from ..data.dataset import Dataset
from ..data.folds import Folds
from ..data.provenance import Recipe, SampleInfo, Source
from ..data.task import Task
from ..metrics import Metric
from ..model.scorer import Scorer
from ..tuning.held_out import HeldOut
from ..tuning.records import Choice, Trial
from ..tuning.result import TuneResult
from ..tuning.space import Axis, Range, Space
from ..validation.result import CVResult

T = TypeVar("T")

# What has one value per event is in the tree of events, and the model has a record of its own.
KEYS: dict[type, str] = {
    Source: "path tree uuid entries",
    SampleInfo: "name label read selected kept cuts weights scale train_weight rescale undecided "
    "guarded",
    Recipe: "variables event_id aliases missing varying id_parts hashed_id spectators "
    "categories target",
    Task: "kind classes",
    Dataset: "task variables samples sources friends recipe notes",
    Folds: "k kind seed",
    Metric: "per_fold mean std error pooled note",
    CVResult: "name classifier folds threshold negative_weights notes metrics train_metrics "
    "flat flat_in study_text",
    Scorer: "task n_variables threshold routed contrast",
    Range: "low high log integer",
    Axis: "name parameter values element",
    Trial: "fold number params value roc_integral failure stopped category",
    Choice: "fold category value gap kept_start inert",
    HeldOut: "per_fold mean error as_searched untuned difference paired_error p_value",
    TuneResult: "classifier space fom maximised optimizer inner_folds seed trials fold_params "
    "inner held_out notes choices max_gap gap_cost category_held_out",
}


def to_record(value: Any) -> Any:
    """`value` as what `json.dumps` takes. Other objects than ours become their text."""
    if type(value) in KEYS:
        fields = fields_by_key(KEYS[type(value)])
        record = {key: to_record(getattr(value, field)) for key, field in fields.items()}
        return record | ({"spectators": list(value.spectators)} if type(value) is Dataset else {})
    if isinstance(value, Space):
        return to_record([value.axes, value.length])
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): to_record(one) for key, one in value.items()}
    if isinstance(value, tuple | list):
        return list(map(to_record, value))
    return value if isinstance(value, str | int | float | None) else repr(value)


def from_record(kind: type[T], record: Mapping[str, Any], **others: Any) -> T:
    """The inverse of `to_record`, given the fields that are not in the record."""
    types = _field_types(kind)
    for key, field in fields_by_key(KEYS[kind]).items():
        others[field] = _reader.structure(record[key], types[field])
    return kind(**others)


def _parameter(value: Any, _: Any = None) -> Any:
    if isinstance(value, dict):
        return {key: _parameter(one) for key, one in value.items()}
    return tuple(map(_parameter, value)) if isinstance(value, list) else value


def _span(values: Any, _: Any) -> Any:
    return from_record(Range, values) if isinstance(values, dict) else _parameter(values)


def _space(both: Any, _: Any) -> Space:
    return Space(*_reader.structure(both, tuple[tuple[Axis, ...], Axis | None]))


_field_types: Any = cache(get_type_hints)
_reader = Converter(detailed_validation=False)
configure_union_passthrough(str | bool | int | float | None, _reader)
_HOOKS: dict[Any, Any] = {
    **dict.fromkeys(KEYS, lambda record, kind: from_record(kind, record)),
    **dict.fromkeys([Any, float], _parameter),  # a whole number stays one
    Array: lambda values, _: np.array(values, np.float64),
    Range | tuple[Any, ...]: _span,
    Space: _space,
}
_reader.register_structure_hook_factory(_HOOKS.__contains__, lambda kind: _HOOKS[kind])
