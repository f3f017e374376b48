"""Run benchmarks. Progress goes to stderr and a Markdown table to stdout.

The exit status is 0 only if every chosen case ran and met its targets.
"""

import argparse
import os
import sys
import tempfile
import traceback
from collections.abc import Iterator
from pathlib import Path

from benchmarks import report
from benchmarks.registry import Bench, Case, Unavailable, find_cases
from benchmarks.rows import Gap, Row


def _parser() -> argparse.ArgumentParser:
    home = Path(os.environ.get("ROOTCV_EXTRAS") or Path(__file__).parents[1])
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="case-or-group", help="default: all")
    parser.add_argument(
        "--data",
        type=Path,
        default=home / "data",
        metavar="DIR",
        help="directory of the real ROOT files (default: $ROOTCV_EXTRAS/data, else data/)",
    )
    parser.add_argument(
        "--repeat", type=int, default=3, metavar="N", help="short runs: best of N (default: 3)"
    )
    parser.add_argument("--list", action="store_true", help="list the cases and run none")
    return parser


def _rows(case: Case, data: Path, repeat: int) -> Iterator[Row | Gap]:
    with tempfile.TemporaryDirectory(prefix="rootcv-benchmark-") as scratch:
        try:
            yield from case.run(Bench(data, Path(scratch), repeat))
        except Unavailable as missing:
            yield Gap(case.name, f"NOT RUN: {missing}")
        except Exception as error:  # one broken case must not cost the timings of the others
            traceback.print_exc()
            yield Gap(case.name, f"FAILED: {type(error).__name__}")


def main() -> int:
    parser = _parser()
    options = parser.parse_args()
    if options.repeat < 1:
        parser.error("--repeat must be at least 1")
    try:
        cases = find_cases(options.names)
    except LookupError as error:
        parser.error(str(error))
    if options.list:
        for case in cases:
            print(f"{case.group:18}{case.name:37}{case.summary}")
        return 0

    rows = []
    for case in cases:
        print(f"[{case.name}]", file=sys.stderr)
        for row in _rows(case, options.data.resolve(), options.repeat):
            print(report.as_lines(row), end="\n\n", file=sys.stderr)
            rows.append(row)
    print(report.as_markdown(rows))
    return int(any(isinstance(row, Gap) or row.missed for row in rows))


if __name__ == "__main__":
    sys.exit(main())
