"""Writes layouts.root, and in layouts.json what ROOT's `Draw` reads from it. Needs PyROOT."""

import json
from pathlib import Path

import ROOT

HERE = Path(__file__).parent
PACKED = {
    "jagged": "[n]/d[0,100,20]",
    "fixed": "[3]/d[0,100,20]",
    "both": "[n][2]/d[0,100,20]",
    "mantissa": "[n]/f[0,0,10]",
    "short_double": "[3]/d[0,0,10]",
    "long_mantissa": "[n]/d[0,0,20]",
    "half": "[n]/f",
    "half_fixed": "[3]/f[-50,50]",
    "plain": "[n]/d",
    "one": "/d[0,100,20]",
    "one_half": "/f[0,0,10]",
    "angle": "/f[-pi,4*pi,12]",
    "turn": "/d[-twopi,twopi,16]",
}
FORMULAS = [
    *(f"Sum$({name})" for name in PACKED),
    *("Alt$(jagged[1], -1)", "fixed[2]", "Alt$(both[1][1], -1)"),
    *(
        text.replace("@", name)
        for name in ("split", "whole", "bypass")
        for text in ("Alt$(@[0].M(), -1)", "Sum$(@.Pt())", "Sum$(@.fE)", "Sum$(@.fP.fX)")
    ),
    "Sum$(split.fP.X())",
    *(f"Sum$(hits.{member})" for member in ("at.fX", "at.Mag()", "p.M()", "e", "es", "few")),
]

ROOT.gSystem.Load("libPhysics")
ROOT.gInterpreter.Declare("""
struct Hit : TObject {
    TVector3 at;
    TLorentzVector p;
    Double32_t e;     //[0,100,20]
    Double32_t es[2]; //[0,100,20]
    Float16_t few[2]; //[0,0,10]
    ClassDefInlineOverride(Hit, 1)
};
void fill(TTree &tree, std::vector<std::string> leaves) {
    int n;
    double doubles[6] = {10, 20, 30, 40, 50, 60};
    float floats[6] = {10, -20, 30, 40, 50, 60};
    tree.Branch("n", &n, "n/I");
    for (auto &leaf : leaves)
        tree.Branch(leaf.substr(0, leaf.find_first_of("[/")).c_str(),
                    leaf.find("/d") != leaf.npos ? (void *)doubles : (void *)floats, leaf.c_str());
    TClonesArray split("TLorentzVector"), whole("TLorentzVector"), bypass("TLorentzVector");
    TClonesArray hits("Hit");
    whole.BypassStreamer(false);
    tree.Branch("split", &split, 32000, 99), tree.Branch("hits", &hits, 32000, 99);
    tree.Branch("whole", &whole, 32000, 0), tree.Branch("bypass", &bypass, 32000, 0);
    for (int entry = 0; entry < 5; entry++) {
        n = (entry + 3) % 4;
        for (auto array : {&split, &whole, &bypass, &hits}) array->Clear();
        for (int i = 0; i < n; i++) {
            TLorentzVector p(1 + i, 2 - entry, 3, 10 + entry);
            for (auto array : {&split, &whole, &bypass}) new ((*array)[i]) TLorentzVector(p);
            auto hit = new (hits[i]) Hit;
            hit->at = p.Vect(), hit->p = p, hit->e = hit->es[0] = hit->few[0] = 10 + i;
            hit->es[1] = hit->few[1] = 20 + entry;
        }
        tree.Fill();
        doubles[0] -= 1.1, floats[0] -= 1.1;
    }
    tree.ResetBranchAddresses();
}
""")

with ROOT.TFile(str(HERE / "layouts.root"), "recreate"):
    tree = ROOT.TTree("t", "")
    ROOT.fill(tree, [name + leaf for name, leaf in PACKED.items()])
    tree.Write()
with ROOT.TFile(str(HERE / "layouts.root")) as file:
    tree, values = file["t"], {}
    for text in FORMULAS:
        values[text] = [tree.GetV1()[i] for i in range(tree.Draw(text, "", "goff"))]
(HERE / "layouts.json").write_text(json.dumps(values) + "\n")
