import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

EXTRAS = Path(os.environ.get("ROOTCV_EXTRAS", Path(__file__).parents[2] / "shared"))


def _extras(folder):
    if not (EXTRAS / folder).is_dir():
        pytest.skip(f"set ROOTCV_EXTRAS to a directory that holds {folder}/")
    return EXTRAS / folder


@pytest.fixture(scope="session")
def real_data():
    """The directory of public ROOT files."""
    return _extras("data")


@pytest.fixture(scope="session")
def reference():
    """The directory of values recorded from ROOT and TMVA."""
    return _extras("reference")


@pytest.fixture
def run_root(tmp_path):
    """Run a PyROOT script in the test's directory and return what it prints."""
    prefix = os.environ.get("ROOTCV_ROOT_PREFIX")
    if prefix:
        python = ["micromamba", "run", "-p", prefix, "python"]
    elif shutil.which("root-config"):
        python = [shutil.which("python", path=Path(shutil.which("root-config")).parent)]
        python = python if python[0] else [sys.executable]
    else:
        pytest.skip("needs ROOT: put it on PATH or set ROOTCV_ROOT_PREFIX")

    def run(script):
        path = tmp_path / "judge.py"
        path.write_text(f"import ROOT\nROOT.gROOT.SetBatch(True)\n{script}")
        done = subprocess.run([*python, path], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run
