from dataclasses import replace

import matplotlib as mpl
import matplotlib.pyplot as plt
import mplhep
import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.patches import StepPatch
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_curve
from sklearn.svm import LinearSVC
from studies import gaussians

import rootcv
from rootcv import Dataset, Range, RootCVError, compare, learning_curve, plots

# Parsed as mathematics, the last two would raise.
NAMES = ["a<b", "Sum$(x_)*Max$(y)", "$\\nonsense$"]
SMALL = rootcv.BDT(n_trees=10, max_depth=2, learning_rate=0.3)


def axes():
    return Figure().add_subplot()


def texts(ax):
    ax.figure.draw_without_rendering()
    return [text.get_text().replace(r"\$", "$") for text in ax.findobj(mpl.text.Text)]


def labelled(ax, start):
    (artist,) = ax.findobj(lambda one: str(one.get_label()).startswith(start) and one.axes is ax)[
        :1
    ]
    return artist


def histograms(ax):
    return [one.get_data() for one in ax.findobj(StepPatch) if one.get_fill()]


@pytest.fixture(scope="module")
def cv():
    data = gaussians(1500, negative=0.1)
    data = replace(data, variables=NAMES, spectators={"$m^$": 3 + data.X[:, 0]})
    return rootcv.cross_validate(SMALL, data, 3, name="$_$")


@pytest.fixture(scope="module")
def tuned():
    space = {"C": Range(1e-4, 1, log=True), "fit_intercept": [True, False]}
    return rootcv.tune(LinearSVC(), gaussians(), space, 2, trials=5, inner_folds=2)


@pytest.fixture(scope="module")
def three(cv):
    label = cv.data.y * (1 + (cv.data.X[:, 2] > 0))
    data = Dataset.from_arrays(cv.data.X, label, weight=cv.data.weight, classes=NAMES)
    return rootcv.cross_validate(SMALL, data, 2)


@pytest.fixture(scope="module")
def regression():
    """The noise grows with x1, as 0.1 × (1 + x1)."""
    rng = np.random.default_rng(3)
    X = rng.random((20_000, 2))
    target = 5 + X[:, 0] + rng.normal(0, 0.1 * (1 + X[:, 1]))
    return rootcv.cross_validate(LinearRegression(), Dataset.from_arrays(X, target=target), 2)


@pytest.fixture(scope="module")
def subjects(cv, tuned, three, regression):
    rival = rootcv.cross_validate(rootcv.BDT(n_trees=1, max_depth=1), cv.data, 3)
    others = {
        "variable": (cv, NAMES[2]),
        "sculpting": (cv, "$m^$"),
        "sculpting_efficiency": (cv.sculpting("$m^$"),),
        "comparison": ({NAMES[2]: cv, "stump": rival},),
        "learning_curve": (learning_curve(SMALL, cv.data, 2, fractions=[0.5, 1]),),
        "tuning_history": (tuned,),
        "tuning_parameter": (tuned, "fit_intercept"),
        "tuning_parameters": (tuned,),
        "confusion": (three,),
        "class_score": (three, NAMES[2]),
        "class_scores": (three,),
        "residuals": (regression,),
        "resolution": (regression,),
    }
    return {name: others.get(name, (cv,)) for name in plots.__all__}


@pytest.mark.parametrize("name", sorted({*plots.__all__} - {"stack", "make_room"}))
def test_a_plot_draws_on_its_axes_and_leaves_the_style_alone(name, subjects):
    count = {"variables": 3, "class_scores": 3, "tuning_parameters": 2}.get(name)
    with mpl.style.context(mplhep.style.CMS):
        before, figures = mpl.rcParams.copy(), plt.get_fignums()
        figure = Figure((10 * (count or 1), 10), layout="constrained")
        given = figure.subplots(1, count or 1)
        drawn = getattr(plots, name)(*subjects[name], ax=given)
        figure.draw_without_rendering()
        assert dict.__eq__(mpl.rcParams, before) and plt.get_fignums() == figures
    assert list(np.ravel(drawn)) == list(np.ravel(given))
    for ax in np.ravel(drawn) if name != "correlations" else ():
        assert ax.get_xlabel() and (ax.get_ylabel() or name in ("importance", "comparison"))
        if name not in ("confusion", "residuals"):
            legend = ax.get_legend().get_window_extent()
            assert ax.bbox.contains(*legend.p0) and ax.bbox.contains(*legend.p1)


