"""The notebooks run on the real Higgs file if it is in data/, and otherwise on the toy file."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

CHECKOUT = Path(__file__).parents[1]
# The figures that each must show, and a last cell that checks what it computed.
EXPECTED = {
    "1_cross_validation": (
        3,
        'assert cv.folds.k == 100 and 0.7 < cv.metrics["roc_integral"].mean < 0.78',
    ),
    "2_tuning_and_comparing": (
        5,
        "assert all(0.68 < one.mean < 0.78 for one in comparison.metrics.values())",
    ),
    "3_weighted_analysis": (
        3,
        "passed = (score >= scan.best_cut).sum() * signal.scale\n"
        "assert abs(passed - scan.signal_yield[scan.best]) < 1.5 * signal.scale\n"
        "assert len(score) == generated and (score == -999).any()",
    ),
    "4_from_ntuples_to_a_fit": (
        1,
        "assert 2 < significance < binning.significance < 4\n"
        "b = nominal['top'].values() + nominal['wjets'].values()\n"
        "assert np.allclose(b, binning.background_yield)\n"
        "assert len(upper.containers[0][0].get_xdata()) == first > 0\n"
        "assert up['top'].sum().value > nominal['top'].sum().value > down['top'].sum().value",
    ),
}


@pytest.mark.parametrize("path", sorted(CHECKOUT.glob("notebooks/*.ipynb")), ids=lambda p: p.stem)
def test_a_notebook_is_stored_without_outputs_and_runs(path, tmp_path, monkeypatch):
    notebook = nbformat.read(path, as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    figures, check = EXPECTED[path.stem]
    notebook.cells.append(nbformat.v4.new_code_cell(check))

    (tmp_path / "data").symlink_to(CHECKOUT / "data")
    (tmp_path / "notebooks").mkdir()
    monkeypatch.delenv("MPLBACKEND", raising=False)
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path))  # hides the user's own python3 kernel
    NotebookClient(notebook, timeout=600).execute(cwd=tmp_path / "notebooks")

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    shown = [kind for output in outputs for kind in output.get("data", ())]
    assert shown.count("image/png") == figures and "text/html" in shown
    assert not [output.text for output in outputs if "Warning" in output.get("text", "")]
