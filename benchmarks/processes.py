"""Measurements that need a process of their own: peak memory, and anything in ROOT."""

import json
import multiprocessing
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.registry import Unavailable

_STATUS = Path("/proc/self/status")

_ROOT_SCRIPT = """\
import json, pathlib, sys, time
import ROOT
ROOT.gROOT.SetBatch(True)
given = json.loads(sys.argv[1])
result = None
{script}
pathlib.Path("result.json").write_text(json.dumps(result))
"""


@dataclass(frozen=True)
class Footprint:
    """Peak resident bytes of a fresh process before and after a call, without its children."""

    baseline: int
    peak: int
    seconds: float
    result: Any


def peak_memory(function: Callable[..., Any], *args: Any) -> Footprint:
    """Call a module-level function in a fresh process. Arguments count towards the baseline."""
    if not _STATUS.exists():
        raise Unavailable("needs Linux to measure peak memory")
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measure, function, *args).result()


def _measure(function: Callable[..., Any], *args: Any) -> Footprint:
    baseline = _high_water_mark()
    start = time.perf_counter()
    result = function(*args)
    seconds = time.perf_counter() - start
    return Footprint(baseline, _high_water_mark(), seconds, result)


def _high_water_mark() -> int:
    # getrusage would not do: its maximum is inherited from the parent, even across exec.
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+) kB", _STATUS.read_text())[0])


def root_python() -> list[str]:
    """The command that starts a Python in which ROOT can be imported."""
    if prefix := os.environ.get("ROOTCV_ROOT_PREFIX"):
        if not (Path(prefix).is_dir() and shutil.which("micromamba")):
            raise Unavailable("needs micromamba, and ROOT installed at ROOTCV_ROOT_PREFIX")
        return ["micromamba", "run", "-p", str(Path(prefix).resolve()), "python"]
    if config := shutil.which("root-config"):
        return [shutil.which("python", path=Path(config).parent) or sys.executable]
    raise Unavailable("needs ROOT: put it on PATH or set ROOTCV_ROOT_PREFIX")


def run_root(script: str, directory: Path, **given: Any) -> Any:
    """Run PyROOT code in `directory` and return what it assigns to `result`.

    The code finds the keyword arguments in the dict `given`, and `ROOT` and `time` imported. It
    takes its own timings, so that ROOT is not charged for starting up.
    """
    (directory / "peer.py").write_text(_ROOT_SCRIPT.format(script=script))
    command = [*root_python(), "peer.py", json.dumps(given, default=str)]
    done = subprocess.run(command, cwd=directory, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"ROOT failed:\n{done.stdout[-2000:]}\n{done.stderr[-2000:]}")
    return json.loads((directory / "result.json").read_text())
