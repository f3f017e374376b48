"""Classifiers from the arguments of TMVA's `BookMethod`."""

import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from ..bdt.estimator import BDT
from ..classifiers.fisher import Fisher
from ..classifiers.svm import SVM
from ..classifiers.transformed import Transformed, VarTransform
from ..core.errors import RootCVError, RootCVWarning, real_number, suggest, whole_number
from ..mlp.estimator import MLP
from . import defaults
from .options import Options, Value, spelt_like

_DROP = 'For the same, leave it out and give cross_validate or tune negative_weights="drop".'
_OTHER_BOOSTS = {
    "Bagging": "The nearest is scikit-learn's RandomForestClassifier(max_features=None).",
    "AdaBoostR2": "For regression there is rootcv.BDTRegressor, which boosts by gradients.",
}
_KERNELS = {"RBF": "rbf", "MultiGauss": "multigauss", "Polynomial": "poly", "Linear": "linear"}
_TRANSFORMS = {
    **dict.fromkeys(["none", "i", "ident", "identity"], ""),
    **dict.fromkeys(["n", "norm", "normalise", "normalize"], "normalise"),
    **dict.fromkeys(["d", "deco", "decorrelate"], "decorrelate"),
    **dict.fromkeys(["p", "pca"], "pca"),
    **dict.fromkeys(["g", "gauss"], "gauss"),
    **dict.fromkeys(["u", "uniform"], "uniform"),
}
_REFERENCES = {"": None, "allclasses": None, "signal": 1, "background": 0}
_DEEPEST = 64


def _bdt(options: Options, _: bool) -> BDT:
    options.require_defaults(["IgnoreNegWeightsInTraining"], _DROP)
    if (boost := str(options["BoostType"])) not in ("AdaBoost", "Grad"):
        raise options.refuse(
            "BoostType", f"It has AdaBoost and Grad. {_OTHER_BOOSTS.get(boost, '')}"
        )
    is_gradient = boost == "Grad"
    options.require_defaults(defaults.BDT_LACKED)
    if not is_gradient:
        options.require_defaults(defaults.ADABOOST_LACKED)
    if "NegWeightsInTraining" in str(options["NegWeightTreatment"]):
        raise options.refuse("NegWeightTreatment", _DROP)
    if not (is_gradient and options["NegWeightTreatment"] == "Pray"):
        options.require_defaults(["NegWeightTreatment"])

    rate = "Shrinkage" if is_gradient else "AdaBoostBeta"
    events = whole_number("nEventsMin", options["nEventsMin"], 0)  # overrides MinNodeSize
    percent = real_number("MinNodeSize (in %)", options["MinNodeSize"], above=0, at_most=50)
    n_cuts = options.number("nCuts")
    return BDT(
        n_trees=whole_number("NTrees", options["NTrees"], 1),
        max_depth=min(_depth(options), _DEEPEST),
        learning_rate=real_number(rate, options[rate], above=0),
        min_leaf_fraction=0.0 if events else percent / 100,
        min_leaf_events=events,
        subsample=_subsample(options),
        boost="grad" if is_gradient else "ada",
        n_cuts=None if n_cuts < 0 else whole_number("nCuts", n_cuts, 1, 10_000),
        cut_grid="even",
    )


def _depth(options: Options) -> int:
    """NNodesMax overrides MaxDepth, and TMVA reckons with three times the nodes per level."""
    if not options["NNodesMax"]:
        return whole_number("MaxDepth", options["MaxDepth"], 1)
    nodes = whole_number("NNodesMax", options["NNodesMax"], 2)
    return sum(3**depth < nodes for depth in range(_DEEPEST))


def _subsample(options: Options) -> float:
    if not (options["UseBaggedBoost"] or options["UseBaggedGrad"]):
        return 1.0
    options.require_defaults(
        ["UseNTrainEvents"],
        "For the same, give BaggedSampleFraction: that number over the number of training events.",
    )
    names = ("BaggedSampleFraction", "GradBaggingFraction")  # of one setting, so the last counts
    name = next((name for name in reversed(options.given) if name in names), names[0])
    return real_number(name, options[name], above=0, at_most=1)


def _svm(options: Options, normalised: bool) -> SVM:
    options.require_defaults(
        ["Tune"], "Leave it out, and give these ranges to rootcv.tune as space=."
    )
    if options["Kernel"] not in _KERNELS:
        raise options.refuse("Kernel", f"It has {', '.join(_KERNELS)}.")
    if options.number("MaxIter") < 1000:
        raise options.refuse(
            "MaxIter", "Without it the solver goes on to Tol, where TMVA may stop earlier."
        )
    kernel = _KERNELS[str(options["Kernel"])]
    gamma: Any = real_number("Gamma", options["Gamma"], above=0) if kernel == "rbf" else 1.0
    if kernel == "multigauss":
        try:
            gamma = [float(one) for one in str(options["GammaList"]).split(",")]
        except ValueError:
            raise RootCVError(
                "Kernel=MultiGauss needs one number per variable, as in GammaList=0.5,0.1,2."
            ) from None
    return SVM(
        kernel=kernel,
        C=options.number("C"),
        gamma=gamma,
        degree=whole_number("Order", options["Order"], 1),
        coef0=options.number("Theta"),
        tol=real_number("Tol", options["Tol"], above=0),
        scaling="range" if normalised else None,
    )


