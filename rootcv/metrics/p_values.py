"""The level of every test, and p-values as text."""

import math

LEVEL = 0.05  # the highest rate of false alarms that a verdict may have


def p_text(p_value: float) -> str:
    """A p-value for a table. Far tails of an approximation deserve no digits."""
    if math.isnan(p_value):
        return "not tested"
    return "< 1e-06" if p_value < 1e-6 else f"{p_value:.2g}"


def p_clause(p_value: float) -> str:
    """A p-value for a sentence."""
    text = p_text(p_value)
    return f"p {text}" if text.startswith("<") else f"p = {text}"
