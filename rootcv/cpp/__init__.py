"""Trained folds as C++ source."""
