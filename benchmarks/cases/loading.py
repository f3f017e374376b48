"""Loading toy ntuples: against bare uproot and RDataFrame, and as the input grows."""

import importlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import awkward as ak
import numpy as np
import uproot

import rootcv
from benchmarks.processes import peak_memory, run_root
from benchmarks.registry import CORES, Bench, case
from benchmarks.rows import Measurement, Row, costs_at_most, faster_by
from benchmarks.timing import Contender, race

MILLION = 1_000_000
FLAT = [f"x{i}" for i in range(10)]
CUT = "nJet >= 2 && Jet_pt[0] > 30"
# Each variable in TTreeFormula's language and in RDataFrame's.
JAGGED = {
    "Jet_pt[0]": "Jet_pt[0]",
    "Alt$(Jet_pt[2], 0)": "nJet > 2 ? Jet_pt[2] : 0.f",
    "Sum$(Jet_pt * (abs(Jet_eta) < 2.4))": "Sum(Jet_pt[abs(Jet_eta) < 2.4])",
    "Max$(Jet_btag)": "Max(Jet_btag)",
    "Sum$(Jet_btag > 0.8)": "Sum(Jet_btag > 0.8)",
    "sqrt(x0^2 + x1^2)": "sqrt(x0*x0 + x1*x1)",
}

_RDATAFRAME = """
def read():
    columns = []
    for path in given["paths"]:
        frame = ROOT.RDataFrame("events", path).Filter(given["cut"])
        for i, code in enumerate(given["variables"]):
            frame = frame.Define(f"v{i}", code)
        columns.append(frame.AsNumpy([f"v{i}" for i in range(len(given["variables"]))], lazy=True))
    return [lazy.GetValue() for lazy in columns]

runs = []
for threads in (1, given["cores"]):
    if threads > 1:
        ROOT.EnableImplicitMT(threads)
    for _ in range(given["repeat"] + 1):  # the first run warms up the interpreter
        start = time.perf_counter()
        parts = read()
        runs.append((time.perf_counter() - start, threads))
sums = [sum(float(part[name].sum(dtype="f8")) for part in parts) for name in sorted(parts[0])]
result = {"best": min(runs), "sums": sums}
"""


