"""Every table of a study, by file name."""

from collections.abc import Callable

import pandas as pd

from lesionflow.csv_writer import csv_bytes
from lesionflow.model.file import model_bytes
from lesionflow.tables import (
    cases,
    comparisons,
    curves,
    explanations,
    groups,
    performance,
    reproducibility,
    signatures,
    spectra,
    stability,
    tuning,
    usefulness,
)
from lesionflow.tables.characteristics import characteristics
from lesionflow.tables.importance import importance_tables
from lesionflow.tables.learning_curve import learning_curve
from lesionflow.tables.models import final_model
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
    "characteristics": characteristics,
    "left_out": cases.left_out,
    "single_predictors": cases.single_predictors,
    "reproducibility": reproducibility.reproducibility,
    "choices": tuning.choices,
    "grid": tuning.grid,
    "unsaved_models": tuning.unsaved_models,
    "roc": curves.roc,
    "precision_recall": curves.precision_recall,
    "optimism": comparisons.optimism,
    "comparisons": comparisons.comparisons,
    "permutation_test": comparisons.permutation_test,
    "permutations": comparisons.permutations,
    "learning_curve": learning_curve,
    "subgroups": groups.subgroups,
    "patients": groups.patients,
    "calibration": usefulness.calibration,
    "calibration_curve": usefulness.calibration_curve,
    "decision_curve": usefulness.decision_curve,
    "operating_points": usefulness.operating_points,
    "stability": stability.stability,
    "selected_features": stability.selected_features,
    "grid_edges": stability.grid_edges,
    "hard_cases": stability.hard_cases,
    "final_features": signatures.final_features,
    "coefficients": signatures.coefficients,
    "score_to_probability": signatures.score_to_probability,
    "lasso_path": signatures.lasso_path,
    "lasso_tuning": signatures.lasso_tuning,
    "components": explanations.components,
    "loadings": explanations.loadings,
    "component_scores": explanations.component_scores,
    "patterns": explanations.patterns,
    "class_means": explanations.class_means,
    "class_differences": spectra.class_differences,
    "example_spectra": spectra.example_spectra,
    "vip": spectra.vip,
}


def is_result(name: str) -> bool:
    """Whether `result_files` can give a file of this name."""
    tables = (*TABLES, "importance", "distributions")
    return name.removesuffix(".csv") in tables or name.startswith(("models/", "external_", "test_", "summary.txt"))


def result_files(study: Study) -> dict[str, bytes]:
    """A table with no lines does not apply to this study, and is not written."""
    tables = {name: pd.DataFrame(make(study)) for name, make in TABLES.items()}
    tables |= importance_tables(study)
    if study.external:
        from lesionflow.tables.external import external_tables  # only these need the solver, which is slow to import

        tables |= external_tables(study)
    files = {f"{name}.csv": csv_bytes(table) for name, table in tables.items() if len(table)}
    models = [final_model(run, run.results.predictor) for run in study.nested if run.results.predictor.can_be_saved]
    files |= {f"models/{model.method}.json": model_bytes(model) for model in models}
    return files | {"summary.txt": summary(tables).encode()}
