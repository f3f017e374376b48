"""Boosted decision trees on histograms, compiled with numba."""