def _fisher(options: Options, _: bool) -> Fisher:
    options.require_defaults(["IgnoreNegWeightsInTraining"], _DROP)
    return Fisher("ld" if options.method == "LD" else str(options["Method"]).lower())


def _mlp(options: Options, _: bool) -> MLP:
    options.require_defaults(["IgnoreNegWeightsInTraining"], _DROP)
    options.require_defaults(defaults.MLP_LACKED)
    layers = str(options["HiddenLayers"]).upper().split(",")
    if not all(re.fullmatch(r"[1-9]\d*|N([+-]\d+)?", layer) for layer in layers):
        raise RootCVError(
            f"HiddenLayers must list sizes, as in N+5,N,10, not {options['HiddenLayers']!r}."
        )
    network = MLP(
        tuple(int(layer) if layer.isdigit() else layer for layer in layers),
        random_state=whole_number("RandomSeed", options["RandomSeed"], 0),
    )
    if replaced := [name for name in options.given if name in defaults.MLP_REPLACED]:
        warnings.warn(
            "rootcv's MLP has the layers that you booked, but its own neurons and training. "
            f"Without effect: {', '.join(replaced)}.",
            RootCVWarning,
            stacklevel=3,
        )
    return network


def _transforms(options: Options) -> list[VarTransform]:
    text = str(options["VarTransform"]).replace("(_V_)", "")
    if "(" in text:
        raise options.refuse("VarTransform", "It transforms all variables, not a list of them.")
    steps = []
    for step in filter(None, re.split("[,+]", text)):
        kind, _, reference = step.lower().partition("_")
        if kind not in _TRANSFORMS or reference not in _REFERENCES:
            raise RootCVError(
                f"Unknown VarTransform {step!r}. There are N, D, P, G and U, each fitted on all "
                "events or, as D_Signal or D_Background, on one class."
            )
        if _TRANSFORMS[kind]:
            steps.append(VarTransform(_TRANSFORMS[kind], _REFERENCES[reference]))
    return steps


class _Method(NamedTuple):
    build: Callable[[Options, bool], Any]  # told whether to scale the variables to [−1, 1]
    defaults: Mapping[str, Value]
    words: Mapping[str, Sequence[str]]


_METHODS = {
    "BDT": _Method(_bdt, defaults.BDT, defaults.BDT_WORDS),
    "MLP": _Method(_mlp, defaults.MLP, defaults.MLP_WORDS),
    "SVM": _Method(_svm, defaults.SVM, defaults.SVM_WORDS),
    "Fisher": _Method(_fisher, {"Method": "Fisher"}, {"Method": ["Fisher", "Mahalanobis"]}),
    "LD": _Method(_fisher, {}, {}),
}


def method(kind: str, options: str = "") -> Any:
    """The classifier that TMVA would book for these options, starting from TMVA's defaults.

    Parameters
    ----------
    kind
        "BDT", "MLP", "SVM", "Fisher" or "LD", or spelt as in C++: "TMVA::Types::kBDT".
    options
        The option string of `BookMethod`. An option that would change the result and that rootcv
        lacks is refused.

    Returns
    -------
    estimator
        An untrained scikit-learn classifier, for `cross_validate` or `tune`. With a `VarTransform`
        it is a pipeline, whose transformations are fitted on each fold's training events.

    Examples
    --------
    >>> import rootcv
    >>> bdt = rootcv.tmva.method("BDT", "!H:!V:NTrees=200:MinNodeSize=2.5%")
    >>> bdt.n_trees, bdt.min_leaf_fraction
    (200, 0.025)
    """
    if not isinstance(kind, str):
        raise RootCVError(f'Give the method by name, such as "BDT", not as {kind!r}.')
    if not isinstance(options, str):
        raise RootCVError(f'Give the options as one string, "NTrees=800:...", not {options!r}.')
    typed = re.sub(r"^(.*Types(::|\.))?k?", "", kind.strip())
    if not (name := spelt_like(typed, _METHODS)):
        raise RootCVError(
            f"rootcv has no TMVA method {kind!r}. {suggest(typed, _METHODS)} "
            "Any scikit-learn classifier can be used in its place."
        )
    build, own, words = _METHODS[name]
    booked = Options(name, options, {**own, **defaults.COMMON}, {**words, **defaults.COMMON_WORDS})
    steps = _transforms(booked)
    # A last normalisation needs no step: an SVM has its own, and the others ignore the scale.
    if normalised := bool(steps) and (steps[-1].kind, steps[-1].reference) == ("normalise", None):
        steps.pop()
    classifier = build(booked, normalised)
    classifier.check_parameters()
    named = [(f"{step.kind}{number}", step) for number, step in enumerate(steps, 1)]
    return Transformed([*named, (name.lower(), classifier)]) if steps else classifier
