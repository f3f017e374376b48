"""The exported C++ header against TMVA::Reader and ONNX Runtime, on the same models."""

import shutil
import subprocess
import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

import rootcv
from benchmarks.datasets import higgs4, higgs28
from benchmarks.processes import run_root
from benchmarks.registry import Bench, Unavailable, case, require
from benchmarks.rows import Measurement, Row, Target, faster_by
from rootcv.tmva import method

_FOLDS = 5

# Every side runs this loop. Consecutive events are in different folds, as in a real file.
_LOOP = """
#include <ctime>
#include <fstream>
#include <vector>
template <class Score>
double microseconds_per_event(const char* output, Score score) {
  std::vector<float> rows(N_EVENTS * N_VARIABLES);
  std::ifstream("rows.bin", std::ios::binary).read((char*)rows.data(), 4 * rows.size());
  std::vector<double> scores(N_EVENTS);
  double best = 1e30;
  for (int run = 0; run < REPEAT; ++run) {
    const std::clock_t start = std::clock();
    for (long i = 0; i < N_EVENTS; ++i) scores[i] = score(&rows[i * N_VARIABLES], i);
    const double spent = 1e6 * (std::clock() - start) / CLOCKS_PER_SEC / N_EVENTS;
    if (spent < best) best = spent;
  }
  std::ofstream(output, std::ios::binary).write((char*)scores.data(), 8 * scores.size());
  return best;
}
"""
_PROGRAM = """
#include <cstdio>
#include "bdt.h"
#include "loop.h"
int main() { std::printf("%f", microseconds_per_event("g++.bin", rootcv_bdt::score_array<long>)); }
"""
# TMVA's fastest way: each fold's method by pointer, with no CrossValidation formula or look-up.
_IN_ROOT = """
ROOT.gInterpreter.Declare('#include "bdt.h"')
ROOT.gInterpreter.Declare('''
#pragma cling optimize(2)
#include "loop.h"
double time_header() { return microseconds_per_event("cling.bin", rootcv_bdt::score_array<long>); }
double time_reader(const std::vector<std::string>& variables) {
  TMVA::Reader reader("Silent");
  float inputs[N_VARIABLES];
  for (int j = 0; j < N_VARIABLES; ++j) reader.AddVariable(variables[j], inputs + j);
  std::vector<TMVA::MethodBase*> methods;
  for (int n = 1; n <= rootcv_bdt::n_folds; ++n) {
    const TString file = TString::Format("rootcv_BDT_fold%d.weights.xml", n);
    methods.push_back(dynamic_cast<TMVA::MethodBase*>(reader.BookMVA(file, file)));
  }
  return microseconds_per_event("reader.bin", [&](const float* x, long event) {
    std::copy(x, x + N_VARIABLES, inputs);
    return reader.EvaluateMVA(methods[event % rootcv_bdt::n_folds]);
  });
}''')
result = {"cling": ROOT.time_header(), "reader": ROOT.time_reader(given["variables"])}
"""


@case
def cpp_header(bench: Bench) -> Iterator[Row]:
    """Scoring event by event in C++, against TMVA::Reader."""
    yield from _rows(bench, "Higgs-4, TMVA's default BDT", higgs4(bench), method("BDT"))
    yield from _rows(bench, "Higgs-28, `BDT()`", higgs28(bench), rootcv.BDT())


def _time_header(bench: Bench, model: "rootcv.Model", X: np.ndarray) -> float:
    """Microseconds per event. The scores are left in `g++.bin`."""
    if not shutil.which("g++"):
        raise Unavailable("needs g++")
    here = bench.scratch
    model.to_cpp(here / "bdt.h")
    X.tofile(here / "rows.bin")
    sizes = {"N_EVENTS": len(X), "N_VARIABLES": X.shape[1], "REPEAT": bench.repeat}
    constants = "".join(f"const long {key} = {value};\n" for key, value in sizes.items())
    (here / "loop.h").write_text(constants + _LOOP)
    (here / "program.cpp").write_text(_PROGRAM)
    subprocess.run(["g++", "-O2", "program.cpp", "-o", "program"], cwd=here, check=True)
    return float(subprocess.check_output([here / "program"], cwd=here))


def _rows(bench: Bench, name: str, data: "rootcv.Dataset", bdt: "rootcv.BDT") -> Iterator[Row]:
    here, ids = bench.scratch, np.arange(len(data))
    model = rootcv.cross_validate(bdt, replace(data, event_id=ids), _FOLDS).model
    model.to_tmva(here)
    costs = {"g++": _time_header(bench, model, data.X)}
    costs |= run_root(_IN_ROOT, here, variables=data.variables)

    expected = model.predict(data.X, ids)
    worst = max(np.abs(np.fromfile(here / f"{side}.bin") - expected).max() for side in costs)
    targets = [faster_by(3), Target("scores agree to 1e-6", lambda _: worst <= 1e-6)]
    reader = Measurement("TMVA::Reader", costs["reader"], "µs")
    for side, how in {"g++": "g++ -O2", "cling": "ROOT's interpreter"}.items():
        work = f"{name}, {_FOLDS} folds, per event: the header in {how}"
        yield Row(work, Measurement("rootcv", costs[side], "µs"), [reader], targets)


@case
def header_and_onnx(bench: Bench) -> Iterator[Row]:
    """The header event by event, against ONNX Runtime on all events at once, each on one core."""
    require("onnx", "onnxruntime")
    data = higgs28(bench)
    # As `_LOOP` numbers the events, but above 2**32.
    data = replace(data, event_id=np.arange(len(data)) + _FOLDS * 2**40)
    for name, classifier, options in [
        ("`BDT()`", rootcv.BDT(), {}),
        ("`MLP()`", rootcv.MLP(), {}),
        ("`Ensemble()`", rootcv.Ensemble(), {}),
        ("`BDT()` flat in `m_bb`", rootcv.BDT(), {"flat_in": "m_bb"}),
    ]:
        model = rootcv.cross_validate(classifier, data, _FOLDS, **options).model
        yield _against_onnx(bench, f"Higgs-28, {name}, {_FOLDS} folds, per event", model, data)


def _against_onnx(bench: Bench, work: str, model: "rootcv.Model", data: "rootcv.Dataset") -> Row:
    import onnxruntime

    ours = Measurement("the header", _time_header(bench, model, data.X), "µs", note="g++ -O2")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.to_onnx(bench.scratch / "model.onnx"), options)
    spent = []
    for _ in range(1 + bench.repeat):
        start = time.process_time()
        (scores,) = session.run(["score"], {"X": data.X, "event_id": data.event_id})
        spent.append(1e6 * (time.process_time() - start) / len(data))
    found = np.array([scores, np.fromfile(bench.scratch / "g++.bin")])
    worst = np.abs(found - model.predict(data)).max()
    peer = Measurement("ONNX Runtime", min(spent), "µs", note=f"both within {worst:.0e} of Python")
    return Row(work, ours, [peer], [Target("scores agree to 1e-6", lambda _: worst <= 1e-6)])
