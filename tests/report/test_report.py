import base64
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import matplotlib as mpl
import mplhep
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from studies import gaussians

import rootcv
from rootcv import RootCVError, RootCVWarning
from rootcv.report import page
from rootcv.toy import VARIABLES, write_toy

NAMES = ["a<b", "Sum$(x)*Max$(y)", "<script>alert(1)</script>"]
SMALL = rootcv.BDT(n_trees=10, max_depth=2, learning_rate=0.3)


class Page(HTMLParser):
    """What a browser would make of the markup."""

    def __init__(self, markup):
        super().__init__()
        self.tags, self.links, self.texts = set(), [], []
        self.feed(markup)
        self.text = "\n".join(self.texts)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links += [value for key, value in attrs if key in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data.strip())


def opened(path):
    return Page(path.read_text(encoding="utf-8"))


class Unstorable(ClassifierMixin, BaseEstimator):
    def fit(self, X, y, sample_weight=None):
        self.classes_, self.rule_ = [0, 1], lambda rows: rows[:, 0]
        return self

    def decision_function(self, X):
        return self.rule_(X)


@pytest.fixture(scope="module")
def cv():
    data = gaussians(1500, negative=0.1)
    spectators = {"<i>mass": data.X[:, 0], "run": 0 * data.y + 7}
    data = replace(data, variables=NAMES, spectators=spectators)
    return rootcv.cross_validate(SMALL, data, 3, name='"><i>BDT')


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    toy = write_toy(tmp_path_factory.mktemp("toy") / "toy.root", 300)
    data = rootcv.load(f"{toy}:sig_tree", f"{toy}:bkg_tree", VARIABLES[:2], weight="m_jj")
    return rootcv.tune(SMALL, data, {"max_depth": [1, 2]}, 2, inner_folds=2)


@pytest.fixture
def no_pictures(monkeypatch):
    """Drawing takes most of a report's time."""
    monkeypatch.setattr(page.Section, "draw", lambda *args, **options: None)


def test_views_hold_the_text_views_tables_and_sentences(cv, tuned):
    check = cv.overtraining()
    for subject, (header, rows), sentences in [
        (cv, cv.metric_table(), cv.remarks()),
        (tuned, tuned.fold_table(), tuned.findings()),
        (check, check.table(), [check.title, check.verdict]),
        (cv.data, (NAMES, [["signal", "background"]]), []),
    ]:
        view = Page(subject._repr_html_())
        cells = [cell.strip() for row in [header, *rows] for cell in row]
        assert {*cells, *sentences} <= set(view.texts)
        assert not view.tags & {"script", "i", "b"}


def test_views_need_no_matplotlib_and_the_report_no_pyplot(tuned, tmp_path):
    tuned.write(tmp_path / "tuned.root")
    script = """if True:
        import sys, rootcv
        tuned = rootcv.read("tuned.root")
        tuned._repr_html_(), tuned.cv.data._repr_html_(), tuned.overtraining()._repr_html_()
        assert "matplotlib" not in sys.modules
        tuned.report("read.html")
        assert "matplotlib.pyplot" not in sys.modules
    """
    subprocess.run([sys.executable, "-W", "error", "-c", script], cwd=tmp_path, check=True)
    with mpl.style.context(mplhep.style.CMS):
        before = mpl.rcParams.copy()
        fresh = tuned.report(tmp_path / "fresh.html")
        assert dict.__eq__(mpl.rcParams, before)
    assert fresh.read_bytes() == (tmp_path / "read.html").read_bytes()
    report = opened(fresh)
    assert {*tuned.findings(), "range of max_depth", "m_jj", "sig_tree"} <= set(report.texts)
    assert "is missing" not in report.text


def test_the_report_is_self_contained_with_verdicts_first(cv, tmp_path):
    report = opened(cv.report(tmp_path / "report.html"))
    assert not report.tags & {"script", "link", "i", "b"} and set(NAMES) <= set(report.texts)
    images = [link for link in report.links if not link.startswith("#")]
    assert len(images) == 13
    for image in images:
        kind, content = image.split(",")
        assert kind == "data:image/svg+xml;base64"
        assert ElementTree.fromstring(base64.b64decode(content)).tag.endswith("svg")
    top = report.texts[: report.texts.index("test mean")]
    found = [cv.overtraining(), cv.sculpting("<i>mass"), cv.importance()]
    assert {one.verdict for one in found} <= set(top)
    assert all(report.texts.count(one.verdict) == 1 for one in found)
    scans = [cv.cut_scan(background_uncertainty=share) for share in (0, 0.1)]
    assert report.texts.count(scans[0].assumption) == top.count(scans[0].assumption) == 1
    assert "known exactly" not in report.text
    cells = [text for text in report.texts[report.texts.index("best cut") + 1 :] if text]
    assert cells[:2] == [str(scan.best_cut) for scan in scans]
    flags = [one.flagged for one in found] + [any(scan.flagged for scan in scans)]
    assert top.count("Flagged") == sum(flags) > 0
    assert "Sculpting of run" in top and "This section is missing." in "".join(top)


