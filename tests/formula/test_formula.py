import math
import random
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ntuples import computed, write_arrays

from rootcv import Folds, RootCVError, RootCVWarning, Sample, load
from rootcv.data.provenance import Recipe
from rootcv.io.columns import stream
from rootcv.io.paths import Location
from rootcv.io.tree import open_tree

NAN = math.nan
COLUMNS = {
    "a": [2, 2, 1],
    "z": [1.0, -1.0, 0.0],
    "f": np.float32([0.1, 0.5, NAN]),
    "u": np.uint32([1, 2, 3]),
    "pt": [[50.0, 30.0], [], [20.0]],
    "idx": [[1, 0], [], [-1]],
    "fixed": np.arange(6).reshape(3, 2),
    "b-tag": [1, 0, 1],
    "channel": ["e-e", "µ–µ", ""],
}


@pytest.fixture(scope="module", params=["TTree", "RNTuple"])
def either(request, tmp_path_factory):
    return write_arrays(tmp_path_factory.mktemp("formula") / "a.root", request.param, 2, **COLUMNS)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return write_arrays(tmp_path_factory.mktemp("formula") / "a.root", **COLUMNS)


def value(path, text, **aliases):
    return computed(path, [text], aliases=aliases)[text].tolist()


VALUES = {
    "a==2 && z>0": [1, 0, 0],
    "pt[0]": [50, NAN, 20],
    "Alt$(pt[1],-1)": [30, -1, -1],
    "Sum$(pt>25)": [2, 0, 0],
    "pt[idx[0]]": [30, NAN, NAN],
    "Sum$(pt[idx]*Iteration$)": [50, 0, 0],
    "@pt.size() + pt@.size() + pt.size() + Length$(pt)": [8, 0, 4],
    "Max$(-pt)": [-30, 0, -20],
    "MinIf$(pt, pt>25)": [30, 0, 0],
    "Sum$(fixed + Alt$(pt, 100))": [81, 205, 129],
    "Sum$(fixed + pt)": [81, 0, 24],
    "fixed[1]": [1, 3, 5],
    "Entry$ + Entries$": [3, 4, 5],
    "u - 5": [-4, -3, -2],
    "a / z + sqrt(z) + log(z)": [3, -1, 0],
    "-a^2 + 2**-1": [-3.5, -3.5, -0.5],
    "-7 % 3 + (a % 0)": [-1, -1, -1],
    "(u & 2) + (1 << a)": [4, 6, 4],
    "a>1 & z>0 | u==3": [1, 0, 1],
    "a==1 ? 10 : z>0 ? 20 : 30": [20, 30, 10],
    "TVector2::Phi_mpi_pi(z + 4*pi)": [1, -1, 0],
    "b-tag": [1, 0, 1],
    "2*`b-tag`": [2, 0, 2],
    # A missing element matters only where it could change the result; NaN is as in C.
    "z<0 || pt[0]>25": [1, 1, 0],
    "pt[0]>25 || z<0": [1, 1, 0],
    "pt[1]>25 && z>=0": [1, 0, NAN],
    "!(pt[0]>25)": [0, NAN, 1],
    "z<0 ? -1 : pt[0]": [50, -1, 20],
    "pt[0]>25 ? 1 : 2": [1, NAN, 2],
    "!(f>0.3) + TMath::IsNaN(f)": [1, 0, 2],
    # As people type and paste.
    "a\n\t* 2 \\\r\n +\u00a0z\u200b": [5, 3, 2],
    "−a – 1e−1": [-2.1, -2.1, -1.1],
    "1.f + 1e3 + .5 + 0x1F + 2. + 10UL + 010": [1054.5] * 3,
    "(f > 0.1) + 2*(f > 0.1f)": [1, 3, 0],
    "(double)a/(float) u + double(z)": [3, 0, 1 / 3],
    " a ": [2, 2, 1],
    "a × 2 ∗ u — zˆ2 ‐ 1": [2, 6, 5],
    "(a ≥ 2) + 2*(u ≤ 1) + 4*(z ≠ 0)": [7, 5, 0],
    "a > = 2 & & z ! = 1 | | u = = 3": [0, 1, 1],
    "TMath :: Abs ( z ) + Sum $ ( pt ) + ﬂoor(f > 0)\u00ad\u202c": [82, 2, 20],
    "@pt->size() + fmax(z, 0) + LocalEntries$": [6, 3, 4],
    "pt[Length$(pt) - 1]": [30, NAN, 20],
    'channel == "e-e"': [1, 0, 0],
    '"" != channel && a > 0': [1, 1, 0],
    "channel==“µ–µ”": [0, 1, 0],
    'strstr(channel, "-e")': [1, 0, 0],
}


