"""Each method's final model, with what the study adds to its fitted part."""

from dataclasses import replace

from lesionflow.model.coverage import fit_coverage
from lesionflow.model.file import Model
from lesionflow.model.predictor import Predictor
from lesionflow.tables.study import Run


def final_model(run: Run, predictor: Predictor) -> Model:
    """`predictor` is the run's own: as stored, to be saved, or opened, to score."""
    study = run.study
    schema, columns = study.cohort.schema(), predictor.columns
    if schema.wavenumbers is None and len(columns):  # new cases need only the features that were kept
        schema = replace(schema, feature_names=[schema.feature_names[column] for column in columns])
        predictor = predictor.reading_only(columns)
    calibration, coverage = run.calibration(study.splits[0]), fit_coverage(study.cohort.features[:, columns])
    return Model(
        run.results.name, study.cohort.classes, study.reading, study.spectra, schema, calibration, coverage, predictor
    )
