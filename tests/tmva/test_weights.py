import gzip
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from exports import toy_model
from real_tmva import reader_scores, train_and_score
from studies import gaussians

import rootcv
from rootcv.tmva import read_weights


@pytest.mark.parametrize("boost", ["ada", "grad"])
def test_scores_are_those_recorded_from_the_reader(boost, reference):
    with np.load(reference / "reader_scores.npz") as recorded:
        X, expected = recorded["X"], recorded[boost]
    bdt = read_weights(reference / f"bdt_{boost}.weights.xml")
    np.testing.assert_allclose(bdt.predict(X), expected, rtol=0, atol=1e-6)
    frame = pd.DataFrame(X, columns=bdt.variables).iloc[:, ::-1]
    np.testing.assert_array_equal(bdt.predict(frame), bdt.predict(X))


@pytest.mark.root
def test_every_kind_of_forest_is_scored_as_the_reader_does_or_refused(run_root, tmp_path):
    exact = {
        "ada": "MaxDepth=5:MinNodeSize=1%",
        "grad": "BoostType=Grad:Shrinkage=0.3:UseBaggedBoost",
        "real": "BoostType=RealAdaBoost",
        "purity": "!UseYesNoLeaf:NodePurityLimit=0.4",
        "bagging": "BoostType=Bagging:UseRandomisedTrees",
        "pruned": "PruneMethod=ExpectedError:PruneStrength=2:VarTransform=I",
        "fisher": "UseFisherCuts:MinLinCorrForFisher=0",
        "both": "UseFisherCuts:MinLinCorrForFisher=0:VarTransform=N,D",
    }
    chains = [
        "N",
        "D",
        "P",
        "G",
        "U",
        "G,D",
        "D+G+D+G",
        "D_Signal",
        "G_Background,P",
        "D(a,c)+G(c)",
    ]
    exact |= {f"chain{i}": f"BoostType=Grad:VarTransform={one}" for i, one in enumerate(chains)}
    options = exact | {"DoPreselection": "DoPreselection"}
    methods = {name: ("BDT", f"NTrees=20:{text}") for name, text in options.items()}
    data, X = gaussians(negative=0.1), gaussians(seed=1).X.copy()
    X[:2, 0], X[2:4, 1] = (np.inf, -np.inf), np.nan
    scores = train_and_score(run_root, tmp_path, methods | {"LD": ("LD", "")}, data, data.weight, X)
    for name, expected in scores.items():
        path = tmp_path / f"dataset/weights/job_{name}.weights.xml"
        if name not in exact:
            with pytest.raises(rootcv.RootCVError, match=f"xml: it.*{name}"):
                read_weights(path)
            continue
        with pytest.warns(rootcv.RootCVWarning, match="[2-4] rows hold a NaN"):
            found = read_weights(path).predict({"c": X[:, 2], "second": X[:, 1], "a": X[:, 0]})
        np.testing.assert_allclose(found, expected, rtol=0, atol=1e-6, err_msg=name)


def agrees_with_the_reader(run_root, directory, options, data):
    methods = {f"bdt{i}": ("BDT", f"NTrees=20:{text}") for i, text in enumerate(options)}
    X = gaussians(seed=1).X
    for name, expected in train_and_score(
        run_root, directory, methods, data, data.weight, X
    ).items():
        bdt = read_weights(directory / f"dataset/weights/job_{name}.weights.xml")
        np.testing.assert_allclose(bdt.predict(X), expected, 0, 1e-6, err_msg=methods[name][1])
    return bdt


@pytest.mark.root
def test_several_classes_are_scored_as_the_reader_does(run_root, tmp_path):
    toy = gaussians()
    y = toy.y + (toy.X[:, 1] > 0.5)
    data = rootcv.Dataset.from_arrays(toy.X, y, weight=toy.weight, classes=["U", "V", "W"])
    options = ["BoostType=Grad:Shrinkage=0.2", "BoostType=Grad:VarTransform=G,D"]
    assert agrees_with_the_reader(run_root, tmp_path, options, data).classes == ["U", "V", "W"]


@pytest.mark.root
def test_a_regression_is_scored_as_the_reader_does(run_root, tmp_path):
    toy = gaussians()
    target = 100 + 30 * toy.X[:, 0] * toy.X[:, 1]
    data = rootcv.Dataset.from_arrays(toy.X, target=target, weight=toy.weight)
    options = [
        "",
        "NTrees=5:MaxDepth=3",
        "MaxDepth=4:VarTransform=N",
        "BoostType=Bagging:MaxDepth=4",
        "BoostType=Grad:Shrinkage=0.1:MaxDepth=4",
        "BoostType=Grad:MaxDepth=3:VarTransform=N,D,N",
    ]
    assert agrees_with_the_reader(run_root, tmp_path, options, data).analysis == "regression"


