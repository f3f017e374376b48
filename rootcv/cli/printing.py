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


def show_result(result: Any, as_json: bool) -> None:
    from ..resultfile.schema import to_record

    if isinstance(result, rootcv.Model):
        record = {
            "name": result.name,
            "folds": to_record(result.folds),
            "variables": result.variables,
        }
        emit(f"{result}\nVariables: {', '.join(result.variables)}", record, as_json)
        return
    cv = getattr(result, "cv", result)
    record = {**to_record(cv), "dataset": to_record(cv.data)}
    if cv is not result:
        record["tuning"] = to_record(result) | {"best_params": result.best_params}
    emit(f"{cv.data}\n\n{result}", record, as_json)
