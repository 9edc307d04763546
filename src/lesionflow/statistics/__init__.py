"""Figures and their intervals, from held-out scores and calls. docs/statistics.md has the formulas."""