@pytest.mark.root
def test_files_of_a_real_analysis_are_scored_as_the_reader_does(real_data, run_root, tmp_path):
    names = ("decorrelated", "fisher_cuts")
    paths = {name: real_data / f"field/{name}.weights.xml" for name in names}
    random = np.random.default_rng(0)
    low, high = [0.95, 0.5, 0, 0.006, 0.005, -0.01, -0.01], [1, 1, 1e-4, 0.1, 0.1, 0.01, 0.01]
    X = random.uniform(low, high, (1000, 7)).astype(np.float32)
    variables = read_weights(paths["decorrelated"]).variables
    spectators = ["fPtProng0", "fPtProng1", "fM", "fPt"]
    for name, expected in reader_scores(
        run_root, tmp_path, paths, variables, spectators, X
    ).items():
        assert len(np.unique(expected)) > 20
        np.testing.assert_allclose(read_weights(paths[name]).predict(X), expected, 0, 1e-6)


@pytest.fixture
def weights(tmp_path):
    return toy_model("ada").to_tmva(tmp_path) / "rootcv_ada_fold1.weights.xml"


def test_a_cut_of_type_0_swaps_the_children(weights):
    X = gaussians().X
    expected = read_weights(weights).predict(X)
    text = weights.read_text().replace('cType="1"', 'cType="0"').replace('pos="l"', "pos='r'")
    weights.write_text(text.replace('pos="r"', 'pos="l"'))
    np.testing.assert_array_equal(read_weights(weights).predict(X), expected)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"Classification"', '"Ranking"', "AnalysisType is 'ranking'"),
        ("BDT::", "CrossValidation::", "_fold<n>"),
        (">AdaBoost<", ">Gradient<", "BoostType is 'Gradient'"),
        ("BDT::", "MLP::", "its method is MLP"),
        ("MethodSetup", "html", "not a TMVA weights file"),
        ("</Weights>", "", "not a complete XML file"),
        ('IVar="1"', 'IVar="3"', "variable index is out of range"),
        ('IVar="1"', 'IVar="99999999999"', "damaged"),
        ('pos="r"', 'pos="l"', "lacks 'a child"),
        (" boostWeight", " weight", "lacks 'boostWeight'"),
        ('Cut="', 'Cut="x', "damaged"),
        ("BinaryTree", "Tree", "lacks 'BinaryTree'"),
    ],
)
def test_other_and_damaged_files_are_refused(weights, old, new, message):
    weights.write_text(weights.read_text().replace(old, new))
    with pytest.raises(rootcv.RootCVError, match=message):
        read_weights(weights)


def test_a_file_is_read_as_people_keep_it(tmp_path):
    path, X = toy_model("grad").to_tmva(tmp_path) / "rootcv_grad_fold1.weights.xml", gaussians().X
    expected, text = read_weights(path).predict(X), path.read_text()
    path.write_text("\n" + text.replace(">Grad<", ">\n  Grad\n<"))
    packed = tmp_path / "weights.xml.gz"
    packed.write_bytes(gzip.compress(text.encode()))
    for file in (path, packed):
        np.testing.assert_array_equal(read_weights(file).predict(X), expected)
    packed.write_bytes(packed.read_bytes()[:-99])
    with pytest.raises(rootcv.RootCVError, match="not a complete"):
        read_weights(packed)
    # As in TMVA, gradient boosting over classification trees sums their purities.
    path.write_text(text.replace('AnalysisType="1"', 'AnalysisType="0"'))
    np.testing.assert_allclose(read_weights(path).predict(X), np.tanh(37 * 0.5))


def test_an_expression_is_computed_from_the_columns(weights):
    bdt, (a, b, c) = read_weights(weights), np.abs(gaussians().X.T, dtype=float)
    bdt = replace(bdt, variables=["a", "log(b)", "a + c"], labels=["x", "y", "z"])
    expected = bdt.predict(np.column_stack([a, np.log(b), a + c]))
    np.testing.assert_array_equal(bdt.predict({"a": a, "b": b, "c": c}), expected)


def test_a_masked_value_is_missing(weights):
    X = np.ma.masked_array(np.ones((2, 3)), [[0, 1, 0], [0, 0, 0]])
    bdt = read_weights(weights)
    for given in (X, dict(zip(bdt.labels, X.T, strict=True))):
        with pytest.warns(rootcv.RootCVWarning, match="1 rows hold a NaN"):
            assert bdt.predict(given)[0] == -999


def test_wrong_input_is_named(weights):
    with pytest.raises(rootcv.RootCVError, match="No such file"):
        read_weights(weights.with_name("absent.xml"))
    bdt = read_weights(weights)
    with pytest.raises(rootcv.RootCVError, match="3 variables"):
        bdt.predict(np.zeros((5, 2)))
    with pytest.raises(rootcv.RootCVError, match=r"lacks 'log\(b\)"):
        bdt.predict({"a": [1.0], "c": [1.0]})
