"""A `TClonesArray` of vectors that is not split, which uproot reads only an object at a time."""

import re
from typing import Any

import awkward as ak
import numpy as np
import uproot

# Each object starts with its length in bytes, its version and its TObject.
_START = [("length", ">u4"), ("", "V12")]
_THREE = np.dtype([*_START, ("fX", ">f8"), ("fY", ">f8"), ("fZ", ">f8")])
_LAYOUTS = {
    "TVector3": _THREE,
    "TLorentzVector": np.dtype([*_START, ("fP", _THREE), ("fE", ">f8")]),
}
_LENGTH_FOLLOWS = 0x40000000


class VectorClones:
    """Reads the objects of all entries at once, since each has the same length."""

    def __init__(self, name: str, header_bytes: int) -> None:
        self._name = name
        self._slot = np.dtype([("filled", "u1"), ("object", _LAYOUTS[name])])
        self.interpretation = uproot.AsJagged(uproot.AsDtype("u1"), header_bytes)

    @classmethod
    def of(cls, branch: Any) -> "VectorClones | None":
        """None for a branch that holds anything else."""
        if branch.classname != "TBranchObject" or branch.member("fClassName") != "TClonesArray":
            return None
        if not branch.num_entries:  # only an entry says what the array holds
            return cls("TLorentzVector", 0)
        first = branch.debug_array(0).tobytes()
        named = re.search(rb"[\x0a-\x11](TLorentzVector;4|TVector3;3)", first[:300])
        # After the name come the number of objects and the first index.
        return cls(named[1].decode()[:-2], named.end() + 8) if named else None

    @property
    def empty(self) -> Any:
        return self.objects(ak.unflatten(np.zeros(0, np.uint8), np.zeros(0, int)))

    def objects(self, entries: Any) -> Any:
        """From the bytes of each entry to its vectors."""
        counts, rest = np.divmod(ak.to_numpy(ak.num(entries)), self._slot.itemsize)
        if not rest.any():
            objects = ak.to_numpy(ak.flatten(entries)).view(self._slot)["object"]
            if (objects["length"] == _LENGTH_FOLLOWS + objects.itemsize - 4).all():
                return ak.unflatten(_records(objects, self._name), counts)
        raise ValueError("its TClonesArray has gaps or referenced objects. Write it split")


def _records(objects: Any, name: str) -> Any:
    members = {
        key: _records(objects[key], "TVector3") if key == "fP" else objects[key].astype(np.float64)
        for key in objects.dtype.names[len(_START) :]
    }
    return ak.zip(members, with_name=name)
