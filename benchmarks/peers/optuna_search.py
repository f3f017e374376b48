"""Nested tuning as a careful user writes it with LightGBM and Optuna."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.model_selection import StratifiedKFold

from benchmarks.peers import boosters
from benchmarks.peers.boosters import Forest
from benchmarks.peers.events import Events
from benchmarks.registry import require
from benchmarks.timing import Contender
from rootcv import BDT, Range
from rootcv.tuning.defaults import default_space

# rootcv settles the learning rate outside its search; the usual way is to search it too.
SPACE = default_space(BDT(), variables=[]) | {"learning_rate": Range(0.02, 0.3, log=True)}


@dataclass(frozen=True)
class Search:
    """Tunes on a fold's training events, refits on them all, and judges on the fold."""

    trials: int = 30
    inner_folds: int = 3
    max_trees: int = 2000
    patience: int = 50
    # The AUC sorts the validation events, which costs about as much as growing a tree.
    trees_per_check: int = 10
    seed: int = 0

    def __call__(self, train: Events, test: Events, threads: int) -> float:
        return boosters.lightgbm_roc(self.best_forest(train, threads), train, test, threads)

    def best_forest(self, train: Events, threads: int) -> Forest:
        import optuna

        splits = self._binned_splits(train, threads)

        def objective(trial: optuna.Trial) -> float:
            settings = {}
            for name, span in SPACE.items():
                suggest = trial.suggest_int if isinstance(span.low, int) else trial.suggest_float
                settings[name] = suggest(name, span.low, span.high, log=span.log)
            auc, n_trees = self._grow(Forest(self.max_trees, **settings), splits, threads)
            trial.set_user_attr("n_trees", n_trees)
            return auc

        optuna.logging.set_verbosity(optuna.logging.WARNING)
        sampler = optuna.samplers.TPESampler(seed=self.seed)
        study = optuna.create_study(direction="maximize", sampler=sampler)
        study.optimize(objective, n_trials=self.trials)
        return Forest(study.best_trial.user_attrs["n_trees"], **study.best_params)

    def _binned_splits(self, events: Events, threads: int) -> list[tuple[Any, Any]]:
        folds = StratifiedKFold(self.inner_folds, shuffle=True, random_state=self.seed)
        splits = []
        for train_rows, valid_rows in folds.split(events.X, events.y):
            train, valid = events[train_rows].for_training(), events[valid_rows]
            binned = boosters.lightgbm_dataset(train, Forest.max_bins, threads)
            weight = valid.weight_unless_uniform()
            held_out = binned.create_valid(valid.X, valid.y, weight, params=binned.params)
            splits.append((binned, held_out.construct()))
        return splits

    def _grow(
        self, forest: Forest, splits: list[tuple[Any, Any]], threads: int
    ) -> tuple[float, int]:
        """Grow the inner folds together; give the best mean AUC and its number of trees."""
        import lightgbm

        models = []
        for train, valid in splits:
            parameters = boosters.lightgbm_parameters(forest, train.num_data(), threads)
            models.append(lightgbm.Booster(parameters, train).add_valid(valid, "valid"))
        best_auc, best_length = -np.inf, 0
        for length in range(self.trees_per_check, forest.n_trees + 1, self.trees_per_check):
            for model in models:
                for _ in range(self.trees_per_check):
                    model.update()
            auc = float(np.mean([model.eval_valid()[0][2] for model in models]))
            if auc > best_auc:
                best_auc, best_length = auc, length
            elif length - best_length >= self.patience:
                break
        return best_auc, best_length


def contender(search: Search, data: Any, fold: np.ndarray) -> Contender:
    require("lightgbm", "optuna")
    small = replace(search, trials=1, max_trees=search.trees_per_check)
    layout = boosters.FOLDS_IN_PROCESSES
    return boosters.contender("LightGBM + Optuna", search, small, data, fold, layout)
