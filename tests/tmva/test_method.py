import numpy as np
import pytest
from real_tmva import train_and_score
from scipy.stats import spearmanr
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.utils.estimator_checks import check_estimator
from studies import gaussians

import rootcv
from rootcv.tmva import Fisher, method

TMVA_BDT = {
    "boost": "ada",
    "n_trees": 800,
    "max_depth": 3,
    "min_leaf_fraction": 0.05,
    "learning_rate": 0.5,
    "subsample": 1,
    "n_cuts": 20,
    "cut_grid": "even",
}


@pytest.mark.parametrize(
    ("options", "changes"),
    [
        ("", {}),
        ("!H:!V:H=False:~DoBoostMonitor:VerbosityLevel=Debug:CreateMVAPdfs:NbinsMVAPdf=50:", {}),
        (" ntrees = 1e3 :\n MINNODESIZE=2.5 %::", {"n_trees": 1000, "min_leaf_fraction": 0.025}),
        ("MinNodeSize=10:nCuts=-1", {"min_leaf_fraction": 0.1, "n_cuts": None}),
        ("Shrinkage=0.1:AdaBoostBeta=.2:BaggedSampleFraction=0.5", {"learning_rate": 0.2}),
        ("BoostType=grad", {"boost": "grad", "learning_rate": 1}),
        ("Grad:Shrinkage=0.5:SeparationType=CrossEntropy:Pray", {"boost": "grad"}),
        ("UseBaggedBoost=kTRUE", {"subsample": 0.6}),
        ("UseBaggedGrad:GradBaggingFraction=0.4", {"subsample": 0.4}),
        ("PruneMethod=nopruning:PruneStrength=5:UseRandomisedTrees=F:VarTransform=Norm", {}),
        ("NNodesMax=5:MaxDepth=7", {"max_depth": 2}),
        ("NNodesMax=100000", {"max_depth": 11}),
        ("MaxDepth=3:MaxDepth=4", {"max_depth": 4}),
        ("MaxDepth=100000", {"max_depth": 64}),
        ("nEventsMin=60:MinNodeSize=1", {"min_leaf_fraction": 0, "min_leaf_events": 60}),
        ("Grad:Shrinkage=0.5:PruneMethod=CostComplexity:PruneStrength=50", {"boost": "grad"}),
        ("UseBaggedBoost:BaggedSampleFraction=0.2:GradBaggingFraction=0.4", {"subsample": 0.4}),
        ("UseNTrainEvents=100", {}),
    ],
)
def test_bdt_options_start_from_tmvas_defaults(options, changes):
    assert method("BDT", options).get_params() == rootcv.BDT(**TMVA_BDT | changes).get_params()


@pytest.mark.parametrize("kind", ["bdt", "kBDT", "TMVA::Types::kBDT", "ROOT.TMVA.Types.kBDT"])
def test_a_method_is_named_as_in_a_macro(kind):
    assert isinstance(method(kind), rootcv.BDT)


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("kKNN", "", "no TMVA method 'kKNN'.*scikit-learn"),
        ("MLP", "HiddenLayers=2N", "HiddenLayers must list sizes"),
        ("MLP", "NeuronInputType=sqsum", "NeuronInputType=sqsum would change"),
        ("BDT", "UseBaggedBoost:UseNTrainEvents=100", "give BaggedSampleFraction"),
        ("BDT", "BoostType=Bagging", "RandomForestClassifier"),
        (9, "", "by name"),
        ("BDT", {"NTrees": 5}, "one string"),
        ("BDT", "NTree=5", "no option 'NTree'. Did you mean 'NTrees'"),
        ("BDT", "NTrees", "NTrees needs a value"),
        ("BDT", "NTrees=", "NTrees needs a value"),
        ("BDT", "NTrees=2.5", "NTrees must be a whole number"),
        ("BDT", "NTrees=5,MaxDepth=2", "Put a colon between"),
        ("BDT", "NTrees=0", "NTrees must be"),
        ("BDT", "MinNodeSize=80%", "MinNodeSize"),
        ("BDT", "Grad:Shrinkage=nan", "Shrinkage must be"),
        ("BDT", "UseBaggedBoost=maybe", "True or False"),
        ("BDT", "BoostType=Gradient", "Did you mean 'Grad'"),
        ("BDT", "BoostType=RealAdaBoost", "BoostType=RealAdaBoost would change"),
        ("BDT", "UseRandomisedTrees", "UseRandomisedTrees=True would change.*another classifier"),
        ("BDT", "!UseYesNoLeaf", "UseYesNoLeaf=False would change"),
        ("BDT", "SeparationType=CrossEntropy", "SeparationType=CrossEntropy would change"),
        ("BDT", "PruneMethod=CostComplexity", "PruneMethod=CostComplexity would change"),
        ("BDT", "NegWeightTreatment=Pray", "NegWeightTreatment=Pray would change"),
        ("BDT", "IgnoreNegWeightsInTraining", 'negative_weights="drop"'),
        ("BDT", "NegWeightTreatment=IgnoreNegWeightsInTraining", 'negative_weights="drop"'),
        ("BDT", "VarTransform=N,X", "Unknown VarTransform 'X'"),
        ("BDT", "VarTransform=D(a,b)", "all variables, not a list"),
        ("SVM", "Kernel=Prod:KernelList=RBF*Polynomial", "Kernel=Prod would change"),
        ("SVM", "Kernel=MultiGauss", "GammaList"),
        ("SVM", "Tune=Gamma[0.01;1.0;100]", "space="),
        ("SVM", "C=-1", "C must be"),
        ("LD", "Boost_Num=20", "Boost_Num boosts the whole method"),
        ("BDT", "KDEtypeMVAPdf=Gauss\nNTrees=5", "Put a colon between"),
        ("BDT", "VerbosityLevel=Info UseBaggedBoost", "Unknown VerbosityLevel"),
        ("BDT", "NbinsMVAPdf=50UseBaggedBoost", "must be a whole number"),
    ],
)
def test_what_we_lack_is_refused_by_name(kind, options, message):
    with pytest.raises(rootcv.RootCVError, match=message):
        method(kind, options)


