"""The datasets that cases share."""

from typing import Any

import numpy as np
import uproot

import rootcv
from benchmarks.registry import Bench

HIGGS_FILE = "Higgs_data.root"


def higgs4(bench: Bench, **options: Any) -> "rootcv.Dataset":
    return _higgs(bench, ["m_bb", "m_wwbb", "m_wbb", "m_jj"], **options)


def higgs28(bench: Bench, **options: Any) -> "rootcv.Dataset":
    with uproot.open(bench.file(HIGGS_FILE)) as file:
        names = file["sig_tree"].keys()
    # In the copy that ROOT ships, Type is the class label.
    return _higgs(bench, [name for name in names if name != "Type"], **options)


def _higgs(bench: Bench, variables: list[str], **options: Any) -> "rootcv.Dataset":
    path = bench.file(HIGGS_FILE)
    return rootcv.load(f"{path}:sig_tree", f"{path}:bkg_tree", variables, **options)


def zv(bench: Bench) -> "rootcv.Dataset":
    """ZV against top production, with tiny and negative weights."""
    signal, background = (
        f"{bench.file(name)}:mumu" for name in ("zv_signal.root", "zv_bkg_top.root")
    )
    variables = ["ZCand_pt", "VCand_pt", "VCand_deepTagMD_WvsQCD", "ZCand_eta"]
    return rootcv.load(signal, background, variables, weight="evtWeight_Final", event_id=False)


def heptut(bench: Bench) -> "rootcv.Dataset":
    """Single top against WW production, from jagged branches."""
    files = bench.file("heptut_single_top.root"), bench.file("heptut_ww.root")
    variables = [
        "NJet",
        "Alt$(Jet_E[0],0)",
        "Sum$(Jet_E)",
        "Max$(Jet_btag)",
        "sqrt(MET_px^2+MET_py^2)",
        "NMuon",
    ]
    return rootcv.load(*files, variables, weight="EventWeight", event_id=False)


def toy(
    n_events: int, n_variables: int, *, signal_share: float = 0.5, seed: int = 0
) -> "rootcv.Dataset":
    """Toy data in which the signal differs by shifts, widths and a correlation. Made in place."""
    random = np.random.default_rng(seed)
    X = random.standard_normal((n_events, n_variables), np.float32)
    n_signal = round(n_events * signal_share)
    signal, rank = X[:n_signal], np.arange(1, n_variables + 1, dtype=np.float32)
    signal[:, 1] += signal[:, 0] / 2
    signal *= 1 + np.cos(rank) / (2 + rank / 2)
    signal += 0.5 / rank
    return rootcv.Dataset.from_arrays(X, np.arange(n_events) < n_signal)
