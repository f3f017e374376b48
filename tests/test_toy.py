import shutil
from pathlib import Path

import numpy as np
import pytest
import uproot
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier

from rootcv import RootCVError, load
from rootcv.toy import VARIABLES, toy_dataset, write_toy


def load_toy(path):
    return load(f"{path}:sig_tree", f"{path}:bkg_tree", VARIABLES)


def test_the_copy_in_data_matches_the_generator_which_may_replace_it(tmp_path):
    path = shutil.copy(Path(__file__).parents[1] / "data" / "toy_higgs.root", tmp_path)
    stored = load_toy(path)
    # exp may round differently on another processor.
    np.testing.assert_allclose(stored.X, toy_dataset(2000, 0).X, rtol=1e-6)
    write_toy(path, 2000)


def test_the_file_says_toy_and_follows_the_seed(tmp_path):
    path = write_toy(tmp_path / "toy.root", 50, seed=1)
    write_toy(path, 50, seed=2)
    np.testing.assert_array_equal(load_toy(path).X, toy_dataset(50, 2).X)
    assert (toy_dataset(50, 1).X != toy_dataset(50, 2).X).all()
    with uproot.open(path) as file:
        assert "Toy" in file["sig_tree"].title


def test_other_files_are_not_replaced(tmp_path):
    path = tmp_path / "mine.root"
    path.write_text("precious")
    with pytest.raises(RootCVError):
        write_toy(path, 10)
    assert path.read_text() == "precious"


def test_the_classes_overlap_as_real_ones_do():
    train, test = toy_dataset(seed=0), toy_dataset(seed=1)
    tree = DecisionTreeClassifier(min_samples_leaf=200, random_state=0).fit(train.X, train.y)
    assert 0.7 < roc_auc_score(test.y, tree.predict_proba(test.X)[:, 1]) < 0.8
