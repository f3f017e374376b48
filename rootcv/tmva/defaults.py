"""The options of each TMVA method with their defaults, and the words that some of them take."""

from .options import Value

COMMON: dict[str, Value] = {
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
COMMON |= {f"{name}MVAPdf": default for name, default in _PDF.items()}
# If any text would do for these, a forgotten colon would make them swallow the next flag.
COMMON_WORDS = {
    "VerbosityLevel": ["Default", "Debug", "Verbose", "Info", "Warning", "Error", "Fatal"],
    "PDFInterpolMVAPdf": ["Spline0", "Spline1", "Spline2", "Spline3", "Spline5", "KDE"],
}

BDT_LACKED: dict[str, Value] = {
    "UseRandomisedTrees": False,
    "UseFisherCuts": False,
    "DoPreselection": False,
    "SkipNormalization": False,
    "SigToBkgFraction": 1.0,
}
# Gradient boosting pays no heed to these.
ADABOOST_LACKED: dict[str, Value] = {
    "PruneMethod": "NoPruning",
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
BDT: dict[str, Value] = {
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
    "nEventsMin": 0,
    "NNodesMax": 0,
    "UseNTrainEvents": 0,
    **BDT_LACKED,
    **ADABOOST_LACKED,
    **_BDT_IDLE,
}
BDT_WORDS = {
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
SVM: dict[str, Value] = {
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
SVM_WORDS = {"Kernel": ["RBF", "MultiGauss", "Polynomial", "Linear", "Prod", "Sum"]}

# These choose TMVA's neurons and steer its minimisers. rootcv's network has its own of both.
MLP_REPLACED: dict[str, Value] = {
    "NCycles": 500,
    "NeuronType": "sigmoid",
    "EstimatorType": "CE",
    "TrainingMethod": "BP",
    "LearningRate": 0.02,
    "DecayRate": 0.01,
    "BPMode": "sequential",
    "BatchSize": -1,
    "ResetStep": 50,
    "Tau": 3.0,
    "ConvergenceImprove": 1e-30,
    "ConvergenceTests": -1,
    "UseRegulator": False,
    "UpdateLimit": 10_000,
    "Sampling": 1.0,
    "SamplingEpoch": 1.0,
    "SamplingImportance": 1.0,
    "SamplingTraining": True,
    "SamplingTesting": False,
}
MLP_LACKED: dict[str, Value] = {"NeuronInputType": "sum", "WeightRange": 1.0}
MLP: dict[str, Value] = {
    "HiddenLayers": "N,N-1",
    "RandomSeed": 1,
    "TestRate": 10,
    "EpochMonitoring": False,
    "CalculateErrors": False,
    **MLP_REPLACED,
    **MLP_LACKED,
}
MLP_WORDS = {
    "NeuronType": ["linear", "sigmoid", "tanh", "ReLU", "radial"],
    "NeuronInputType": ["sum", "sqsum", "abssum"],
    "EstimatorType": ["MSE", "CE"],
    "TrainingMethod": ["BP", "GA", "BFGS"],
    "BPMode": ["sequential", "batch"],
}
