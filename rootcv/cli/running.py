"""Carrying out a study, whether a file or options described it."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import rootcv

from .printing import emit, record_of

if TYPE_CHECKING:
    from ..study.description import Description


def carry_out(
    study: "Description",
    as_json: bool,
    *,
    file: Path | None = None,
    text: str = "",
    check: bool = False,
) -> None:
    """Each result is written as soon as it is there."""
    from ..study.plan import Plan

    plan = Plan.of(study, text)
    plan.check_files(*filter(None, [file]))
    if check:
        emit(f"{file}: the keys, classifiers and paths are in order.", {"checked": file}, as_json)
        return
    data = plan.load()
    results: dict[Any, Any] = {}
    written: list[Path] = []
    try:
        for job in plan.jobs:
            results[job.name] = result = plan.train(job, data)
            for path, write in [(job.output, result.write), (job.report, result.report)]:
                if path is not None:
                    written.append(write(path, study.overwrite))
    finally:  # a full disk must not cost the numbers too
        if results and as_json:
            records = {name: record_of(result) for name, result in results.items()}
            emit("", records if study.classifiers else records[study.name], as_json)
        elif results:
            print(data, *results.values(), sep="\n\n")
    if not as_json:
        if len(results) > 1:
            print(f"\n{rootcv.compare(results)}")
        for done in written:
            print(f"Wrote {done if file is None else done.absolute()}", file=sys.stderr)
