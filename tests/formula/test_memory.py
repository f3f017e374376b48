import awkward as ak
import numpy as np
import pandas as pd
import pytest

from rootcv import RootCVError
from rootcv.formula.memory import in_memory

TABLE = {
    "x": [1.0, 4.0, 9.0],
    "pt": [[50.0, 30.0], [], [20.0]],
    "Sum$(e)": [1, 2, 3],
    "channel": ["ee", "mm", "ee"],
}


@pytest.mark.parametrize("kind", [dict, pd.DataFrame, ak.Array])
def test_formulas_on_any_table(kind):
    columns = in_memory(kind(TABLE), {"root": "sqrt(x)"})
    expected = {
        "root + Sum$(pt)": [81, 2, 23],
        "pt[1]": [30, np.nan, np.nan],
        "Sum$(e)": [1, 2, 3],
        "2 * `Sum$(e)`": [2, 4, 6],
        "5": [5, 5, 5],
    }
    np.testing.assert_equal({text: columns.values(text) for text in expected}, expected)
    assert columns.mask('channel == "ee" && pt[0] < 40').tolist() == [False, False, True]


def test_records_and_missing_values():
    jets = ak.Array([{"jets": [{"pt": 1.0}, {"pt": 2.0}]}, {"jets": []}])
    assert in_memory(jets).values("Sum$(jets.pt) + @jets.size()").tolist() == [5, 0]
    records = np.array([(1, [2, 3])], [("a", ">i4"), ("b", "f4", 2)])
    assert in_memory(records).values("a + b[1]").tolist() == [4]
    for table in (
        pd.DataFrame({"n": pd.array([1, None], "Int64")}),
        {"n": np.ma.array([1, 7], mask=[0, 1])},
        ak.Array({"n": [1, None]}),
    ):
        np.testing.assert_equal(in_memory(table).values("2*n"), [2, np.nan])
    assert in_memory({"pt": [[], []]}).values("Sum$(pt)").tolist() == [0, 0]
    assert in_memory({"id": np.uint64([2**63 + 3])}).exact("id - 2**63").tolist() == [3]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("log(pt_1)", "Did you mean 'pt_2'"),
        ("short", "one item per event"),
        ("words", "not numbers"),
        ("jagged", "is an array"),
        ("things", "must hold numbers"),
    ],
)
def test_what_cannot_be_computed(text, message):
    table = {"pt_2": [1, 2], "short": [1], "words": ["a", "b"], "jagged": [[1], []]}
    with pytest.raises(RootCVError, match=message):
        in_memory(table | {"things": [object()] * 2}).values(text)
