"""Scoring toy events with a trained model, from arrays and from file to file."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import numpy as np
import uproot

import rootcv
from benchmarks.peers.boosters import Forest, train_xgboost
from benchmarks.peers.events import Events
from benchmarks.processes import peak_memory, run_root
from benchmarks.registry import CORES, Bench, case, require
from benchmarks.rows import Measurement, Row, Target, faster_by, roc_keeps_up
from benchmarks.timing import Contender, race

FOREST = Forest(400, max_depth=6, learning_rate=0.02)
VARIABLES = [f"x{index}" for index in range(28)]
FOLDS = 5
SHAPE = f"{len(VARIABLES)} variables, {FOREST.n_trees} trees, depth {FOREST.max_depth}"

_READER_LOOP = r'''
ROOT.gInterpreter.Declare("""
#pragma cling optimize(3)
#include <TMVA/Reader.h>
double score_file(const std::vector<std::string>& names, int folds) {
  TMVA::Reader reader("!Color:Silent");
  std::vector<float> x(names.size());
  float fold;
  for (size_t i = 0; i < x.size(); ++i) reader.AddVariable(names[i], &x[i]);
  reader.AddSpectator("fold", &fold);
  auto method = dynamic_cast<TMVA::MethodBase*>(
      reader.BookMVA("BDT", "weights/rootcv_BDT.weights.xml"));
  TStopwatch watch;
  TFile input("events.root");
  auto tree = input.Get<TTree>("events");
  Long64_t event;
  tree->SetBranchAddress("event", &event);
  for (size_t i = 0; i < x.size(); ++i) tree->SetBranchAddress(names[i].c_str(), &x[i]);
  TFile output("tmva.root", "RECREATE", "", 501);
  auto scores = new TTree("events", "");
  double score;
  scores->Branch("score", &score);
  for (Long64_t entry = 0; entry < tree->GetEntries(); ++entry) {
    tree->GetEntry(entry);
    fold = event % folds;
    score = reader.EvaluateMVA(method);
    scores->Fill();
  }
  output.Write();
  output.Close();
  return watch.RealTime();
}""")
result = ROOT.score_file(given["variables"], given["folds"])
'''


def toy_events(count: int, seed: int) -> Events:
    """Classes that differ a little in every variable, so that the trees grow to full size."""
    rng = np.random.default_rng(seed)
    y = rng.integers(0, 2, count)
    X = rng.standard_normal((count, len(VARIABLES)), np.float32)
    X[y == 1] = X[y == 1] * np.float32(1.1) + np.float32(0.15)
    return Events(X, y, np.ones(count))


def toy_model(train: Events, *, by_event: bool) -> "rootcv.Model":
    ids = np.arange(len(train)) if by_event else None
    data = rootcv.Dataset.from_arrays(train.X, train.y, variables=VARIABLES, event_id=ids)
    return rootcv.cross_validate(rootcv.BDT(**asdict(FOREST)), data, FOLDS, progress=False).model


def write_events(path: Path, count: int) -> Path:
    with uproot.recreate(path, compression=uproot.ZSTD(1)) as file:
        tree = file.mktree("events", dict.fromkeys(VARIABLES, np.float32) | {"event": np.int64})
        for start in range(0, count, 100_000):
            X = toy_events(min(100_000, count - start), seed=start + 1).X
            columns = dict(zip(VARIABLES, X.T, strict=True))
            tree.extend(columns | {"event": start + np.arange(len(X))})
    return path


@case
def score_arrays(bench: Bench, count: int = 1_000_000) -> Iterator[Row]:
    """Model.predict, with its choice of a fold, against XGBoost's inplace_predict."""
    require("xgboost")
    train, events = toy_events(50_000, seed=0), toy_events(count, seed=1)
    model = toy_model(train, by_event=False)
    booster = train_xgboost(FOREST, train[: len(train) * (FOLDS - 1) // FOLDS], CORES)
    leaves = len(model.classifiers[0].forest_.value), "".join(booster.get_dump()).count("leaf=")
    sides = {"rootcv": partial(model.predict, assume_new=True), "XGBoost": booster.inplace_predict}
    scores = {}

    def contender(name: str, size: int) -> Contender:
        def run() -> None:
            scores[name] = sides[name](events.X)

        return Contender(name, run, lambda: sides[name](events.X[:1000]), f"{size} leaves")

    ours, peer = (
        replace(side, roc=events.roc_integral(scores[side.name]))
        for side in race(list(map(contender, sides, leaves)), bench.repeat)
    )
    yield Row(f"Score {count:,} toy rows, {SHAPE}", ours, [peer], [faster_by(2.5), roc_keeps_up()])


@case
def score_file(bench: Bench, count: int = 300_000) -> Iterator[Row]:
    """Model.apply against a compiled TMVA::Reader loop over the same forests."""
    model = toy_model(toy_events(50_000, seed=0), by_event=True)
    model.to_tmva(bench.scratch / "weights")
    source = write_events(bench.scratch / "events.root", count)

    def apply() -> None:
        model.apply(source, bench.scratch / "rootcv.root", event_id="event")

    (ours,) = race([Contender("rootcv", apply, apply)], bench.repeat)
    seconds = run_root(_READER_LOOP, bench.scratch, variables=VARIABLES, folds=FOLDS)
    scores = [
        uproot.open({bench.scratch / name: "events/score"}).array(library="np")
        for name in ("rootcv.root", "tmva.root")
    ]
    np.testing.assert_allclose(*scores, rtol=0, atol=1e-6)
    peer = Measurement("TMVA::Reader", seconds, note="one core, without loading the weights")
    yield Row(f"Score {count:,} toy events, file to file, {SHAPE}", ours, [peer], [faster_by(10)])


def _apply_stored(directory: Path) -> int:
    model = rootcv.read(directory / "model.root")
    applied = model.apply(directory / "events.root", directory / "scores.root", assume_new=True)
    return applied.trees[0].scored


@case
def score_file_memory(bench: Bench, count: int = 10_000_000) -> Iterator[Row]:
    """The peak memory of a whole process that reads a model and applies it to a large file."""
    toy_model(toy_events(50_000, seed=0), by_event=False).write(bench.scratch / "model.root")
    write_events(bench.scratch / "events.root", count)
    used = peak_memory(_apply_stored, bench.scratch)
    if used.result != count:
        raise RuntimeError(f"{used.result} of {count} events were scored")
    ours = Measurement("rootcv", used.peak / 1e6, "MB", note=f"{used.seconds:.1f} s")
    target = Target("under 1 GB", lambda row: row.ours.cost < 1000)
    yield Row(f"Peak memory of `apply`, {count:,} toy events, {SHAPE}", ours, targets=[target])
