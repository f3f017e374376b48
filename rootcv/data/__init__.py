"""Events in memory: the dataset, its task, event ids, weights and folds."""