def test_values(either):
    for text, found in computed(either, list(VALUES)).items():
        np.testing.assert_allclose(found, VALUES[text], atol=1e-14, err_msg=text)


def test_selected_rows_get_the_values_that_they_have_among_all(path):
    with open_tree(Location(str(path))) as tree:
        (chunk,) = stream(tree, None, VALUES)
        for text in VALUES:
            for rows in map(np.intp, ([], [1], [0, 2], [1, 2])):
                np.testing.assert_array_equal(chunk.values(text, rows), chunk.values(text)[rows])


@pytest.mark.parametrize(
    ("text", "message", "pointed"),
    [
        ("a > 1 &&", "ends too early", ""),
        ("sqrt(a", "never closed", ""),
        ("a + 1)", "No bracket is open", ")"),
        ("a=1", "Write ==", "=1"),
        ("a=>1", "Write <= or >=", "=>1"),
        ("a>1 and z>0", "Write &&", "and z>0"),
        ("a>1 or z>0", r"Write \|\|", "or z>0"),
        ("not a", "for 'not'", "a"),
        ("a==true", "Write 1 for true", "true"),
        ("kFALSE", "Write 0", "kFALSE"),
        ('a=="ee"', "branch of strings", '"ee"'),
        ("“a > 1”", "takes no quotes", "“a > 1”"),
        ("channel=='ee'", "double quotes", "'ee'"),
        ("channel > 1", "not one number", "channel > 1"),
        ("a>1 &amp;&amp; z>0", "HTML", ";&amp; z>0"),
        ("a, z", "as a list", ", z"),
        ("2a", "operator may be missing", "a"),
        ("(int)z", "ROOT ignores the cast", "(int)z"),
        ("a +\n\tPt[0]", "no branch 'Pt'. Did you mean 'pt'", "Pt[0]"),
        ("TMath::sqrt(a)", "Did you mean 'TMath::Sqrt'", "TMath::sqrt(a)"),
        ("1+atan2(a)", "takes 2", "atan2(a)"),
        ("pt.Eta()", "a method", "pt.Eta()"),
        ("b-tag>0", "`b-tag`", "b-tag>0"),
        ("a[0]", "not an array", "a[0]"),
        ("@a.size()", "not an array", "a.size()"),
        ("pt[0][1]", "too many indices", "pt[0][1]"),
        ("0<z<2", r"a<b && b<c, or \(a<b\)<c or a<\(b<c\)", "<2"),
        ("a^2^3", r"\(a\^b\)\^c or a\^\(b\^c\)", "^3"),
        ("a%2*3", r"\(a%b\)\*c or a%\(b\*c\)", "%2*3"),
        ("a%3%2", "parentheses", "%2"),
        ("a&2==2", r"\(a&b\)==c or a&\(b==c\)", "&2==2"),
        ("1<<a+1", "parentheses", "<<a+1"),
        ("a>>1>>1", "parentheses", ">>1"),
    ],
)
def test_errors_name_the_cause_and_point_at_it(path, text, message, pointed):
    with pytest.raises(RootCVError, match=message) as caught:
        value(path, text)
    *_, line, pointer = str(caught.value).split("\n")
    assert line[pointer.index("^") :] == pointed


def test_an_element_with_a_default_inside_a_loop_is_roots_and_warns(path):
    with pytest.warns(RootCVWarning, match="first element only"):
        assert value(path, "Sum$(pt * Alt$(pt[1], 1))") == [50 * 30 + 30, 0, 20]
    assert value(path, "Sum$(pt * (Length$(pt) > 1 ? pt[1] : 1))") == [80 * 30, 0, 20]


