"""The datasets that cases share."""

import uproot

import rootcv
from benchmarks.registry import Bench

HIGGS_FILE = "Higgs_data.root"


def higgs4(bench: Bench) -> "rootcv.Dataset":
    return _higgs(bench, ["m_bb", "m_wwbb", "m_wbb", "m_jj"])


def higgs28(bench: Bench) -> "rootcv.Dataset":
    with uproot.open(bench.file(HIGGS_FILE)) as file:
        return _higgs(bench, file["sig_tree"].keys())


def _higgs(bench: Bench, variables: list[str]) -> "rootcv.Dataset":
    path = bench.file(HIGGS_FILE)
    return rootcv.load(f"{path}:sig_tree", f"{path}:bkg_tree", variables)
