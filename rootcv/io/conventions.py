"""What the experiments' frameworks call the numbers of an event."""

_ENDINGS = ("", "number", "num", "no", "nr", "nb", "id")
_ATLAS = ("eventinfo.", "eventinfoauxdyn.")

# All in lower case and without underscores. Delphes and EDM4hep keep them in a collection of one.
IN_COLLECTIONS = {"event.number", "eventheader.eventnumber", "eventheader.runnumber"}
EVENT_NUMBERS = {
    *(stem + ending for stem in ("event", "evt") for ending in _ENDINGS),
    *(f"{prefix}eventnumber" for prefix in (*_ATLAS, "eventheader.")),
    "event.number",
}
RUN_NUMBERS = {
    *(f"run{ending}" for ending in _ENDINGS),
    *(f"{prefix}runnumber" for prefix in (*_ATLAS, "eventheader.")),
}
# LHCb's trees count the events of each job, and the candidates of each event.
EVENT_COUNTERS = {"eventinsequence"}
CANDIDATE_COUNTERS = {"ncandidate", "candidate"}
CANDIDATE_TOTALS = {"totcandidates", "ncandidates"}


def plain(branch: str) -> str:
    return branch.lower().replace("_", "")
