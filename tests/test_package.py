import inspect
import re
import subprocess
import sys
from collections import defaultdict

import pytest
from public import NAMESPACES, names_in, reachable

import rootcv

# Users' programs depend on each of these. Removing one needs an upgrade step in CHANGELOG.md.
PUBLIC = {
    "rootcv": """
        BDT BDTRegressor CVResult Dataset Ensemble EnsembleRegressor Folds MLP MLPRegressor Model
        Range RootCVError RootCVWarning SVM Sample TuneResult compare cross_validate learning_curve
        load metrics plots read reweight select_variables tmva toy tune
    """,
    "rootcv.metrics": """
        Metric Ranking RocCurve background_efficiency background_rejection eff01 eff10 eff30
        effective_events error_rate measure roc_curve roc_influence roc_integral separation
        signal_efficiency significance standard_error summarise working_point
    """,
    "rootcv.plots": """
        class_score class_scores comparison confusion correlations cut_efficiencies cut_scan
        importance learning_curve make_room overtraining residuals resolution roc_curves
        roc_integrals score_by_sample sculpting sculpting_efficiency stack tuning_history
        tuning_parameter tuning_parameters variable variables
    """,
    "rootcv.tmva": "Fisher TMVAForest method read_weights",
    "rootcv.toy": "toy_dataset write_toy",
}
BY_LAYER = defaultdict(dict)
for _thing, _is_property in reachable().items():
    BY_LAYER[_thing.__module__.split(".")[1]][_thing] = _is_property


@pytest.mark.parametrize("namespace", NAMESPACES)
def test_the_public_names_are_these(namespace):
    assert names_in(namespace) == sorted(PUBLIC[namespace].split())


def test_every_public_name_loads():
    assert [name for name in rootcv.__all__ if not hasattr(rootcv, name)] == []


def test_importing_loads_no_heavy_library():
    script = "import sys, rootcv, rootcv.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert "rootcv.cli" in loaded.split()
    assert not {"numba", "sklearn", "uproot", "matplotlib", "scipy"} & set(loaded.split())


def gaps_in_docstring(thing, is_property=False):
    """What a NumPy-style docstring lacks. A property needs only a sentence."""
    text = (
        inspect.getdoc(thing)
        if inspect.isfunction(thing)
        else inspect.cleandoc(thing.__doc__ or "")
    )
    if not text or is_property:
        return [] if text else ["a docstring"]
    _, *parts = re.split(r"^(\w[\w ]*)\n---+$", text, flags=re.MULTILINE)
    sections = defaultdict(str, zip(parts[::2], parts[1::2], strict=True))
    entries = re.findall(r"^\S[^:\n]*", sections["Parameters"] + sections["Attributes"], re.M)
    listed = set(re.findall(r"\w+", " ".join(entries)))
    if inspect.isclass(thing) and issubclass(thing, Exception):
        signature = inspect.Signature()
    else:
        signature = inspect.signature(thing)
    gaps = [
        f"the parameter {name}"
        for name in signature.parameters
        if name not in {"self", "cls", *listed} and not name.startswith("_")
    ]
    if inspect.isfunction(thing) and str(signature.return_annotation) != "None":
        gaps += ["Returns"] * (not sections["Returns"] and not sections["Yields"])
    return gaps + ["an example"] * (">>>" not in sections["Examples"])


@pytest.mark.parametrize("layer", sorted(BY_LAYER))
def test_docstrings_are_enough_in_a_notebook(layer):
    lines = [
        f"{thing.__module__}.{thing.__qualname__} lacks {', '.join(gaps)}"
        for thing, is_property in BY_LAYER[layer].items()
        if (gaps := gaps_in_docstring(thing, is_property))
    ]
    if lines:
        pytest.fail("\n".join(sorted(lines)), pytrace=False)


def test_a_gap_in_a_docstring_is_found():
    def scale(x, by, unit) -> float:
        """Multiply, in some unit.

        Parameters
        ----------
        x, by : float
            In that unit.
        """

    assert gaps_in_docstring(scale) == ["the parameter unit", "Returns", "an example"]
