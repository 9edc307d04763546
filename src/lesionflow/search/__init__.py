"""Tuning and testing: the one fit-and-score path of inner folds, outer splits, permutations and final models."""
