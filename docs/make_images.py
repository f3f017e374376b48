"""Make the pictures of the README and the tutorial, by running the tutorial's code on toy data."""

import contextlib
import re
import runpy
import shutil
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).resolve().parent


def front_page(cv, scan) -> None:
    from rootcv import plots

    figure, axes = plt.subplots(1, 3, figsize=(13, 4), layout="constrained")
    plots.roc_curves(cv, ax=axes[0])
    plots.overtraining(cv, ax=axes[1])
    plots.cut_scan(scan, ax=axes[2])
    figure.savefig("overview.png")


def main() -> None:
    plt.rcParams["savefig.dpi"] = 80
    blocks = re.findall(r"```python\n(.*?)```", (DOCS / "tutorial.md").read_text(), re.DOTALL)
    (DOCS / "images").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        Path("tutorial.py").write_text("\n".join(blocks))
        made = runpy.run_path("tutorial.py")
        front_page(made["cv"], made["scan"])
        for picture in Path().glob("*.png"):
            shutil.copy(picture, DOCS / "images")


if __name__ == "__main__":
    main()
