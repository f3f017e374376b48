"""Formulas against ROOT: values recorded from it, and random formulas run through it."""

import json
import random

import awkward as ak
import numpy as np
import pytest
from ntuples import computed, write_arrays

from rootcv import RootCVError, Sample, load
from rootcv.formula.functions import FUNCTIONS
from rootcv.formula.nodes import Fault
from rootcv.formula.parser import parse

# What we refuse, with the parenthesised form that is ROOT's reading.
REFUSED = {
    "2^3^2": "(2^3)^2",
    "NPrimaryVertices%4*3": "NPrimaryVertices%(4*3)",
    "NPrimaryVertices&3==2": "NPrimaryVertices&(3==2)",
    "0<MET_px<20": "0<(MET_px<20)",
}
# Where ROOT gives no value because an element is missing that does not matter.
SETTLED = {"NJet==0||Jet_E[0]>50": 1, "NJet>0&&Jet_E[0]>50": 0, "NJet>0?Jet_E[0]:-1": -1}
# ROOT reads a NaN past the end of an array of one element; we stop at the shorter array.
OVERRUN = "Length$(Jet_Px+Muon_Px)"


@pytest.fixture(scope="module")
def recorded(real_data, reference):
    record = json.loads((reference / "formulas.json").read_text())

    def ours(*formulas):
        found = computed(real_data / record["file"], formulas, aliases=record["aliases"])
        return [found[text][: record["n_entries"]] for text in formulas]

    return record, ours


def test_recorded_values_per_event(recorded):
    record, ours = recorded
    items = [item for item in record["formulas"] if item["kind"] == "scalar"]
    found = ours(*(REFUSED.get(item["expr"], item["expr"]) for item in items))
    for item, values in zip(items, found, strict=True):
        text = item["expr"]
        expected = [SETTLED.get(text, "nan") if v is None else v for v in item["values"]]
        if text == OVERRUN:
            expected = np.minimum(*ours("NJet", "NMuon"))
        np.testing.assert_allclose(values, np.array(expected, float), rtol=1e-14, err_msg=text)
    for text in [*REFUSED, *record["rejected"]]:
        with pytest.raises(RootCVError):
            ours(text)


def test_recorded_values_per_element(recorded):
    record, ours = recorded
    for item in record["formulas"]:
        if item["kind"] == "jagged":
            text = item["expr"]
            with pytest.raises(RootCVError, match=r"\[0\].*Sum\$.*Max\$"):
                ours(text)
            picks = [f"MaxIf$({text}, Iteration$=={i})" for i in range(6)]
            lengths, *elements = ours(f"Length$({text})", *picks)
            for entry, values in enumerate(item["values"]):
                expected = [value for value in values or [] if value != "nan"]
                found = [element[entry] for element in elements[: int(lengths[entry])]]
                assert found == pytest.approx(expected, rel=1e-14), text


