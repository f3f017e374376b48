"""Seeded studies of how often the diagnostics and errors are right."""
