"""Every table of a study, by file name."""

from collections.abc import Callable

import pandas as pd

from lesionflow.csv_writer import csv_bytes
from lesionflow.tables import cases, performance, tuning
from lesionflow.tables.study import Study
from lesionflow.tables.summary import summary

TABLES: dict[str, Callable[[Study], pd.DataFrame | performance.Rows]] = {
    "metrics": performance.metrics,
    "apparent": performance.apparent,
    "split_metrics": performance.split_metrics,
    "classes": performance.classes,
    "confusion": performance.confusion_matrix,
    "predictions": cases.predictions,
    "pairs": cases.pairs,
    "splits": cases.splits,
    "cohort": cases.cohort,
    "left_out": cases.left_out,
    "choices": tuning.choices,
    "grid": tuning.grid,
}


def result_files(study: Study) -> dict[str, bytes]:
    """A table with no lines does not apply to this study, and is not written."""
    tables = {name: pd.DataFrame(make(study)) for name, make in TABLES.items()}
    files = {f"{name}.csv": csv_bytes(table) for name, table in tables.items() if len(table)}
    return files | {"summary.txt": summary(tables["metrics"]).encode()}
