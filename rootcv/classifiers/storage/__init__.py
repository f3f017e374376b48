"""Trained classifiers as bytes and back, without pickle."""