def write_toy(path: Path, entries: int, jets: bool = False) -> Path:
    """Ten flat branches and perhaps jets, compressed with zlib 1 as ROOT does by default."""
    rng, n = np.random.default_rng(list(path.name.encode())), min(entries, 50_000)
    basket = {name: rng.normal(size=n).astype(np.float32) for name in FLAT}
    if jets:
        counts = rng.poisson(4, n)
        size = counts.sum()
        fields = {"pt": rng.exponential(50, size), "eta": rng.normal(0, 2, size)}
        fields["btag"] = rng.random(size)
        basket["Jet"] = ak.unflatten(ak.zip({k: np.float32(v) for k, v in fields.items()}), counts)
    with uproot.recreate(path, compression=uproot.ZLIB(1)) as file:
        types = {name: ak.type(values).content for name, values in basket.items()}
        tree = file.mktree("events", types)
        for _ in range(entries // n):
            tree.extend(basket)
    return path


def write_pair(bench: Bench, entries: int, jets: bool = False) -> list[Path]:
    """A signal and a background file with this many entries between them."""
    return [write_toy(bench.scratch / f"{c}{entries}.root", entries // 2, jets) for c in "sb"]


def loader(
    name: str, signal: object, background: object, variables: list[str], **options
) -> Contender:
    def run() -> None:
        rootcv.load(signal, background, variables, **options)

    return Contender(name, run, partial(importlib.import_module, "rootcv.loading.load"))


@case
def flat_branches(bench: Bench) -> Iterator[Row]:
    """Ten flat branches, against a bare uproot read of them."""
    paths = write_pair(bench, 4 * MILLION)

    def bare(workers: int) -> None:
        with ThreadPoolExecutor(workers) if workers > 1 else nullcontext() as pool:
            for path in paths:
                with uproot.open(path, array_cache=None) as file:
                    file["events"].arrays(FLAT, library="np", decompression_executor=pool)

    rivals = [Contender("uproot", partial(bare, n), list, f"{n} threads") for n in {1, CORES}]
    ours, *peers = race([loader("rootcv", *paths, FLAT), *rivals], bench.repeat)
    yield Row("Load 4M events, 10 flat branches", ours, peers, [costs_at_most(1.2)])


@case
def jagged_formulas(bench: Bench) -> Iterator[Row]:
    """Formulas on jets with a cut, against RDataFrame's AsNumpy."""
    paths = write_pair(bench, 3 * MILLION, jets=True)
    theirs = run_root(
        _RDATAFRAME,
        bench.scratch,
        paths=paths,
        cut=CUT,
        variables=list(JAGGED.values()),
        cores=CORES,
        repeat=bench.repeat,
    )
    sums = rootcv.load(*paths, list(JAGGED), cut=CUT).X.sum(axis=0, dtype=np.float64)
    np.testing.assert_allclose(sums, theirs["sums"], rtol=1e-6)
    (ours,) = race([loader("rootcv", *paths, list(JAGGED), cut=CUT)], bench.repeat)
    seconds, threads = theirs["best"]
    peer = Measurement("RDataFrame", seconds, note=f"{threads} threads")
    yield Row("Load 3M events, 6 formulas on jets and a cut", ours, [peer], [faster_by(1)])


@case
def growing_events(bench: Bench) -> Iterator[Row]:
    """Time and memory from 1M to 10M events."""
    small, large = (write_pair(bench, n * MILLION) for n in (1, 10))
    contenders = [loader("10M events", *large, FLAT), loader("1M events", *small, FLAT)]
    ours, *peers = race(contenders, bench.repeat)
    yield Row("Load ten times the events", ours, peers, [costs_at_most(12)])

    # Both cuts keep 100k events.
    peaks = [
        Measurement(name, peak_memory(_select, paths, cut).peak / 1e6, "MB")
        for name, paths, cut in [
            ("10M events", large, "Entry$ % 100 == 0"),
            ("1M events", small, "Entry$ % 10 == 0"),
        ]
    ]
    work = "Peak memory, the same selection from ten times the input"
    yield Row(work, peaks[0], peaks[1:], [costs_at_most(1.2)])


@case
def growing_files(bench: Bench) -> Iterator[Row]:
    """Time from 20 to 200 files of 10,000 events."""
    paths = [write_toy(bench.scratch / f"{i}.root", 10_000, jets=True) for i in range(200)]
    contenders = [
        loader(f"{n} files", paths[0], rootcv.Sample(paths[1:n]), list(JAGGED), cut=CUT)
        for n in (200, 20)
    ]
    ours, *peers = race(contenders, bench.repeat)
    yield Row("Load ten times the files", ours, peers, [costs_at_most(12)])


@case
def growing_directories(bench: Bench) -> Iterator[Row]:
    """Time from 30 to 300 directories of one file, each with a piece of the tree."""
    rng, contenders = np.random.default_rng(0), []
    for n in (300, 30):
        path = bench.scratch / f"directories{n}.root"
        with uproot.recreate(path) as file:
            for i in range(n):
                tree = file.mktree(f"DF_{i}/tracks", dict.fromkeys(FLAT[:3], "f4"))
                tree.extend({name: rng.normal(size=1000) for name in FLAT[:3]})
        samples = (rootcv.Sample(path, "DF_*/tracks", cut=cut) for cut in ("x0 > 0", "x0 <= 0"))
        contenders.append(loader(f"{n} directories", *samples, FLAT[1:3]))
    ours, *peers = race(contenders, bench.repeat)
    yield Row("Load ten times the directories", ours, peers, [costs_at_most(12)])


def _select(paths: list[Path], cut: str) -> None:
    rootcv.load(*paths, FLAT, cut=cut)
