"""Cohorts that come with lesionflow, for `path: example:NAME`."""

import pandas as pd

from lesionflow.errors import InputError, suggestion


def wisconsin() -> pd.DataFrame:
    """Wolberg, Street and Mangasarian's breast cancer table, as scikit-learn ships it."""
    from sklearn.datasets import load_breast_cancer

    source = load_breast_cancer()
    return pd.DataFrame(source.data, columns=source.feature_names).assign(diagnosis=source.target_names[source.target])


EXAMPLES = {"wisconsin": wisconsin}


def example_table(name: str) -> pd.DataFrame:
    if name not in EXAMPLES:
        raise InputError(f"data.path: there is no example {name!r}. {suggestion(name, EXAMPLES)}")
    return EXAMPLES[name]()
