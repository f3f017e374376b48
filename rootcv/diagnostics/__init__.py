"""Answers, with uncertainties, to the questions that a review of a classifier asks."""