def test_without_axes_a_plot_makes_its_own_figure(cv):
    one, several = plots.roc_integrals(cv), plots.variables(cv.data)
    assert one.figure is not several[0].figure and len(several[0].figure.axes) == 3
    plt.close("all")


@pytest.mark.parametrize("plot", [plots.correlations, plots.importance])
def test_names_show_as_typed(plot, cv):
    assert set(NAMES) <= set(texts(plot(cv, ax=axes())))


def test_the_mean_of_100_tiny_folds_follows_the_curve_of_all_events():
    data = gaussians(4000, shift=1.0, weighted=False, ids=False)
    result = rootcv.cross_validate(LogisticRegression(), data, 100, n_jobs=1)
    ax = plots.roc_curves(result, ax=axes())
    signal, rejection = labelled(ax, "Mean of 100 folds").get_data()
    # A fold has 20 events of a class, and so steps of 0.05. The same events together have none.
    background, efficiency, _ = roc_curve(data.y, result.scores)
    distances = np.hypot(signal[:, None] - efficiency, 1 - rejection[:, None] - background)
    assert distances.min(axis=1).max() < 0.015
    assert np.trapezoid(rejection, signal) == pytest.approx(
        result.metrics["roc_integral"].mean, abs=3e-4
    )
    folds = ax.collections[0].get_segments()
    areas = [np.trapezoid(path[:, 1], path[:, 0]) for path in folds]
    assert areas == pytest.approx(result.metrics["roc_integral"].per_fold, abs=1e-3)
    band = labelled(ax, "Spread of the folds").get_path()
    inside = [band.contains_point(path[len(path) // 2]) for path in folds]
    assert 0.5 < np.mean(inside) < 0.85


def test_roc_curves_use_signed_weights(cv):
    signal, rejection = labelled(plots.roc_curves(cv, ax=axes()), "Mean of 3").get_data()
    mean = cv.metrics["roc_integral"].mean
    assert np.trapezoid(rejection, signal) == pytest.approx(mean, abs=2e-3)
    inverse = labelled(plots.roc_curves(cv, log=True, ax=axes()), "Mean of 3").get_ydata()
    assert inverse[150:] == pytest.approx(1 / (1 - rejection[150:]))


def test_every_fold_is_in_the_histogram_of_integrals(cv):
    ax = plots.roc_integrals(cv, ax=axes())
    assert histograms(ax)[0].values.sum() == 3
    assert labelled(ax, "Mean").get_xdata()[0] == cv.metrics["roc_integral"].mean


@pytest.mark.parametrize("shape", ["peak", "steep", "whole", "constant"])
def test_a_variable_is_binned_as_numpy_does(shape):
    rng = np.random.default_rng(1)
    x = rng.standard_t(3, 70_000)
    x = {"peak": x, "steep": 10 ** x.clip(-9, 9), "whole": x.round(), "constant": 0 * x + 0.1}[
        shape
    ]
    x[:300], x[300] = np.nan, np.inf
    y, weight = rng.integers(2, size=len(x)), rng.normal(1, 1, len(x))
    data = Dataset.from_arrays(x[:, None], y, weight=weight)
    ax = plots.variable(data, "x0", ax=axes())
    assert (ax.get_xscale() == "log") == (shape == "steep")
    for label, (shares, edges, _), bars in zip([1, 0], histograms(ax), ax.collections, strict=True):
        rows = (y == label) & ~np.isnan(x)
        inside, total = (
            data.X[rows, 0].astype(float).clip(*edges[[0, -1]]),
            weight[y == label].sum(),
        )
        sums, squares = (np.histogram(inside, edges, weights=weight[rows] ** n)[0] for n in (1, 2))
        assert shares == pytest.approx(sums / total, abs=1e-9)
        lengths = [np.ptp(bar[:, 1]) for bar in bars.get_segments()]
        assert lengths == pytest.approx(2 * np.sqrt(squares) / total, abs=1e-7)
        assert shape != "whole" or (edges % 1 == 0.5).all()
    assert "Outer bins include overflow" in texts(ax)
    assert sum("% missing" in text for text in texts(ax)) == 2


def test_correlations_are_weighted_and_pairwise():
    rng = np.random.default_rng(2)
    X = rng.normal(size=(3000, 4)) @ rng.normal(size=(4, 4)) + [1e4, 0, 0, 0]
    X[rng.random(3000) < 0.3, 1], X[:, 3] = np.nan, 0.1
    data = Dataset.from_arrays(X, np.arange(3000) % 2, weight=rng.lognormal(size=3000))
    drawn = plots.correlations(data, "background", ax=axes()).images[0].get_array()
    for pair in [(0, 1), (0, 2), (2, 1)]:
        both = data.X[:, pair].astype(float)
        rows = (data.y == 0) & np.isfinite(both).all(axis=1)
        covariance = np.cov(both[rows].T, aweights=data.weight[rows])
        assert drawn[pair] == pytest.approx(
            100 * covariance[0, 1] / covariance.diagonal().prod() ** 0.5
        )
    assert drawn.mask[3].all() and not drawn.mask[:3, :3].any()


def test_overtraining_draws_test_as_histograms_and_training_as_points(cv):
    found = cv.overtraining(bins=12)
    ax = plots.overtraining(found, ax=axes())
    classes = found.signal, found.background
    for scores, test, train in zip(classes, histograms(ax), ax.containers, strict=True):
        assert test.values == pytest.approx(scores.test.values)
        assert train[0].get_ydata() == pytest.approx(scores.train.values)


def test_the_cut_scan_quotes_the_cross_fitted_significance(cv):
    scan = cv.cut_scan()
    (point,) = plots.cut_scan(scan, ax=axes()).containers
    assert point[0].get_xydata().tolist() == [[scan.best_cut, scan.significance]]


def test_a_cut_ranking_says_so(cv):
    found = cv.importance()
    ax = plots.importance(found, top=2, ax=axes())
    assert [bar.get_width() for bar in ax.patches] == pytest.approx(found.mean[:2])
    assert any("first 2 of 3" in text for text in texts(ax))


def test_comparison_draws_the_paired_interval(subjects):
    found = compare(*subjects["comparison"])
    bar = plots.comparison(found, ax=axes()).containers[1][2][0].get_segments()[0]
    assert bar[:, 0] == pytest.approx(found.differences["stump", NAMES[2]].interval)
    assert bar[:, 0].mean() < 0


def test_tuning_plots_end_at_each_folds_choice(tuned):
    ax = plots.tuning_history(tuned, ax=axes())
    tops = [max(trial.value for trial in tuned.trials if trial.fold == i) for i in (0, 1)]
    assert [labelled(ax, f"Fold {i}").get_ydata()[-1] for i in (0, 1)] == pytest.approx(tops)
    assert ax.containers[0][0].get_ydata() == pytest.approx(tuned.inner)
    trials, chosen = plots.tuning_parameter(tuned, "C", ax=axes()).containers
    assert list(trials[0].get_xdata()) == [trial.params["C"] for trial in tuned.trials]
    assert list(chosen[0].get_xdata()) == [params["C"] for params in tuned.fold_params]


def test_the_score_is_stacked_by_sample_and_small_samples_are_joined(cv):
    data = cv.data
    sample = np.where(data.y, 0, 1 + np.arange(len(data)) % 11).astype(np.int16)
    samples = tuple(replace(data.samples[min(i, 1)], name=f"s{i}") for i in range(12))
    result = replace(cv, data=replace(data, sample=sample, samples=samples))
    ax = plots.score_by_sample(result, bins=5, signal_scale=3, ax=axes())
    signal = labelled(ax, "s0 × 3").get_data()
    background, passed = (
        np.histogram(cv.scores, signal.edges, weights=data.weight * (data.y == y))[0]
        for y in (0, 1)
    )
    *layers, _ = histograms(ax)
    assert len(layers) == 8 and "4 other samples" in texts(ax)
    assert layers[-1].values == pytest.approx(background)
    assert signal.values == pytest.approx(3 * passed)


def test_each_class_is_drawn_in_the_score_that_was_asked_for(three):
    ax = plots.class_score(three, NAMES[1], bins=8, ax=axes())
    for label, step in enumerate(ax.findobj(StepPatch)):
        weight = three.data.weight * (three.data.y == label)
        sums = np.histogram(three.scores[:, 1], 8, (0, 1), weights=weight)[0]
        assert step.get_data().values == pytest.approx(sums / sums.sum())
    assert label == 2
    drawn = plots.confusion(three, ax=axes()).images[0].get_array()
    assert drawn.data == pytest.approx(100 * three.confusion().matrix)
    assert len(plots.roc_curves(three, ax=axes()).lines) == 3


@pytest.mark.parametrize(("relative", "unit"), [(False, 1), (True, 5.5)])
def test_the_resolution_follows_the_noise(regression, relative, unit):
    ax = plots.resolution(regression, "x1", relative=relative, bins=4, ax=axes())
    (x, width), (_, bias) = (one[0].get_data() for one in ax.containers)
    assert unit * width == pytest.approx(0.1 * (1 + x), rel=0.05)
    assert np.abs(unit * bias).max() < 0.015
    mesh = plots.residuals(regression, relative=relative, ax=axes()).collections[0]
    assert mesh.get_array().sum() == len(regression.data)


def test_labels_are_typeset_and_names_are_not(cv):
    labels = {NAMES[0]: "$m$ [GeV]"}
    first, second, _ = plots.variables(cv, labels=labels, ax=Figure().subplots(3))
    assert (first.get_xlabel(), second.get_xlabel()) == ("$m$ [GeV]", r"Sum\$(x_)*Max\$(y)")
    for plot in (plots.correlations, plots.importance):
        ticks = plot(cv, labels=labels, ax=axes()).get_yticklabels()
        assert "$m$ [GeV]" in [tick.get_text() for tick in ticks]


def test_bad_input_is_named_before_a_figure_is_made(cv, tuned, three, regression):
    for call, message in [
        (lambda: plots.roc_curves(cv.data), "result of cross_validate or tune, not a Dataset"),
        (lambda: plots.tuning_history(cv), "result of tune, not a CVResult"),
        (lambda: plots.overtraining(cv.cut_scan()), "Overtraining, not a CutScan"),
        (lambda: plots.variables(cv, ["a<b", "a<c"]), "Did you mean 'a<b'"),
        (lambda: plots.variables(cv, ax=axes()), "3 panels to draw, but ax holds 1"),
        (lambda: plots.variable(cv, "a<b", bins=0), "bins must be"),
        (lambda: plots.correlations(cv, "sig"), "Did you mean 'signal'"),
        (lambda: plots.tuning_parameter(tuned, "c"), "Did you mean 'C'"),
        (lambda: plots.variables(cv, labels={"a<c": "m"}), "Did you mean 'a<b'"),
        (lambda: plots.score_by_sample(three), "versus"),
        (lambda: plots.overtraining(three), "versus"),
        (lambda: plots.roc_curves(regression), "plots.residuals"),
        (lambda: plots.residuals(cv), "is for a regression"),
        (lambda: plots.sculpting(cv), "Name the spectator"),
        (lambda: plots.roc_integrals(cv, ax=Figure()), "ax must be one matplotlib Axes"),
    ]:
        with pytest.raises(RootCVError, match=message):
            call()
    assert not plt.get_fignums()
