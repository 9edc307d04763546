"""What a fitted model relies on. Only the study's own splits are explained, never a permutation or a bootstrap."""
