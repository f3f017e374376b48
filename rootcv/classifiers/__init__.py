"""The SVM, and one adapter that fits, scores and stores any estimator."""
