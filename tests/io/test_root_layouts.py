"""What only ROOT writes: saved friends, indices, collections of objects and four-vectors."""

import json
from pathlib import Path

import numpy as np
import pytest
from ntuples import computed, write_arrays

from rootcv import RootCVError, Sample, load

STORED = Path(__file__).parents[1] / "stored" / "objects.root"  # made by make_objects.py beside it
VECTORS = json.loads(STORED.with_suffix(".json").read_text())  # formula -> ROOT's values


def loaded(variables, **options):
    return load(*(Sample(STORED, "main", weight=w, **options) for w in "12"), variables)


def test_vector_methods_and_collections_give_roots_values():
    for text, found in computed(STORED, list(VECTORS), "objects").items():
        np.testing.assert_allclose(found, VECTORS[text], rtol=1e-6, atol=1e-9, err_msg=text)


@pytest.mark.parametrize(
    ("text", "message"),
    [("p4.pt()", "Did you mean 'Pt'"), ("p4.DeltaR(p4)", "only ROOT"), ("tracks", "a member")],
)
def test_what_objects_do_not_offer(text, message):
    with pytest.raises(RootCVError, match=message):
        computed(STORED, [text], "objects")


def test_a_saved_friend_is_named_where_it_could_matter():
    assert "was saved with friends" in str(loaded("uid"))
    with pytest.raises(RootCVError, match=r"no branch 'sf'.*friends=\['.*objects.root:extra'\]"):
        loaded("sf")
    with pytest.raises(RootCVError, match="ROOT would prefer a friend's branch"):
        loaded("shadowed")
    data = loaded(["uid", "shadowed"], friends=f"{STORED}:extra")
    np.testing.assert_array_equal(data.X[:, 1], -data.X[:, 0])
    assert "was saved with friends" not in str(data)


def test_an_indexed_friend_must_be_in_step():
    data = loaded(["uid", "sf"], friends=f"{STORED}:extra")
    np.testing.assert_array_equal(data.X[:, 1], 10 * data.X[:, 0])
    with pytest.raises(RootCVError, match=r"not in step.*'uid' is 5 in the friend and 0"):
        loaded("sf", friends=f"{STORED}:reversed")


LAYOUTS = Path(__file__).with_name("layouts.root")  # made by make_layouts.py beside it


def test_packed_numbers_and_clones_arrays_give_roots_values():
    expected = json.loads(LAYOUTS.with_suffix(".json").read_text())
    for text, found in computed(LAYOUTS, list(expected)).items():
        np.testing.assert_allclose(found, expected[text], rtol=1e-6, err_msg=text)


def test_a_collection_of_one_is_a_number(tmp_path):
    path = write_arrays(
        tmp_path / "a.root",
        **{"EventHeader.eventNumber": [[2**60 + 1], [4], [5]], "EventHeader.runNumber": [[1]] * 3},
        w=[[0.5], [1.5], [2.5]],
        pt=[[1.0], [2.0], [3.0, 4.0]],
    )
    samples = Sample(path, weight="w"), Sample(path, cut="w > 1")
    data = load(*samples, ["w * pt[0]"], spectators="EventHeader.eventNumber")
    assert data.X[:, 0].tolist() == [0.5, 3, 7.5, 3, 7.5]
    assert data.weight.tolist() == [0.5, 1.5, 2.5, 1, 1]
    for ids in (data.event_id, *data.spectators.values()):
        assert ids.tolist() == [2**60 + 1, 4, 5, 4, 5]
    for text in ("pt", "w * pt"):
        with pytest.raises(RootCVError, match=r"pt has 2 elements at entry 2.*pt\[0\]"):
            load(*samples, text)


def test_delphes_ids_and_weights(real_data):
    path = real_data / "field" / "delphes.root"
    data = load(Sample(path, weight="Event.Weight"), path, "Particle.PT[9]")
    assert data.event_id.tolist() == list(range(10)) * 2


@pytest.mark.root
def test_files_from_the_field_read_as_in_root(real_data, run_root):
    asked = {
        "delphes.root:Delphes": ["Event.Weight", "2*Event.Number", "Sum$(Particle.PT)"],
        "geant4.root:Details": ["timeperray", "numgood/nrays"],
        "nested_members.root:T": ["Sum$(fMCHits.fPosition.fX)", "Sum$(fMCHits.fPosition.X())"],
    }
    printed = run_root(f"""
import json
for name, formulas in {asked}.items():
    file = ROOT.TFile("{real_data}/field/" + name.split(":")[0])
    tree = file.Get(name.split(":")[1])
    for text in formulas:
        print("=", json.dumps([tree.GetV1()[i] for i in range(tree.Draw(text, "", "goff"))]))
""")
    theirs = (json.loads(line[1:]) for line in printed.splitlines() if line.startswith("="))
    for name, formulas in asked.items():
        file, tree = name.split(":")
        for text, found in computed(real_data / "field" / file, formulas, tree).items():
            np.testing.assert_allclose(found, next(theirs), rtol=1e-12, err_msg=text)
