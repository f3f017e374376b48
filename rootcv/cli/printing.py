"""Results for people, and as JSON for scripts."""

import json
from typing import Annotated, Any

from typer import Option

import rootcv

Json = Annotated[bool, Option("--json", help="Print JSON, for scripts.")]


def emit(text: object, record: Any, as_json: bool) -> None:
    if as_json:
        # NaN is not JSON, and becomes null.
        strict = json.loads(json.dumps(record, default=str), parse_constant=lambda _: None)
        text = json.dumps(strict, indent=2)
    print(text)


def record_of(result: Any) -> dict[str, Any]:
    """What the result file holds about a result or a model, without the events."""
    from ..resultfile.schema import to_record

    if isinstance(result, rootcv.Model):
        return {
            "name": result.name,
            "folds": to_record(result.folds),
            "variables": result.variables,
        }
    cv = getattr(result, "cv", result)
    record = {**to_record(cv), "dataset": to_record(cv.data)}
    if cv is not result:
        record["tuning"] = to_record(result) | {"best_params": result.best_params}
    return record


def text_of(result: Any) -> str:
    if isinstance(result, rootcv.Model):
        return f"{result}\nVariables: {', '.join(result.variables)}"
    return f"{getattr(result, 'cv', result).data}\n\n{result}"
