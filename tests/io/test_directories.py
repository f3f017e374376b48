"""One tree spread over the directories of a file, as ALICE writes it."""

import numpy as np
import pytest
import uproot
from ntuples import write_tree

from rootcv import BDT, RootCVError, Sample, cross_validate, load


def both(path, tree, variables, **options):
    return load(*(Sample(path, tree, weight=w, **options) for w in "12"), variables)


def test_friends_pair_by_directory(tmp_path):
    path, other = tmp_path / "a.root", tmp_path / "b.root"
    for n in (1, 10, 2):
        write_tree(path, f"DF_{n}/tracks", x=[n, -n])
    for n in (2, 1, 10):
        write_tree(other, f"DF_{n}/extra", y=[n, -n])
    data = both(path, "DF_*/tracks", ["x", "extra.y"], friends=f"{other}:DF_*/extra")
    assert data.X[:6].T.tolist() == [[1, -1, 10, -10, 2, -2]] * 2
    for tree, friend, message in [
        ("DF_*/tracks", "DF_1/extra", "do not pair"),
        ("DF_?/tracks", "DF_1*/extra", "do not pair"),
        ("DF_*/track", "*/extra", "no tree 'DF_\\*/track'"),
        ("tracks", "DF_1/extra", "'\\*/tracks' reads that tree of all 3 directories"),
    ]:
        with pytest.raises(RootCVError, match=message):
            both(path, tree, "x", friends=Sample(other, friend))


def test_alice_tracks_are_loaded_scored_and_read_back(real_data, tmp_path):
    path, scores = real_data / "field" / "AO2D.root", tmp_path / "scores.root"
    tracks, friends = f"{path}:DF_*/O2udtrack", [f"{path}:DF_*/O2udtrackpid"]

    def loaded(variables):
        cuts = "fSign > 0", "fSign < 0"
        return load(*(Sample(tracks, cut=cut, friends=friends) for cut in cuts), variables)

    data = loaded(["fPx", "fTPCNSigmaPi"])
    assert (len(data), len(data.sources)) == (551, 43)
    with uproot.open(path) as file:
        expected = [file[source.tree + "pid"]["fTPCNSigmaPi"].array() for source in data.sources]
    assert data.X[:, 1].tolist() == [
        expected[f][e] for f, e in zip(data.file, data.entry, strict=True)
    ]
    cv = cross_validate(BDT(3), data, 2, n_jobs=1)
    cv.model.apply(Sample(tracks, friends=friends), scores)
    friends = [f"{scores}:DF_*/O2udtrack"]
    np.testing.assert_array_equal(loaded("score").X[:, 0], np.float32(cv.scores))
