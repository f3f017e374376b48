"""Classifiers from the arguments of TMVA's `BookMethod`."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from ..bdt.estimator import BDT
from ..classifiers.fisher import Fisher
from ..classifiers.svm import SVM
from ..core.errors import RootCVError, real_number, suggest, whole_number
from .options import Options, Value, spelt_like

_DROP = 'Leave it out, and give cross_validate or tune negative_weights="drop".'

# Each table holds TMVA's defaults.
_COMMON: dict[str, Value] = {
    "H": False,
    "V": False,
    "VerbosityLevel": "Default",
    "CreateMVAPdfs": False,
    "VarTransform": "None",
    "IgnoreNegWeightsInTraining": False,
}
# These shape the densities that CreateMVAPdfs fits to the finished scores.
_PDF: dict[str, Value] = {
    **dict.fromkeys(["NSmooth", "MinNSmooth", "MaxNSmooth", "NAvEvtPerBin", "Nbins"], 0),
    **dict.fromkeys(["PDFInterpol", "KDEtype", "KDEiter", "KDEborder"], ""),
    "KDEFineFactor": 1.0,
    "CheckHist": False,
}
_COMMON |= {f"{name}MVAPdf": default for name, default in _PDF.items()}
# If any text would do for these, a forgotten colon would make them swallow the next flag.
_COMMON_WORDS = {
    "VerbosityLevel": ["Default", "Debug", "Verbose", "Info", "Warning", "Error", "Fatal"],
    "PDFInterpolMVAPdf": ["Spline0", "Spline1", "Spline2", "Spline3", "Spline5", "KDE"],
}

_BDT_LACKED: dict[str, Value] = {
    "UseRandomisedTrees": False,
    "UseFisherCuts": False,
    "DoPreselection": False,
    "SkipNormalization": False,
    "SigToBkgFraction": 1.0,
    "PruneMethod": "NoPruning",
    "nEventsMin": 0,
    "NNodesMax": 0,
    "UseNTrainEvents": 0,
}
# Gradient boosting pays no heed to these.
_ADABOOST_LACKED: dict[str, Value] = {
    "SeparationType": "GiniIndex",
    "UseYesNoLeaf": True,
    "NodePurityLimit": 0.5,
}
# These act only beside an option that is refused, or on regression or monitoring.
_BDT_IDLE: dict[str, Value] = {
    "UseNvars": 0,
    "UsePoissonNvars": True,
    "MinLinCorrForFisher": 0.8,
    "UseExclusiveVars": False,
    "PruneStrength": 0.0,
    "PruningValFraction": 0.5,
    "AdaBoostR2Loss": "Quadratic",
    "RegressionLossFunctionBDTG": "Huber",
    "HuberQuantile": 0.7,
    "DoBoostMonitor": False,
    **dict.fromkeys(["Css", "Cts_sb", "Ctb_ss", "Cbb"], 1.0),
}
_BDT: dict[str, Value] = {
    "NTrees": 800,
    "MaxDepth": 3,
    "MinNodeSize": 5.0,
    "nCuts": 20,
    "BoostType": "AdaBoost",
    "AdaBoostBeta": 0.5,
    "Shrinkage": 1.0,
    "UseBaggedBoost": False,
    "BaggedSampleFraction": 0.6,
    "UseBaggedGrad": False,
    "GradBaggingFraction": 0.6,
    "NegWeightTreatment": "InverseBoostNegWeights",
}
_BDT_WORDS = {
    "BoostType": ["AdaBoost", "Grad", "RealAdaBoost", "AdaCost", "Bagging", "AdaBoostR2"],
    "PruneMethod": ["NoPruning", "ExpectedError", "CostComplexity"],
    "SeparationType": [
        "GiniIndex",
        "GiniIndexWithLaplace",
        "CrossEntropy",
        "MisClassificationError",
        "SDivSqrtSPlusB",
        "RegressionVariance",
    ],
    "NegWeightTreatment": [
        "InverseBoostNegWeights",
        "Pray",
        "IgnoreNegWeightsInTraining",
        "NoNegWeightsInTraining",
        "PairNegWeightsGlobal",
    ],
}
_SVM: dict[str, Value] = {
    "Kernel": "RBF",
    "Gamma": 1.0,
    "GammaList": "",
    "Order": 3,
    "Theta": 1.0,
    "C": 1.0,
    "Tol": 0.01,
    "MaxIter": 1000,
    "Tune": "All",
    "KernelList": "None",
    "Loss": "hinge",
}
_KERNELS = {"RBF": "rbf", "MultiGauss": "multigauss", "Polynomial": "poly", "Linear": "linear"}


def _bdt(options: Options) -> BDT:
    options.require_defaults(["IgnoreNegWeightsInTraining"], _DROP)
    options.require_defaults(_BDT_LACKED)
    if options["BoostType"] not in ("AdaBoost", "Grad"):
        raise options.refuse("BoostType", "It has AdaBoost and Grad.")
    is_gradient = options["BoostType"] == "Grad"
    if not is_gradient:
        options.require_defaults(_ADABOOST_LACKED)
    if "NegWeightsInTraining" in str(options["NegWeightTreatment"]):
        raise options.refuse("NegWeightTreatment", _DROP)
    if not (is_gradient and options["NegWeightTreatment"] == "Pray"):
        options.require_defaults(["NegWeightTreatment"])
    _is_normalised(options)  # stretching a variable moves the cuts with it

    subsample = 1.0
    if options["UseBaggedBoost"] or options["UseBaggedGrad"]:
        fraction = "BaggedSampleFraction"
        if "GradBaggingFraction" in options.given and fraction not in options.given:
            fraction = "GradBaggingFraction"
        subsample = real_number(fraction, options[fraction], above=0, at_most=1)
    rate = "Shrinkage" if is_gradient else "AdaBoostBeta"
    percent = real_number("MinNodeSize (in %)", options["MinNodeSize"], above=0, at_most=50)
    n_cuts = options.number("nCuts")
    return BDT(
        n_trees=whole_number("NTrees", options["NTrees"], 1),
        max_depth=whole_number("MaxDepth", options["MaxDepth"], 1, 64),
        learning_rate=real_number(rate, options[rate], above=0),
        min_leaf_fraction=percent / 100,
        subsample=subsample,
        boost="grad" if is_gradient else "ada",
        n_cuts=None if n_cuts < 0 else whole_number("nCuts", n_cuts, 1, 10_000),
    )


def _svm(options: Options) -> SVM:
    options.require_defaults(["Tune"], "Leave it out, and give the ranges to tune as space=.")
    if options["Kernel"] not in _KERNELS:
        raise options.refuse("Kernel", f"It has {', '.join(_KERNELS)}.")
    if options.number("MaxIter") < 1000:
        raise options.refuse("MaxIter", "Leave it out: the solver runs until it reaches Tol.")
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
        scaling="range" if _is_normalised(options) else None,
    )


def _fisher(options: Options) -> Fisher:
    options.require_defaults(["IgnoreNegWeightsInTraining"], _DROP)
    _is_normalised(options)  # the coefficients undo any stretching
    return Fisher("ld" if options.method == "LD" else str(options["Method"]).lower())


def _is_normalised(options: Options) -> bool:
    """Whether VarTransform scales to [−1, 1]. Any other transformation is refused."""
    steps = set(re.split("[,+]", str(options["VarTransform"]).lower()))
    scaling = {"n", "norm", "normalise", "normalize"}
    if steps - scaling - {"none", "i", "ident", "identity"}:
        raise options.refuse(
            "VarTransform",
            "Leave it out, or put the classifier in a scikit-learn pipeline after "
            "PCA(whiten=True) or QuantileTransformer(output_distribution='normal').",
        )
    return bool(steps & scaling)


class _Method(NamedTuple):
    build: Callable[[Options], Any]
    defaults: Mapping[str, Value]
    words: Mapping[str, Sequence[str]]


_METHODS = {
    "BDT": _Method(_bdt, _BDT | _BDT_LACKED | _ADABOOST_LACKED | _BDT_IDLE, _BDT_WORDS),
    "SVM": _Method(_svm, _SVM, {"Kernel": [*_KERNELS, "Prod", "Sum"]}),
    "Fisher": _Method(_fisher, {"Method": "Fisher"}, {"Method": ["Fisher", "Mahalanobis"]}),
    "LD": _Method(_fisher, {}, {}),
}


def method(kind: str, options: str = "") -> Any:
    """The classifier that TMVA would book for these options, starting from TMVA's defaults.

    Parameters
    ----------
    kind
        "BDT", "SVM", "Fisher" or "LD", or spelt as in C++: "TMVA::Types::kBDT".
    options
        The option string of `BookMethod`. An option that would change the result and that rootcv
        lacks is refused.

    Returns
    -------
    estimator
        An untrained scikit-learn classifier, for `cross_validate` or `tune`.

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
    build, defaults, words = _METHODS[name]
    classifier = build(Options(name, options, {**defaults, **_COMMON}, {**words, **_COMMON_WORDS}))
    classifier.check_parameters()
    return classifier
