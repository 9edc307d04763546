"""Running a saved model on new cases."""

from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import ValidationError
from threadpoolctl import threadpool_limits

from lesionflow.arrays import Array
from lesionflow.cohort import Cohort
from lesionflow.config.data import DataConfig
from lesionflow.config.section import explain
from lesionflow.errors import InputError, listing
from lesionflow.model.columns import prediction_columns
from lesionflow.model.file import Model
from lesionflow.model.scoring import score
from lesionflow.reading.assemble import read_cases
from lesionflow.spectra.steps import apply_steps


class Predictions(NamedTuple):
    columns: dict[str, Any]  # id, predicted, score, probability and the range check, a value for each case
    notes: list[str]
    scores: Array
    calls: Array
    probabilities: Array


def predict(model: Model, cases: Cohort) -> Predictions:
    """`cases` are as read, in the columns of the model's schema."""
    features = apply_steps(cases.features, model.schema.wavenumbers, model.spectra)
    with threadpool_limits(1, "blas"):  # as in the workflow, so that scores have the same bits
        scores, own = score(model.predictor, features, cases.annotations)
    calls, probabilities = model.calibration.calls(scores, own), model.calibration.probabilities(scores)
    read = model.predictor.columns
    outside, farthest = model.coverage.check(features[:, read])
    columns = {"id": cases.ids} | prediction_columns(model.classes, scores, calls, probabilities)
    columns["outside_training_range"] = outside
    columns["farthest_feature"] = [
        model.schema.feature_names[read[place]] if far and place >= 0 else ""
        for far, place in zip(outside, farthest, strict=True)
    ]
    notes = []
    if outside.any():
        far = listing(np.array(cases.ids)[outside])
        notes.append(
            f"{outside.sum()} of {len(outside)} cases lie far outside the training range or are mostly gaps: {far}."
        )
    for column, seen in {by: transform.sites for by, transform in model.predictor.views if by}.items():
        if unseen := sorted(set(cases.annotations[column]) - set(seen)):
            notes.append(f"ComBat has not seen {column} {listing(unseen)}, so those cases are not harmonised.")
    return Predictions(columns, notes, scores, calls, probabilities)


def read_new_cases(model: Model, path: Path | str, **keys: Any) -> Cohort:
    """`keys` are those of the config's `data`. What they leave open is tried as the study had it, then without."""
    try:
        data = DataConfig.model_validate(model.reading | {"layout": None} | keys | {"path": str(path)})
    except ValidationError as error:
        raise InputError(explain(error)) from None
    layouts: list[str] = [data.layout or "rows"]
    if model.schema.wavenumbers and not data.layout:
        likely = "files" if Path(path).is_dir() else model.reading.get("layout", "rows")
        layouts = list(dict.fromkeys([likely, "rows", "columns", "files"]))
    errors = []
    for layout, column in product(layouts, [data.id] if "id" in keys else dict.fromkeys([data.id, None])):
        try:
            cases = read_cases(
                data.model_copy(update={"layout": layout, "id": column}), model.schema, model.site_columns
            )
        except InputError as error:
            errors += [error] * (column is None or "id" in keys)
            continue
        if column != data.id and layout == "rows":
            cases.notes.append(f"There is no column {data.id!r}, so cases are named by their row. --id names another.")
        return cases
    raise errors[0]
