"""Speed, memory and quality of rootcv beside its peers: `python -m benchmarks --help`."""
