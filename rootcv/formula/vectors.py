"""The methods of ROOT's three- and four-vectors, as formulas in the numbers that they store."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class VectorClass:
    """A method's formula may use the `members` and the other `methods`, by their names here."""

    members: dict[str, str]
    methods: dict[str, str]


_CARTESIAN = {
    "Px": "X",
    "Py": "Y",
    "Pz": "Z",
    "Pt": "sqrt(X*X + Y*Y)",
    "Perp": "Pt",
    "P": "sqrt(X*X + Y*Y + Z*Z)",
    "Phi": "atan2(Y, X)",
    "Theta": "atan2(Pt, Z)",
}
_CLASSIC = _CARTESIAN | {
    "Eta": "sq(Z/P) < 1 ? -0.5*log((1 - Z/P)/(1 + Z/P)) : sign(Z)*(Z != 0)*10e10",
    "PseudoRapidity": "Eta",
}
_GENERIC = _CARTESIAN | {"Eta": "Pt > 0 ? asinh(Z/Pt) : Z + sign(Z)*(Z != 0)*22756", "mass": "M"}
_POLAR = {
    "X": "Pt*cos(Phi)",
    "Y": "Pt*sin(Phi)",
    "Z": "Pt > 0 ? Pt*sinh(Eta) : Eta - sign(Eta)*(Eta != 0)*22756",
}
_ENERGY = {
    "T": "E",
    "Energy": "E",
    "M2": "E*E - (X*X + Y*Y + Z*Z)",
    "M": "sign(M2)*sqrt(abs(M2))",
    "Mt": "sign(E*E - Z*Z)*sqrt(abs(E*E - Z*Z))",
    "Et": "Pt > 0 ? E*Pt/P : 0",
    "Rapidity": "0.5*TMath::Log((E + Z)*(E - Z)^-1)",  # a power is not guarded
}
_FROM_MASS = {"M2": "M*abs(M)", "E": "sqrt(max(P*P + M2, 0))"}


def _generic(fields: str, methods: dict[str, str]) -> VectorClass:
    members = {name.replace("T", "E"): f"fCoordinates.f{name}" for name in fields.split()}
    methods = _GENERIC | _ENERGY | methods
    lower = {name.lower(): name for name in [*members, *methods] if not name.islower()}
    return VectorClass(members, lower | methods)


_CLASSES = {
    "TVector3": VectorClass({"X": "fX", "Y": "fY", "Z": "fZ"}, _CLASSIC | {"Mag": "P"}),
    "TLorentzVector": VectorClass(
        {"X": "fP.fX", "Y": "fP.fY", "Z": "fP.fZ", "E": "fE"}, _CLASSIC | _ENERGY | {"Mag": "M"}
    ),
    "PxPyPzE4D": _generic("X Y Z T", {}),
    "PxPyPzM4D": _generic("X Y Z M", _FROM_MASS),
    "PtEtaPhiE4D": _generic("Pt Eta Phi E", _POLAR),
    "PtEtaPhiM4D": _generic("Pt Eta Phi M", _POLAR | _FROM_MASS),
}


def vector_class(type_name: str) -> VectorClass | None:
    """For one of these classes or a vector of them. A class of the user's may mean other things."""
    for wrapper in ("std::", "vector<", "ROOT::Math::LorentzVector<ROOT::Math::"):
        type_name = type_name.removeprefix(wrapper)
    return _CLASSES.get(re.split("[<> ]", type_name)[0])
