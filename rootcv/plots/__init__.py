"""Figures of datasets, results and diagnostics.

Each function draws on `ax`, or else on a new pyplot figure, and returns the axes. None changes
matplotlib's settings: fonts, ticks and sizes follow the style in force, such as mplhep's.
"""

import lazy_loader

# The names of __init__.pyi load on first use, and matplotlib with them.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
