import numpy as np
import pandas as pd
import pytest
import uproot
from sklearn.metrics import roc_curve
from studies import gaussians

import rootcv
from rootcv.metrics.correlation import correlation_matrix
from rootcv.resultfile import gui_histograms

NAMES = ["pt[0]/m", "jet1_b-tag", "constant", "absent"]
MACROS = """
import os
ROOT.gSystem.Load("libTMVAGui")
os.makedirs("dataset/plots")
for kind in (0, 3):
    ROOT.TMVA.mvas("dataset", "result.root", kind)
for kind in (1, 2, 3):
    ROOT.TMVA.efficiencies("dataset", "result.root", kind)
ROOT.TMVA.correlations("dataset", "result.root")
ROOT.TMVA.variables("dataset", "result.root")
file = ROOT.TFile.Open("result.root")
matrix = file.Get("dataset/CorrelationMatrixS")
print("read", matrix.ClassName(), matrix.GetYaxis().GetBinLabel(2), matrix.GetBinContent(2, 2))
"""


@pytest.fixture(scope="module")
def cv():
    toy = gaussians(3000)
    X = np.column_stack([toy.X[:, 0], toy.X[:, :2].sum(axis=1), np.full((3000, 2), [7, np.nan])])
    X[::10, 0] = np.nan
    data = rootcv.Dataset.from_arrays(X, toy.y, weight=toy.weight, variables=NAMES)
    return rootcv.cross_validate(rootcv.BDT(30, max_depth=3), data, folds=3, name="my BDT")


def written(cv, path):
    with uproot.recreate(path) as file:
        gui_histograms.write_gui_histograms(file, cv)
    with uproot.open(path) as file:
        return {key.rpartition("/")[2]: one for key, one in file.items(cycle=False)}


def test_the_histograms_hold_the_scores_and_variables(cv, tmp_path):
    found, data = written(cv, tmp_path / "gui.root"), cv.data
    for key, scores, label in [("S", cv.scores, 1), ("Train_B", cv.train_scores, 0)]:
        values, edges = found[f"MVA_my_BDT_{key}"].to_numpy()
        weight = data.weight * (data.y == label)
        expected = np.histogram(scores, edges, weights=weight)[0] / weight.sum() / np.diff(edges)
        np.testing.assert_allclose(values, expected, atol=1e-9)

    background, signal, _ = roc_curve(data.y, cv.scores, sample_weight=data.weight)
    passing = np.interp(np.linspace(0.005, 0.995, 100), signal, background)
    # Events between two neighbouring cuts are merged, and one event is about 1e-3 of its class.
    np.testing.assert_allclose(found["MVA_my_BDT_rejBvsS"].values(), 1 - passing, atol=2e-3)

    first = found["pt_0__D_m__Signal_Id"]
    x, weight = data.X[data.y == 1], data.weight[data.y == 1]
    assert first.title == NAMES[0]
    assert first.values(flow=True)[0] == pytest.approx(weight[np.isnan(x[:, 0])].sum())
    expected = np.histogram(x[:, 0], first.axis().edges(), weights=weight)[0]
    np.testing.assert_allclose(first.values(), expected, atol=1e-9)

    both = ~np.isnan(x[:, 0])
    covariance = np.cov(x[both, :2].T, aweights=weight[both])
    percent = round(100 * covariance[0, 1] / np.sqrt(covariance.diagonal().prod()))
    expected = np.pad([[100, percent], [percent, 100]], (0, 2))
    np.testing.assert_array_equal(found["CorrelationMatrixS"].values(), expected)


def test_a_large_class_is_drawn_from_a_part_that_keeps_its_yield(cv, tmp_path, monkeypatch):
    monkeypatch.setattr(gui_histograms, "_VALUES_DRAWN", 2000)
    monkeypatch.setattr(gui_histograms, "_LEAST_EVENTS_DRAWN", 1)
    one = written(cv, tmp_path / "gui.root")["constant__Background_Id"]
    assert one.member("fEntries") == 500
    assert one.values().sum() == pytest.approx(cv.data.weight[cv.data.y == 0].sum(), rel=0.06)


def test_correlations_with_gaps_are_those_of_pandas():
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(500, 4)) @ rng.normal(size=(4, 4)) + 1e5).astype(np.float32)
    X[rng.random(X.shape) < 0.2] = np.nan
    copies = rng.integers(1, 4, len(X))
    expected = pd.DataFrame(X.repeat(copies, axis=0)).corr()
    np.testing.assert_allclose(correlation_matrix(X, copies.astype(float)), expected, atol=1e-9)


@pytest.mark.root
def test_the_gui_macros_draw_the_result_file(cv, run_root, tmp_path):
    cv.write(tmp_path / "result.root")
    assert "read TH2F jet1_b-tag 100.0" in run_root(MACROS)
    assert {path.stem for path in (tmp_path / "dataset/plots").iterdir()} >= {
        "mva_my_BDT",
        "overtrain_my_BDT",
        "effBvsS",
        "rejBvsS",
        "invBeffvsSeff",
        "CorrelationMatrixS",
        "CorrelationMatrixB",
        "variables_id_c1",
    }