class Generator:
    """Formulas with as few parentheses as chance gives, so that precedence is tested too."""

    def __init__(self, seed, functions):
        self.rng, self.functions = random.Random(seed), functions

    def formula(self, depth, leaves):
        pick = self.rng.choice
        if depth == 0:
            return pick([pick(leaves), pick(leaves), pick(["0", "1", "2", "3", "0.1", "2.5e1"])])
        a, b, c = (self.formula(self.rng.randrange(depth), leaves) for _ in range(3))
        whole = pick(["n", "u", "Entry$", "nj", "7"])
        inner = self.formula(depth - 1, ["j", "q", "j", "x", "j[0]"])
        forms = [f"{a}{op}{b}" for op in "+-*/+-*/"] + [
            f"{a}{pick(['<', '<=', '>', '>=', '==', '!='])}{b}",
            f"{a}{pick(['&&', '||'])}{b}",
            f"({a})",
            f"(-{a})",
            f"!({a})",
            f"({a}?{b}:{c})",
            f"{pick(['min', 'max', 'TMath::Min', 'TMath::Max'])}({a},{b})",
            f"{pick(['abs', 'sqrt', 'sign', 'sq', 'floor'])}({a})",
            f"int({pick(leaves)}*{pick(['3', '1e10'])})",
            f"({whole}*3%{pick([2, 3, 7])})",
            f"(u{pick(['&', '|', '<<', '>>'])}{pick(['1', '3', 'nj'])})",
            f"Alt$({pick(['j[1]', 'v[2]', 'j[0]/j[2]'])},{pick('xyn')})",
        ]
        forms += [f"v[{pick(['b', 'nj%3', 'Max$(q)%3'])}]"]
        if self.functions:
            name = pick(self.functions)
            forms += [f"{name}({','.join([a, b, c][: FUNCTIONS[name].arity])})"] * 6
            forms += [f"{pick(leaves)}{pick(['^', '**'])}{pick(['2', '-1', '0.5', 'n'])}"]
        if "j" not in leaves:
            inner = inner.replace("j[0]", "y")
            forms += [f"{pick(['Sum$', 'Max$', 'Min$', 'Length$'])}(j*({inner}))"] * 2
            forms += [f"{pick(['MaxIf$', 'MinIf$'])}(j,q>{pick('012')})"]
        return pick(forms)

    def accepted(self, count):
        found = {}
        while len(found) < count:
            text = self.formula(4, ["x", "y", "n", "b", "v[1]"])
            try:
                found[text] = parse(text)
            except Fault as fault:
                assert "parentheses" in fault.cause
        return list(found)


@pytest.fixture
def judge(tmp_path, run_root):
    rng, n = np.random.default_rng(0), 40
    counts = rng.integers(0, 5, n)
    path = write_arrays(
        tmp_path / "random.root",
        x=rng.normal(0, 2, n),
        y=rng.normal(0, 5, n).astype(np.float32),
        n=rng.integers(-3, 4, n, np.int8),
        u=rng.integers(0, 2**32, n, np.uint32),
        b=rng.random(n) < 0.5,
        v=rng.normal(size=(n, 3)),
        j=ak.unflatten(rng.normal(0, 9, counts.sum()).astype(np.float32), counts),
        q=ak.unflatten(rng.integers(0, 4, counts.sum(), np.int32), counts),
    )

    def compare(formulas):
        (tmp_path / "formulas.json").write_text(json.dumps(formulas))
        run_root("""
import json
ROOT.gInterpreter.Declare('''
std::vector<double> values(TTree* tree, const char* text) {
    TTreeFormula formula("f", text, tree);
    std::vector<double> found;
    for (int i = 0; formula.GetNdim() && i < tree->GetEntries(); ++i) {
        tree->GetEntry(i);
        found.push_back(formula.GetNdata() ? formula.EvalInstance(0) : NAN);
    }
    return found;
}''')
file = ROOT.TFile("random.root")
found = {text: list(ROOT.values(file["t"], text)) for text in json.load(open("formulas.json"))}
json.dump(found, open("values.json", "w"))
""")
        theirs = json.loads((tmp_path / "values.json").read_text())
        ours = computed(path, formulas)
        return {text: (ours[text], np.array(theirs[text])) for text in formulas if theirs[text]}

    return compare


@pytest.mark.root
@pytest.mark.filterwarnings("ignore:Inside .* Alt")
def test_random_formulas_agree_with_root(judge):
    functions = [name for name in FUNCTIONS if name not in ("double", "float")]
    singly = [
        f"{name}({','.join(args[: FUNCTIONS[name].arity + extra])})"
        for name in functions
        for args in (["x", "n", "y", "b"], ["n/2", "x", "y", "b"], ["y*9", "nj", "y", "b"])
        for extra in {0, FUNCTIONS[name].optional}
    ] + [
        "Sum$(j+Alt$(v,9))",
        "Sum$(v+Alt$(j,9))",
        "Alt$(j,-1)",
        "Sum$(j*v[Alt$(q[0],1)%3])",
        "Sum$(j*Iteration$/Length$)",
    ]
    smooth = ["log", "exp", "acos", "atan2", "pow", "tanh", "TMath::Sqrt", "TMath::Log", "hypot"]
    plain, mixed = Generator(1, []).accepted(600), Generator(2, smooth).accepted(400)
    results = judge([*singly, *plain, *mixed])
    assert set(singly) <= set(results)
    assert len(results) > 0.95 * len({*singly, *plain, *mixed})  # ROOT fails to compile a few
    wrong = []
    for text, (ours, theirs) in results.items():
        # Without transcendental functions, every bit must agree.
        tolerance = 0 if text in plain else 1e-9
        if not np.allclose(ours, theirs, rtol=tolerance, atol=tolerance * 1e-3, equal_nan=True):
            k = np.flatnonzero(~np.isclose(ours, theirs, tolerance, tolerance * 1e-3, True))[0]
            wrong.append(f"{text} {k} {ours[k]} {theirs[k]}")
    assert not wrong, "\n".join(sorted(wrong, key=len)[:60])


