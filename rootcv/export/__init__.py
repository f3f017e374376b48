"""Trained folds for other programs."""
