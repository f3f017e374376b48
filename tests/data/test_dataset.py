import awkward as ak
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rootcv import Dataset, RootCVError
from rootcv.data.grouping import joined, numbered, same_origin

X = np.arange(8, dtype=np.float32).reshape(4, 2)
Y = [0, 1, 1, 0]


def test_arrays_keep_their_order_and_are_not_copied():
    data = Dataset.from_arrays(X, Y)
    assert data.X is X
    assert data.y.tolist() == Y
    assert data.entry.tolist() == [0, 1, 2, 3]
    assert [data.samples[i].label for i in data.sample] == Y
    assert data.groups is None
    assert Dataset.from_arrays(np.asfortranarray(X, float), Y).X.flags.c_contiguous


def test_dataframe_columns_are_picked_by_name():
    frame = pd.DataFrame({"a": [1, 2, 3, 4], "b": pd.array([5, None, 7, 8]), "c": list("wxyz")})
    data = Dataset.from_arrays(frame, pd.Series(Y) == 1, variables=["b", "a"], spectators=frame)
    np.testing.assert_array_equal(data.X, [[5, 1], [np.nan, 2], [7, 3], [8, 4]])
    assert data.spectators["a"].tolist() == [1, 2, 3, 4]
    assert Dataset.from_arrays(frame[["a", "b"]], Y).variables == ["a", "b"]
    with pytest.raises(RootCVError, match="Did you mean 'a'"):
        Dataset.from_arrays(frame, Y, variables=["A"])
    with pytest.raises(RootCVError, match="real numbers"):
        Dataset.from_arrays(frame, Y)


def test_masked_values_are_missing():
    assert np.isnan(Dataset.from_arrays(np.ma.masked_equal(X, 3), Y).X).sum() == 1


@pytest.mark.parametrize(
    "ids", [[1, 2**63 + 1, 2**64 - 1, 0], [-(2**63), 2**53 + 1, 0, 1], [1.0, 2.0, 3.0, 2.0**52]]
)
def test_event_ids_are_exact(ids):
    stored = Dataset.from_arrays(X, Y, event_id=ids).event_id
    assert stored.dtype.kind in "iu"
    assert stored.tolist() == ids


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y": [1, -1, 1, -1]}, "but has -1"),
        ({"y": [1, 0, 0.5, 1]}, "but has 0.5"),
        ({"y": [1, 1, 1, 1]}, "no background events"),
        ({"y": [1, 0]}, "one value per row"),
        ({"X": X[:, 0]}, "shape"),
        ({"X": X * 1j}, "real numbers"),
        ({"weight": [1, 1, np.nan, 1]}, "row 2"),
        ({"X": np.float64(X) + 1.7e9}, "Subtract an offset"),
        ({"variables": ["a"]}, "2 columns"),
        ({"variables": ["a", "a"]}, "2 times"),
        ({"variables": {"a", "b"}}, "order"),
        ({"event_id": [1, 2, 3, 4.5]}, "exact integers"),
        ({"event_id": np.float32([1, 2, 3, 16777217])}, "exact integers"),
        ({"event_id": [-1, 2**63, 0, 0]}, "int64 or uint64"),
        ({"event_id": list("abcd")}, "integers"),
        ({"spectators": {"m": [1, 2]}}, "'m'"),
    ],
)
def test_bad_arrays_are_refused(options, message):
    with pytest.raises(RootCVError, match=message):
        Dataset.from_arrays(**{"X": X, "y": Y} | options)


def test_subset_takes_every_column_and_regroups():
    data = Dataset.from_arrays(X, Y, weight=[1, 2, 3, 4], spectators={"m": [5, 6, 7, 8]})
    assert data.groups is None
    part = data.subset([3, 1, 3])
    assert part.X[:, 0].tolist() == [6, 2, 6]
    assert part.weight.tolist() == [4, 2, 4]
    assert part.spectators["m"].tolist() == [8, 6, 8]
    assert part.groups[0] == part.groups[2] != part.groups[1]
    assert len(data.subset(data.y == 1)) == 2


@given(st.lists(st.tuples(st.integers(-9, 9), st.integers(-1, 2), st.integers(0, 5)), min_size=1))
def test_groups_match_brute_force(rows):
    ids, file, entry = np.array(rows).T
    linked = (ids[:, None] == ids) | ((file[:, None] == file) & (entry[:, None] == entry))
    for _ in rows:
        linked = linked @ linked
    groups = joined(numbered(ids), same_origin(file, entry))
    if linked.sum() == len(rows):
        assert groups is None
    else:
        np.testing.assert_array_equal(groups[:, None] == groups, linked)
        assert np.bincount(groups).all()


def test_summary_counts_what_is_odd():
    odd = [[np.inf, 1, np.nan], [1e300, 1, np.nan], [0, 1, np.nan], [np.nan, 1, np.nan]]
    data = Dataset.from_arrays(odd, Y, weight=[1, 3, -1, 1])
    lines = {line.split()[0]: line.split()[1:] for line in str(data).splitlines() if line}
    assert lines["signal"] == ["signal", "2", "2", "2", "2", "0.4", "50.0%"]
    assert lines["x0"] == ["0", "inf", "1", "2", "0"]
    assert lines["x1"][-1] == "constant"
    assert lines["x2"][-2:] == ["all", "missing"]


@pytest.mark.parametrize("kind", [dict, ak.Array, lambda columns: ak.Array(columns).to_numpy()])
def test_named_columns_as_uproot_gives_them(kind):
    columns = kind({"a": np.arange(4), "b": np.ones(4)})
    assert Dataset.from_arrays(columns, [1, 1, 0, 0]).variables == ["a", "b"]
    assert Dataset.from_arrays(columns, [1, 1, 0, 0], variables=["b", "a"]).X[3].tolist() == [1, 3]
    with pytest.raises(RootCVError, match="no column 'A'"):
        Dataset.from_arrays(columns, [1, 1, 0, 0], variables=["A"])


def test_the_label_is_not_trained_on():
    frame = pytest.importorskip("pandas").DataFrame({"a": range(4), "label": [1, 1, 0, 0]})
    with pytest.raises(RootCVError, match="'label' is among the variables"):
        Dataset.from_arrays(frame, frame["label"])
    assert Dataset.from_arrays(frame, frame["label"], variables="a").variables == ["a"]


def test_awkward_columns_with_gaps():
    jets = ak.Array([[50.0, 30.0], [], [20.0]])
    lead = {"lead": ak.firsts(jets)}
    for table in (lead, ak.Array(lead)):
        data = Dataset.from_arrays(table, [1, 0, 1], spectators={"again": lead["lead"]})
        for name in ("lead", "again"):
            np.testing.assert_array_equal(data.column(name), [50, np.nan, 20])
    with pytest.raises(RootCVError, match="'jets' must hold one value per event"):
        Dataset.from_arrays(lead, [1, 0, 1], spectators={"jets": jets})


def test_a_target_among_the_variables_or_no_rows_is_refused():
    X = np.random.default_rng(0).normal(size=(9, 2))
    with pytest.raises(RootCVError, match="target 'x1' is among the variables"):
        Dataset.from_arrays(X, target=X[:, 1])
    with pytest.raises(RootCVError, match="no rows"):
        Dataset.from_arrays(X[:0], target=[])
