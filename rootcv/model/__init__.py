"""From trained folds to scores: scorers, the fold rule and prediction."""
