"""Finding, reading and writing ROOT files: the only part of rootcv that imports uproot."""
