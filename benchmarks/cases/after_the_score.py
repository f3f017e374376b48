"""Cuts and bins: their significance against pyhf's, and their cost against the training's."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

import rootcv
from benchmarks.datasets import higgs4, toy, zv
from benchmarks.registry import Bench, case, require
from benchmarks.rows import Measurement, Row, Target, faster_by
from benchmarks.timing import Contender, race

WITHIN_3_PERCENT = Target("within 3%", lambda row: abs(1 / row.ratio - 1) <= 0.03)


@case
def binning_against_pyhf(bench: Bench) -> Iterator[Row]:
    """The significance of the chosen bins with 10% on the background, and pyhf's fit of them."""
    require("pyhf")
    for name, data, yields in [
        ("Higgs-4", higgs4(bench), {"signal_yield": 100, "background_yield": 2000}),
        ("zv", zv(bench), {}),
    ]:
        cv = rootcv.cross_validate(rootcv.BDT(), data, progress=False)
        bins = cv.binning(background_uncertainty=0.1, **yields)
        quoted = f"cross-fitted {bins.significance:.3g} ± {bins.significance_error:.2g}"
        yield Row(
            f"Significance of {len(bins.edges) - 1} bins of {name}, 10% on each bin's background",
            Measurement("rootcv", bins.peak_significance, "σ", note=quoted),
            [Measurement("pyhf", _fitted(bins.signal_yield, bins.background_yield, 0.1), "σ")],
            [WITHIN_3_PERCENT],
        )


def _fitted(signal: np.ndarray, background: np.ndarray, uncertainty: float) -> float:
    import pyhf

    model = pyhf.simplemodels.uncorrelated_background(
        signal.tolist(), background.tolist(), (uncertainty * background).tolist()
    )
    start, bounds = model.config.suggested_init(), model.config.suggested_bounds()
    expected, fixed = model.expected_data(start), model.config.suggested_fixed()
    return float(np.sqrt(pyhf.infer.test_statistics.q0(0, expected, model, start, bounds, fixed)))


@case
def after_the_score_1m_events(bench: Bench) -> Iterator[Row]:
    """`binning`, `cut_scan` and `by_sample` of a million toy events, against their training."""
    yield from against_cross_validation(1_000_000)


def against_cross_validation(n_events: int) -> Iterator[Row]:
    # Few variables and a short forest are the hard case: the others do not depend on either.
    bdt, small = rootcv.BDT(n_trees=100, learning_rate=0.1), 2000
    datasets = {size: _weighted(toy(size, 4)) for size in (small, n_events)}
    results = {}

    def validate(size: int) -> None:
        results[size] = rootcv.cross_validate(bdt, datasets[size], progress=False)

    def contender(name: str, call: Callable[["rootcv.CVResult"], object]) -> Contender:
        def run(size: int) -> None:
            call(results[size])

        return Contender(name, lambda: run(n_events), lambda: run(small))

    validation, *ours = race(
        [
            Contender("its cross-validation", lambda: validate(n_events), lambda: validate(small)),
            contender("binning", lambda cv: cv.binning(background_uncertainty=0.1)),
            contender("cut_scan", lambda cv: cv.cut_scan(background_uncertainty=0.1)),
            contender("by_sample", lambda cv: cv.by_sample()),
        ],
        repeat=1,
    )
    for one in ours:
        work = f"`{one.name}` of {n_events:,} × 4 toy events, 5 folds, {bdt.n_trees} trees"
        yield Row(work, one, [validation], [faster_by(1)])


def _weighted(data: "rootcv.Dataset") -> "rootcv.Dataset":
    spread = np.random.default_rng(0).lognormal(0, 0.5, len(data))
    return replace(data, weight=spread * np.where(data.y, 1e-3, 0.1))
