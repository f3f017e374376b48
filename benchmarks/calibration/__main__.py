"""python -m benchmarks.calibration: run the studies and print a Markdown table."""

import argparse
import sys
import zlib
from functools import partial
from pathlib import Path

import numpy as np
from scipy.stats import binomtest, norm, sem

import rootcv
from benchmarks.calibration.studies import STUDIES, VARIABLES


def describe(name: str, outcomes: list) -> str:
    """A rate or a mean, with its statistical error."""
    values = np.array(outcomes)
    error = values.std() / np.sqrt(len(values))
    if values.dtype == bool:
        return f"{name}: {100 * values.mean():.1f} ± {100 * error:.1f}%"
    return f"{name}: {values.mean():.4f} ± {error:.4f}"


def judge(outcomes: list, target: tuple[float, float] | None) -> str:
    if target is None:
        return ""
    low, high = target
    if low <= np.mean(outcomes) <= high:
        return "met"
    values = np.array(outcomes)
    if values.dtype == bool:
        least, most = binomtest(int(values.sum()), len(values)).proportion_ci(0.95)
    else:
        least, most = norm.interval(0.95, values.mean(), sem(values))
    return "within noise" if least <= high and most >= low else "MISSED"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.calibration", description=__doc__)
    parser.add_argument("names", nargs="*", help="run the studies whose names start with these")
    parser.add_argument("--higgs", type=Path, help="Higgs_data.root, for the study of real events")
    parser.add_argument("--scale", type=float, default=1, help="factor on the numbers of trials")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    names = [name for name in STUDIES if name.startswith(tuple(options.names or [""]))]
    if not names:
        parser.error(f"the studies are {', '.join(STUDIES)}")

    print("| Study | Trials | Result | Target | | Also |\n|---|---|---|---|---|---|")
    verdicts = []
    for name in names:
        study = STUDIES[name]
        trial, count = study.trial, max(round(study.trials * options.scale), 2)
        if study.needs_higgs:
            if options.higgs is None:
                print(f"| `{name}` | 0 | skipped: give --higgs | | | |")
                continue
            trees = (f"{options.higgs}:{tree}" for tree in ("sig_tree", "bkg_tree"))
            trial = partial(trial, higgs=rootcv.load(*trees, VARIABLES))
        seeds = ([options.seed, zlib.crc32(name.encode()), i] for i in range(count))
        trials = [trial(np.random.default_rng(seed)) for seed in seeds]
        outcomes = {key: [one[key] for one in trials] for key in trials[0]}
        first, *others = (describe(*item) for item in outcomes.items())
        verdicts.append(judge(next(iter(outcomes.values())), study.target))
        target = "{:.0%} to {:.0%}".format(*study.target) if study.target else ""
        cells = [f"`{name}`", str(count), first, target, verdicts[-1], "; ".join(others)]
        print(f"| {' | '.join(cells)} |", flush=True)
    return int("MISSED" in verdicts)


if __name__ == "__main__":
    sys.exit(main())
