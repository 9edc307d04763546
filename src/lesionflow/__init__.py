"""Leak-free nested evaluation of classifiers on small cohorts."""

from importlib import import_module
from typing import Any

_PUBLIC = {
    "TunedClassifier": "estimator",
    "load_model": "api",
    "read_spectra": "api",
    "InputError": "errors",
    "SNAKEFILE": "sources",
}
__all__ = [*_PUBLIC]


def __getattr__(name: str) -> Any:
    """On first use, as every job imports this package and scikit-learn takes a second."""
    if name not in _PUBLIC:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_PUBLIC[name]}"), name)
