"""Moving in from TMVA: its option strings and its weights files."""

from ..classifiers.fisher import Fisher
from .methods import method
from .weights_file import TMVAForest, read_weights

__all__ = ["Fisher", "TMVAForest", "method", "read_weights"]
