import hist
import matplotlib as mpl
import mplhep
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import StepPatch

from rootcv import RootCVError, plots


def filled(counts, weight=1.0, bins=4):
    made = hist.Hist.new.Reg(bins, 0, 200, label="$m$ [GeV]").Weight()
    return made.fill(np.repeat(made.axes[0].centers, counts), weight=weight)


SIMULATION = {
    "top": filled([40, 30, 20, 10], 0.5),
    "W": filled([8, 4, 2, 0]),
    "H": filled([0, 1, 2, 8], 0.25),
}


def draw(histograms=SIMULATION, **options):
    figure = Figure((5, 4), dpi=50)
    return plots.stack(histograms, signal="H", ax=figure.subplots(2), **options)


def steps(ax):
    return {one.get_label(): one.get_data() for one in ax.findobj(StepPatch)}


def test_the_stack_the_band_and_the_ratio_hold_the_histograms():
    upper, lower = draw(SIMULATION | {"data": filled([30, 19, 0, 4])}, data="data", signal_scale=10)
    drawn, total = steps(upper), np.array([28, 19, 12, 5])
    assert list(drawn) == ["W", "top", "Stat. uncertainty", "H × 10"]
    assert list(drawn["top"].baseline) == [8, 4, 2, 0] and list(drawn["top"].values) == list(total)
    assert drawn["Stat. uncertainty"].values == pytest.approx(total + np.sqrt([18, 11.5, 7, 2.5]))
    assert list(drawn["H × 10"].values) == [0, 2.5, 5, 20]
    assert lower.containers[0][0].get_ydata() == pytest.approx([30, 19, 0, 4] / total)
    bars = [bar[:, 1] for bar in upper.containers[0][2][0].get_segments()]
    assert bars[2] == pytest.approx([0, 1.841], abs=1e-3)  # from tables of Poisson intervals
    assert bars[3] == pytest.approx([2.086, 7.163], abs=1e-3)
    assert (upper.get_ylabel(), lower.get_xlabel()) == ("Events / 50 GeV", "$m$ [GeV]")


@pytest.mark.parametrize("options", [{}, {"log": True, "equal_widths": True}])
def test_no_pixel_depends_on_blinded_data(options):
    def pixels(counts, overflow=()):
        data = filled(counts).fill(overflow)
        upper, lower = draw(SIMULATION | {"d": data}, data=data, blind=120, **options)
        assert [len(ax.containers[0][0].get_xdata()) for ax in (upper, lower)] == [2, 2]
        return FigureCanvasAgg(upper.figure).print_to_buffer()[0]

    assert pixels([30, 19, 0, 0]) == pixels([30, 19, 5000, 900], [250] * 99)
    assert pixels([30, 19, 0, 0]) != pixels([30, 25, 0, 0])


@pytest.mark.parametrize(("blind", "shown"), [(-5, 0), (100, 2), (100 - 1e-12, 2), (99, 1)])
def test_a_bin_that_reaches_above_the_limit_is_blind(blind, shown):
    upper, _ = draw(data=filled([1, 2, 3, 4]), blind=blind)
    assert len(upper.containers[0][0].get_xdata()) == shown


def test_data_beyond_the_ratio_panel_are_marked():
    _, lower = draw(data=filled([28, 19, 30, 40]))
    assert 2.5 < lower.get_ylim()[1] < 8 and list(lower.containers[1][0].get_xdata()) == [175]


def test_simulation_outside_the_bins_is_mentioned():
    upper, _ = draw(SIMULATION | {"Z": filled([1, 1, 1, 1]).fill([-999, 300, 300])})
    assert upper.get_legend().get_title().get_text() == "3 simulated events lie outside the bins"


def test_a_label_inside_the_frame_hides_nothing_after_make_room():
    with mpl.style.context(mplhep.style.ATLAS):
        upper, _ = plots.stack(
            SIMULATION, signal="H", ax=Figure().subplots(2, height_ratios=[3, 1])
        )
        plots.make_room(upper, 0.2).figure.draw_without_rendering()
    free = upper.transAxes.transform((0, 0.8))[1]
    legend = upper.get_legend().get_window_extent()
    assert upper.transData.transform((0, 28 + 18**0.5))[1] < legend.y0 < legend.y1 < free


@pytest.mark.parametrize(
    ("histograms", "options", "message"),
    [
        (SIMULATION, {"data": "Top"}, "Did you mean 'top'"),
        (SIMULATION, {"blind": 100}, "say with data="),
        (SIMULATION, {"data": filled([1, 1], bins=2)}, "'data' has other bins than 'top'"),
        (SIMULATION | {"Z": np.ones(4)}, {}, "'Z' is not a hist.Hist"),
        ({"H": SIMULATION["H"]}, {}, "no background"),
        ({"h": SIMULATION["H"]}, {}, "Did you mean 'h'"),
        (list(SIMULATION.values()), {}, "dict of histograms"),
    ],
)
def test_bad_input_is_named(histograms, options, message):
    with pytest.raises(RootCVError, match=message):
        draw(histograms, **options)
