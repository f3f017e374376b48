"""Compiling and caching, with the private names of numba that they need."""

import errno
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

import rootcv
from rootcv.bdt import jit


def test_kernels_keep_no_reference_counts():
    def allocate():
        return np.zeros(3)

    with pytest.raises(numba.TypingError, match="array passed into the function"):
        jit.kernel(allocate)()


def test_the_first_compilation_finds_its_tables_filled():
    script = (
        "from rootcv.bdt.jit import cpu_target; import math;"
        "assert math.exp in cpu_target.target_context._defns"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("writable_home", [True, False])
def test_kernels_work_from_a_read_only_install(tmp_path, writable_home):
    package = tmp_path / "rootcv"
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(rootcv.__file__).parent, package, ignore=ignore)
    # A file in the directory's place stops even a superuser.
    (package / "bdt" / "__pycache__").touch()
    home = tmp_path / "home"
    home.mkdir() if writable_home else home.touch()
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("NUMBA", "XDG"))}
    script = (
        "import numpy as np; from rootcv.bdt import losses; v = np.zeros(1, 'f4');"
        "losses.newton_values(np.ones((1, 2)), 0.5, 8.0, v); print(v, losses.__file__)"
    )
    for run in range(2):
        done = subprocess.run(
            [sys.executable, "-c", script],
            cwd=tmp_path,
            env=environment | {"HOME": str(home)},
            capture_output=True,
            text=True,
        )
        assert done.stdout.startswith(f"[0.5] {package}"), done.stderr
        assert ("compiling" in done.stderr) == (run == 0 or not writable_home)


@pytest.fixture
def fresh_kernel(tmp_path, monkeypatch):
    """Makes a kernel anew, as a new process would, and tells whether the cache had it."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    source = tmp_path / "kernels.py"
    source.write_text("def twice(x):\n    return 2 * x\n")

    def was_cached():
        twice = jit.kernel(runpy.run_path(str(source))["twice"])
        assert twice(21) == 42
        return bool(twice.stats.cache_hits)

    return was_cached


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_truncated_cache_file_is_replaced(fresh_kernel, tmp_path, suffix, kept):
    assert not fresh_kernel()
    (path,) = tmp_path.glob(f"__pycache__/*.{suffix}")
    os.truncate(path, int(kept * path.stat().st_size))
    assert [fresh_kernel(), fresh_kernel()] == [False, True]


def test_a_full_disk_only_loses_the_cache(fresh_kernel, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "replace", refuse)
    assert [fresh_kernel(), fresh_kernel()] == [False, False]


def test_a_processor_without_wide_vectors_fills_the_same_histograms(tmp_path):
    test = f"{Path(__file__).with_name('test_kernels.py')}::test_histogram_sums_the_members"
    generic = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path), "PYTEST_ADDOPTS": ""}
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", test]
    done = subprocess.run(command, env=os.environ | generic, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