def test_an_option_that_tmva_saves_empty_may_be_empty():
    assert method("SVM", "GammaList=:C=2").get_params() == method("SVM", "C=2").get_params()


def test_a_least_number_of_events_is_a_share_of_the_training_events():
    data = gaussians(600)
    old, new = (
        method("BDT", f"NTrees=20:{option}").fit(data.X, data.y).decision_function(data.X)
        for option in ("nEventsMin=60", "MinNodeSize=10%")
    )
    np.testing.assert_array_equal(old, new)


def test_only_a_booked_bdt_has_the_even_grid_and_says_when_outliers_spoil_it():
    data = gaussians(4000)
    X = data.X.copy()
    X[:2] = -999
    with pytest.warns(rootcv.RootCVWarning, match="grid"):
        method("BDT", "NTrees=5").fit(X, data.y)
    scores = rootcv.BDT(20, boost="ada").fit(X, data.y).decision_function(X)
    assert rootcv.metrics.roc_integral(data.y, scores) > 0.7


def test_a_network_has_the_booked_layers_and_says_what_it_replaces():
    data = gaussians(300)
    with pytest.warns(rootcv.RootCVWarning, match="Without effect: NeuronType, NCycles"):
        mlp = method("kMLP", "H:NeuronType=tanh:VarTransform=N:NCycles=600:HiddenLayers=N+5,2")
    assert list(map(len, mlp.fit(data.X, data.y).network_.biases)) == [8, 2, 1]
    assert method("MLP").layers == ("N", "N-1")


def test_fisher_is_a_scikit_learn_classifier():
    check_estimator(Fisher(), on_skip=None)


def test_fisher_points_where_scikit_learns_lda_does():
    data = gaussians(weighted=False)
    lda = LinearDiscriminantAnalysis().fit(data.X.astype(float), data.y)
    scores = Fisher().fit(data.X, data.y).decision_function(data.X)
    # TMVA's scale is a quarter of the log-odds, and its covariances divide by n.
    ratio = lda.decision_function(data.X.astype(float)) / scores
    assert np.ptp(ratio) < 1e-6 and ratio[0] == pytest.approx(4, rel=0.01)


def test_fisher_is_not_upset_by_units_copies_constants_or_gaps():
    data = gaussians(negative=0.1)

    def scores(X):
        return Fisher().fit(X, data.y, data.weight).decision_function(X)

    awkward = np.column_stack([data.X * [1e-12, 1e12, 1], 3 * data.X[:, 0], np.ones(len(data))])
    np.testing.assert_allclose(scores(awkward), scores(data.X), atol=1e-6)
    gaps = np.column_stack([data.X, np.where(data.y, np.nan, 1)])
    assert rootcv.metrics.roc_integral(data.y, scores(gaps)) == pytest.approx(1)


def test_a_fisher_model_survives_the_result_file(tmp_path):
    data = gaussians(negative=0.1)
    cv = rootcv.cross_validate(method("Fisher", "H:!V:Fisher"), data, folds=3)
    model = rootcv.read(cv.write(tmp_path / "fisher.root")).model
    np.testing.assert_allclose(model.predict(data.X, data.event_id), cv.scores, atol=1e-12)


@pytest.mark.root
def test_the_options_mean_what_they_mean_to_tmva(run_root, tmp_path):
    methods = {
        "fisher": ("Fisher", "H:!V:Fisher:VarTransform=None"),
        "mahalanobis": ("Fisher", "Method=Mahalanobis:VarTransform=N"),
        "ld": ("LD", ""),
        "gauss": ("Fisher", "VarTransform=G"),
        "whitened": ("SVM", "Gamma=0.25:Tol=0.001:VarTransform=D,N"),
        "turned": ("BDT", "NTrees=60:MaxDepth=1:AdaBoostBeta=0.2:VarTransform=D"),
        "old": ("BDT", "NTrees=8:NNodesMax=3:nEventsMin=200:Grad:Shrinkage=0.2:CostComplexity"),
        "rbf": ("SVM", "Gamma=0.25:C=2:Tol=0.001:VarTransform=Norm"),
        "poly": ("SVM", "Kernel=Polynomial:Order=2:Theta=0.5:VarTransform=N"),
        "multi": ("SVM", "Kernel=MultiGauss:GammaList=0.5,0.01,0.1"),
        "ada": ("BDT", "NTrees=60:MaxDepth=1:AdaBoostBeta=0.2"),
        "grad": ("BDT", "NTrees=8:MaxDepth=1:BoostType=Grad:Shrinkage=0.2"),
    }
    data, X = gaussians(800), gaussians(1000, seed=1).X
    weight = data.weight * 400 / np.bincount(data.y, data.weight)[data.y]
    for name, theirs in train_and_score(run_root, tmp_path, methods, data, weight, X).items():
        ours = method(*methods[name]).fit(data.X, data.y, weight).decision_function(X)
        if name in ("fisher", "mahalanobis"):
            np.testing.assert_allclose(ours, theirs, atol=1e-6)
        elif name == "ld":
            assert np.ptp(ours - theirs) < 1e-6
        elif methods[name][0] == "SVM":
            np.testing.assert_allclose(1 / (1 + np.exp(-ours)), theirs, atol=0.02, err_msg=name)
        else:
            assert spearmanr(ours, theirs).statistic > 0.97, name
            assert ours.std() == pytest.approx(theirs.std(), rel=0.05), name