def test_aliases(path):
    aliases = {"lead": "p[0]", "p": "pt", "sum": "a+z", "tag": "b-tag"}
    assert value(path, "2*sum + Alt$(lead, tag) + @p.size()", **aliases) == [58, 2, 23]
    for text, aliases, message in [
        ("x", {"x": "y+1", "y": "2*x"}, "x -> y -> x"),
        ("x", {"x": "1+nope"}, r"alias x = 1\+nope\n {16}\^"),
        ("x[0]", {"x": "2*pt"}, "alias of a plain array"),
    ]:
        with pytest.raises(RootCVError, match=message):
            value(path, text, **aliases)


def test_strings_in_arrays_and_behind_aliases(tmp_path):
    path = write_arrays(
        tmp_path / "a.root", "RNTuple", paths=[["mu", "e"], [], ["e"]], nested=[[[1, 2]], [], [[]]]
    )
    assert value(path, 'Sum$(fired == "e") + Alt$(paths[0] != "e", 5)', fired="paths") == [2, 5, 1]
    assert value(path, "Alt$(nested[0].size(), -1)") == [2, -1, 0]
    for text, message in {'p[p[0]]=="e"': "not one number", "nested.size()": "outer"}.items():
        with pytest.raises(RootCVError, match=message):
            value(path, text, p="paths")


def test_long_real_formulas(path):
    terms = [f"(z>{-k - 0.5} || a=={k + 3})" for k in range(900)]
    as_tcut_joins = "(" * 899 + terms[0] + "".join(f")&&({term})" for term in terms[1:])
    for text in (" && ".join(terms), as_tcut_joins):
        assert value(path, text) == [1, 0, 1]
    assert value(path, "+".join(["a-z"] * 2000)) == [2000, 6000, 2000]
    assert value(path, "".join(f"u=={k} ? {k * k} : " for k in range(900, 0, -1)) + "0") == [
        1,
        4,
        9,
    ]
    assert value(path, "abs(" * 99 + "z" + ")" * 99) == [1, 1, 0]
    assert value(path, "Sum$(" * 98 + "pt" + ")" * 98) == [80, 0, 20]


@pytest.mark.parametrize(
    ("text", "aliases", "message"),
    [
        ("a+" * 25_000 + "a", {}, "limit is 50000"),
        ("abs(" * 5000 + "a" + ")" * 5000, {}, "100 levels"),
        ("-" * 20_000 + "a", {}, "100 levels"),
        ("9" * 5000, {}, "too many digits"),
        ("x0", {f"x{k}": f"x{k + 1}" for k in range(2000)}, "100 levels"),
        ("x30", {"x0": "a"} | {f"x{k + 1}": f"x{k}*x{k}" for k in range(30)}, "operations"),
    ],
    ids=["length", "calls", "signs", "digits", "alias chain", "alias growth"],
)
def test_limits(path, text, aliases, message):
    with pytest.raises(RootCVError, match=message) as caught:
        value(path, text, **aliases)
    assert len(str(caught.value)) < 300


@pytest.mark.filterwarnings("ignore:Inside .* Alt")
def test_fuzzed_text_gives_values_or_our_error(path):
    words = (
        "a z f u pt idx fixed 0 1 2 .5 1e308 0x Entry$ Iteration$ Length$ pi é "
        "+ - * / % ^ ** & | && || ! < >= == << >> ? : ( ) [ ] [] [0] , . @ ` := :: \\ \0 "
        'Sum$( Alt$( MaxIf$( int( max( floor( .size() channel " "e" strstr( -> .Pt()'
    )
    pieces = [*words.split(), " ", "\n"]
    rng, evaluated = random.Random(0), 0
    with open_tree(Location(str(path))) as tree:
        (chunk,) = stream(tree, None, raw=COLUMNS)
        for _ in range(6000):
            text = rng.choice(["", *VALUES])
            for _ in range(rng.randint(1, 2)):
                at = rng.randint(0, len(text))
                text = text[:at] + rng.choice(pieces) + text[at + rng.randint(0, 2) :]
            try:
                assert chunk.values(text).shape == (3,)
                evaluated += 1
                assert chunk.event_ids(Recipe((), text), slice(None)).shape == (3,)
            except RootCVError:
                pass
    assert evaluated > 300