@pytest.mark.root
def test_a_tree_that_root_wrote(tmp_path, run_root):
    """Nested vectors, matrices, leaf lists, packed floats, aliases and friends."""
    formulas = [
        *("Sum$(vv)", "Sum$(vv[0])", "Sum$(vv[][0])", "Alt$(vv[1][0],-1)", "Sum$(vv*w)"),
        *("@vv.size()", "Length$(vv)", "Max$(vv-vv[0][0])", "m[1][2]", "Sum$(m[][1])"),
        *("Sum$(m*m)", "ll.a+ll.k", "Sum$(ll.c)", "a", "packed", "half", "named.other", "other"),
        *("twice+1", "Sum$(short)", "Alt$(short[1],0)", "extra*a", "f.extra", "Sum$(w[order])"),
        *("Sum$(flags)", "a*2"),
    ]
    printed = run_root(f"""
import json
ROOT.gInterpreter.ProcessLine('''{{
TFile file("made.root", "recreate");
TTree tree("t", ""), pal("f", "");
std::vector<std::vector<double>> vv; std::vector<double> w; std::vector<int> order;
std::vector<bool> flags;
float m[2][3], other, extra; struct {{ double a; int k; float c[2]; }} ll;
Double32_t packed; Float16_t half;
tree.Branch("vv", &vv); tree.Branch("w", &w); tree.Branch("order", &order);
tree.Branch("flags", &flags); tree.Branch("m", m, "m[2][3]/F");
tree.Branch("ll", &ll, "a/D:k/I:c[2]/F"); tree.Branch("named", &other, "other/F");
tree.Branch("packed", &packed, "packed/d[0,1,12]"); tree.Branch("half", &half, "half/f");
pal.Branch("extra", &extra);
tree.SetAlias("twice", "2*ll.a"); tree.SetAlias("short", "w"); tree.SetAlias("a", "99");
tree.SetAutoFlush(7);
for (int i = 0; i < 30; ++i) {{
    vv.assign(1 + i % 3, {{}}); w.clear(); order.clear(); flags.assign(i % 4, i % 3);
    for (auto& v : vv) {{
        for (int k = gRandom->Integer(3); k >= 0; --k) v.push_back(gRandom->Gaus());
        order.insert(order.begin(), w.size()); w.push_back(gRandom->Gaus());
    }}
    for (auto& row : m) for (auto& x : row) x = gRandom->Gaus();
    ll = {{gRandom->Gaus(), i, {{1.f * i, 2.f}}}};
    other = -i; extra = i * i; packed = gRandom->Rndm(); half = gRandom->Gaus();
    tree.Fill(); pal.Fill();
}}
file.Write();
}}'''.replace("\\n", " "))
file = ROOT.TFile("made.root")
tree = file["t"]
tree.AddFriend("f")
found = []
for text in {formulas!r}:
    n = tree.Draw(text, "", "goff")
    found.append([tree.GetV1()[i] for i in range(n)])
print(json.dumps(found))
""")
    path = tmp_path / "made.root"
    samples = (Sample(path, "t", friends=f"{path}:f", weight=w) for w in ("1", "2"))
    data = load(*samples, "a", spectators=formulas)
    for text, expected in zip(formulas, json.loads(printed), strict=True):
        np.testing.assert_allclose(data.spectators[text][:30], expected, rtol=1e-6, err_msg=text)
