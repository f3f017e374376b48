"""The neural network: its kernels, its training and its scikit-learn estimators."""
