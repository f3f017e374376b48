"""Writes objects.root, and ROOT's values on it to objects.json. Run it here, with PyROOT."""

import json
from pathlib import Path

import ROOT

ROOT.gInterpreter.Declare("""
#include <Math/Vector4D.h>
void make() {
    TFile file("objects.root", "recreate");
    TTree main("main", ""), extra("extra", ""), reversed("reversed", ""), objects("objects", "");
    int uid; float sf, shadowed;
    for (TTree* tree : {&main, &extra, &reversed}) tree->Branch("uid", &uid);
    for (TTree* tree : {&extra, &reversed}) tree->Branch("sf", &sf);
    extra.Branch("shadowed", &shadowed);
    TLorentzVector p4; TVector3 p3; TClonesArray tracks("TParticle");
    ROOT::Math::PtEtaPhiMVector mass; ROOT::Math::PtEtaPhiEVector energy;
    ROOT::Math::PxPyPzMVector mixed; std::vector<ROOT::Math::XYZTVector> jets;
    objects.Branch("p4", &p4); objects.Branch("p3", &p3); objects.Branch("tracks", &tracks);
    objects.Branch("mass.", &mass); objects.Branch("energy.", &energy);
    objects.Branch("mixed.", &mixed); objects.Branch("jets", &jets);
    for (int i = 0; i < 6; ++i) {
        uid = i; sf = 10 * uid; shadowed = -i; main.Fill(); extra.Fill();
        uid = 5 - i; sf = 10 * uid; reversed.Fill();
        p4.SetXYZT(i * (i - 2.5), i * (3.5 - i), 2 * i - 3, 8);  // along the beam, then tachyons
        p3 = p4.Vect(); jets.clear(); tracks.Clear();
        for (int k = 0; k <= i % 3; ++k) {
            jets.emplace_back(p4.X(), p4.Y(), p4.Z() + k, 8);
            new (tracks[k]) TParticle();
        }
        mass = jets[0]; energy = jets[0]; mixed = jets[0];
        objects.Fill();
    }
    extra.BuildIndex("uid"); reversed.BuildIndex("uid");
    main.SetAlias("shadowed", "99"); main.AddFriend(&extra);
    file.Write();
}""")
ROOT.make()

SPATIAL = ["Px", "Py", "Pz", "Pt", "Eta", "Phi", "Theta"]
formulas = [f"p3.{method}()" for method in [*SPATIAL, "Mag"]] + [
    f"{name}.{method}()"
    for name in ("p4", "mass", "energy", "mixed", "jets[0]")
    for method in [*SPATIAL, "P", "E", "M", "M2", "Mt", "Et", "Rapidity"]
]
formulas += ["p4->Pt()", "p4.fP.fX", "mass.pt()", "Sum$(jets.Eta() > 0)", "Length$(jets)"]
formulas += ["Length$(tracks)", "@tracks.size()", "@tracks.GetEntries()"]
file = ROOT.TFile("objects.root")
tree, values = file["objects"], {}
for text in formulas:
    count = tree.Draw(text, "", "goff")
    values[text] = [float(f"{tree.GetV1()[i]:.9g}") for i in range(count)]
Path("objects.json").write_text(json.dumps(values) + "\n")