@pytest.mark.parametrize("task", ["samples", "classes", "regression"])
def test_every_task_has_a_whole_report_with_categories(task, tmp_path, monkeypatch):
    monkeypatch.setattr(page.Figure, "savefig", lambda *args, **options: None)
    toy = write_toy(tmp_path / "toy.root", 400)
    signal = f"{toy}:sig_tree"
    light, heavy = (rootcv.Sample(toy, "bkg_tree", name=c, cut=c) for c in ("m_jj<1", "m_jj>=1"))
    samples, estimator = {
        "samples": ({"signal": signal, "background": [light, heavy]}, SMALL),
        "classes": ({"classes": {"H": signal, "<i>": light, "b": heavy}}, SMALL),
        "regression": ({"samples": signal, "target": "m_jj"}, rootcv.BDTRegressor(10)),
    }[task]
    categories = {"low": "m_wbb < 1", "<b>": "m_wbb >= 1"}
    data = rootcv.load(**samples, variables=["m_bb"], categories=categories)
    result = rootcv.tune(estimator, data, {"max_depth": [1, 2], "n_trees": [10]}, 2, inner_folds=2)
    cv = replace(result.cv, study_text="cut = '<script>'")
    report = opened(replace(result, cv=cv).report(tmp_path / "report.html"))
    assert "is missing" not in report.text and not report.tags & {"script", "i", "b"}
    assert {"Categories", "<b>", "m_wbb < 1", cv.study_text} <= set(report.texts)
    monkeypatch.setattr(page.Section, "draw", lambda *args, **options: None)
    assert "parameters" in opened(cv.report(tmp_path / "untuned.html")).texts
    own = {
        "samples": lambda: cv.by_sample().verdict,
        "classes": lambda: cv.confusion().verdict,
        "regression": lambda: "The residuals of held-out events.",
    }
    assert own[task]() in report.texts


def test_a_result_that_looks_wrong_says_so_first(tmp_path, no_pictures):
    result = rootcv.cross_validate(SMALL, gaussians(shift=50), 2)
    texts = opened(result.report(tmp_path / "report.html")).texts
    assert texts.index(result.warnings[0]) < texts.index("Performance")
    assert texts.count(result.warnings[0]) == 1


def test_a_failure_is_named_and_loses_nothing_else(cv, tmp_path, monkeypatch):
    def fail(*args, **options):
        raise ZeroDivisionError("<i>oops")

    monkeypatch.setattr("rootcv.plots.inputs.variable", fail)
    monkeypatch.setattr(rootcv.CVResult, "sculpting", fail)
    with pytest.warns(RootCVWarning, match="is incomplete"):
        report = opened(cv.report(tmp_path / "report.html"))
    assert "The plot variables failed with ZeroDivisionError: <i>oops" in report.texts
    assert "This section failed with ZeroDivisionError: <i>oops" in report.texts
    assert sum(link.startswith("data:") for link in report.links) == 10


@pytest.mark.filterwarnings("ignore::rootcv.RootCVWarning")
def test_a_model_that_was_not_stored_costs_only_the_ranking(tmp_path, no_pictures):
    result = rootcv.cross_validate(Unstorable(), gaussians(), 2)
    read = rootcv.read(result.write(tmp_path / "result.root"))
    with pytest.raises(RootCVError) as reason:
        read.importance()
    report = opened(read.report(tmp_path / "report.html"))
    assert f"This section is missing. {reason.value}" in report.texts
    assert {read.overtraining().verdict, "Settings"} <= set(report.texts)


def test_only_an_earlier_report_is_replaced(cv, tuned, tmp_path, no_pictures):
    path = tmp_path / "report.html"
    path.write_text("<!DOCTYPE html>\nmine")
    with pytest.raises(RootCVError, match="is not a rootcv report"):
        cv.report(path)
    assert path.read_text().endswith("mine")
    cv.report(path, overwrite=True)
    assert "Tuning of BDT" in opened(tuned.report(path)).texts
    assert list(tmp_path.iterdir()) == [path]
    with pytest.raises(RootCVError, match="it is an input"):
        tuned.report(tuned.cv.data.sources[0].path, overwrite=True)
    stored = cv.write(tmp_path / "cv.root")
    with pytest.raises(RootCVError, match="it is an input"):
        rootcv.read(stored).report(stored, overwrite=True)
