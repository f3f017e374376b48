"""Nested tuning: search space, figures of merit, optimizers and the result."""
