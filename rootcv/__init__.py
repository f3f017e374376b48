"""Cross-validation and Minuit tuning of classifiers on ROOT files."""

import lazy_loader

__version__ = "0.2.0"

# The names of __init__.pyi load on first use: numba, scikit-learn and uproot take seconds.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
