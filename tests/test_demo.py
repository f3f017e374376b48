import subprocess
import sys

import rootcv


def run(directory, *arguments):
    command = [sys.executable, "-m", "rootcv", "demo", "--trials", "2", *arguments]
    return subprocess.run(command, cwd=directory, capture_output=True, text=True)


def test_the_demo_runs_from_toy_file_to_result_file(tmp_path):
    done = run(tmp_path)
    assert done.returncode == 0, done.stderr
    result = rootcv.read(tmp_path / "rootcv_demo.root")
    assert "toy data" in done.stdout
    assert str(result) in done.stdout
    assert result.cv.metrics["roc_integral"].mean > 0.74


def test_bad_input_gives_one_line_and_no_file(tmp_path):
    done = run(tmp_path, "--input", "absent.root")
    assert done.returncode == 1
    assert "absent.root" in done.stderr
    assert len(done.stderr.splitlines()) == 1
    assert not list(tmp_path.iterdir())
