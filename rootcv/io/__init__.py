"""ROOT files and trees. No other layer imports uproot."""
