"""Leak-free nested evaluation of classifiers on small cohorts."""