@given(st.text(max_size=30))
def test_any_text_gives_values_or_our_error(path, text):
    try:
        assert len(value(path, text)) == 3
    except RootCVError as error:
        assert str(error)


IDS = [2**64 - 2, 2**63 + 2, 2**53 + 2, 2**53 + 6, 10, 0]
EXACT = {
    "event / 2": lambda e, s: e // 2,
    "(event + 1 - 1) / 2": lambda e, s: e // 2,
    "(odd - 1) / 2": lambda e, s: e // 2,
    "(abs(signed) - 0) / 2": lambda e, s: abs(s) // 2,
    "event % 1000": lambda e, s: e % 1000,
    "signed % 7": lambda e, s: -(-s % 7),
    "int(signed / 7)": lambda e, s: int(Fraction(s, 7)),
    "floor(signed / 7)": lambda e, s: s // 7,
    "int(event * 0.1)": lambda e, s: e // 10,
    "(odd / 4) % 5": lambda e, s: (e + 1) // 4 % 5,
    "7*1e17 + (event >> 8)": lambda e, s: 7 * 10**17 + (e >> 8),
    "(1 << 62) | (odd & 0xFF)": lambda e, s: 2**62 | ((e + 1) & 255),
    "10^18 + event % 3": lambda e, s: 10**18 + e % 3,
    "odd > event ? signed : 0": lambda e, s: s,
    "Alt$(many[0], 1) - 1": lambda e, s: e,
    "int(sqrt(16) * 2.5) + signed": lambda e, s: 10 + s,
}


@pytest.fixture(scope="module")
def big_ids(tmp_path_factory):
    event = np.uint64(IDS)
    return write_arrays(
        tmp_path_factory.mktemp("ids") / "ids.root",
        event=event,
        odd=event + 1,
        signed=[-(e // 4 * 2) for e in IDS],
        many=(event + 1)[:, None],
        rounded=np.float32(event),
    )


def event_ids(path, formula, cut=None):
    data = load(Sample(path, weight="2"), path, "1", event_id=formula, cut=cut)
    return data.event_id[data.y == 1].tolist()


@pytest.mark.parametrize("formula", EXACT)
def test_event_ids_are_exact(big_ids, formula):
    expected = [EXACT[formula](e, -(e // 4 * 2)) for e in IDS]
    assert event_ids(big_ids, formula) == expected
    assert event_ids(big_ids, formula, "Entry$ > 1") == expected[2:]  # these all fit int64


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("odd / 2", r"at entry 0 .*int\(odd / 2\)"),
        ("event * 2", "must fit"),
        ("sqrt(event)", "through real numbers"),
        ("rounded / 2", "float32"),
        ("many[1]", "no value at entry 0"),
        ("event ^ 100000", "far beyond"),
    ],
)
def test_inexact_event_ids_are_refused(big_ids, formula, message):
    with pytest.raises(RootCVError, match=message):
        event_ids(big_ids, formula)


@pytest.mark.parametrize(("offset", "given"), [(0, "event"), (1, "event"), (1, "event % 3")])
def test_the_formula_that_an_empty_fold_suggests_works(tmp_path, offset, given):
    ids = 2**60 + offset + 2 * np.arange(40, dtype=np.uint64).reshape(2, 20)
    paths = [write_arrays(tmp_path / f"{i}.root", event=ids[i]) for i in (0, 1)]
    folds = Folds.by_event(5 if "%" in given else 2)
    with pytest.raises(RootCVError, match="would be empty") as caught:
        folds.assign(load(*paths, "1", event_id=given))
    suggested = str(caught.value).split('"')[1]
    fold = folds.assign(load(*paths, "1", event_id=suggested))
    assert set(np.bincount(fold)) == {40 // folds.k}
