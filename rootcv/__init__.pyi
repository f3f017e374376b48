from . import metrics as metrics
from . import plots as plots
from . import tmva as tmva
from . import toy as toy
from .bdt.estimator import BDT as BDT
from .bdt.estimator import BDTRegressor as BDTRegressor
from .classifiers.ensemble import Ensemble as Ensemble
from .classifiers.ensemble import EnsembleRegressor as EnsembleRegressor
from .classifiers.svm import SVM as SVM
from .core.errors import RootCVError as RootCVError
from .core.errors import RootCVWarning as RootCVWarning
from .data.dataset import Dataset as Dataset
from .data.folds import Folds as Folds
from .diagnostics.comparison import compare as compare
from .diagnostics.learning import learning_curve as learning_curve
from .loading.load import load as load
from .loading.sample import Sample as Sample
from .mlp.estimator import MLP as MLP
from .mlp.estimator import MLPRegressor as MLPRegressor
from .model.model import Model as Model
from .resultfile.read import read as read
from .tuning.result import TuneResult as TuneResult
from .tuning.space import Range as Range
from .tuning.tune import tune as tune
from .validation.loop import cross_validate as cross_validate
from .validation.result import CVResult as CVResult

__version__: str
