"""What only ROOT writes: saved friends, indices, collections of objects and four-vectors."""

import json
from pathlib import Path

import numpy as np
import pytest
from ntuples import computed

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
