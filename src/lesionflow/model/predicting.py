"""Running a saved model on new cases."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import ValidationError
from threadpoolctl import threadpool_limits

from lesionflow.arrays import Array
from lesionflow.calibration import WHY_NOT_HALF
from lesionflow.cohort import SPECTRUM_FAULT, Cohort
from lesionflow.config.data import DataConfig, listed
from lesionflow.config.images import ImagesConfig, as_trained
from lesionflow.config.section import explain
from lesionflow.errors import InputError, counted, listing
from lesionflow.images import require_libraries
from lesionflow.images.cases import Case, Measurement
from lesionflow.model.columns import prediction_columns
from lesionflow.model.file import Model
from lesionflow.model.scoring import score
from lesionflow.notes import note
from lesionflow.reading.assemble import UNMEASURED, read_cases
from lesionflow.reading.spelling import NoSuchColumn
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
    cutoffs = np.full(len(calls), model.calibration.cutoff_probability)
    columns = {"id": cases.ids} | prediction_columns(model.classes, scores, calls, probabilities, cutoffs)
    columns["outside_training_range"] = outside
    columns["farthest_feature"] = [
        model.schema.feature_names[read[place]] if far and place >= 0 else ""
        for far, place in zip(outside, farthest, strict=True)
    ]
    notes, ids = [], np.array(cases.ids)
    faults = np.array(cases.annotations.get(SPECTRUM_FAULT, [""] * len(ids)))
    if (unmeasured := np.isnan(cases.features).all(axis=1)).any():
        for name, values in list(columns.items())[1:-2]:
            columns[name] = np.where(unmeasured, "" if name == "predicted" else np.nan, values)
        for fault in dict.fromkeys(faults[unmeasured]):
            those, why = ids[unmeasured & (faults == fault)], fault or UNMEASURED
            notes.append(note(f"No call was made for {counted(len(those), 'case')} with {why}.", listing(those)))
    if SPECTRUM_FAULT in cases.annotations:
        columns["quality"] = [fault.partition(" ")[2].removesuffix(" spectrum") for fault in faults]
    if (far := outside & ~unmeasured).any():
        said = f"{far.sum()} of {len(far)} cases lie far outside the training range or are mostly gaps."
        notes.append(note(said, listing(ids[far])))
    for column, seen in {by: transform.sites for by, transform in model.predictor.views if by}.items():
        if unseen := sorted(set(cases.annotations[column]) - set(seen)):
            notes.append(f"ComBat has not seen {column} {listing(unseen)}, so those cases are not harmonised.")
    notes += _about_calls(model, calls[~unmeasured], probabilities[~unmeasured])
    return Predictions(columns, notes, scores, calls, probabilities)


def _about_calls(model: Model, calls: Array, probabilities: Array) -> list[str]:
    """Why a call can seem at odds with the probability beside it."""
    if len(model.classes) > 2:
        others = int(np.count_nonzero(probabilities[np.arange(len(calls)), calls] < probabilities.max(axis=1)))
        return [
            f"In {counted(others, 'case')} the class that is called is not the most probable one. A call goes by the "
            "scores, while a probability also allows for how rare each class was in the training cohort."
        ] * bool(others)
    if np.isnan(cutoff := model.calibration.cutoff_probability):
        return [
            "This model's scores did not tell the classes apart in its training cohort, so every case gets the same "
            "probability. The calls go by the scores, and should not be relied on."
        ]
    return [f"A case is called {model.classes[1]!r} when its probability is above {cutoff:.3g}. {WHY_NOT_HALF}"]


def read_new_cases(model: Model, paths: Sequence[Path | str], **keys: Any) -> Cohort:
    """`keys` are those of the config's `data`. What they leave open is tried as the study had it, then without."""
    needs_patients = keys.get("tables") or "blocks" in model.schema.screening
    studys = model.reading if needs_patients else {k: v for k, v in model.reading.items() if "group" not in k}
    try:
        data = DataConfig.model_validate(studys | {"layout": None} | keys | {"path": list(map(str, paths))})
    except ValidationError as error:
        raise InputError(explain(error)) from None
    if data.images or model.schema.images:
        trained = [ImagesConfig.model_validate(entry) for entry in model.schema.images]
        data = data.model_copy(update={"images": as_trained(data.images or trained, trained)})
    others = ["rows", "columns", "files"] if model.schema.wavenumbers else []
    likely = None if Path(paths[0]).is_dir() else model.reading.get("layout")
    layouts = [data.layout] if data.layout else dict.fromkeys([likely if others else None, *others, likely])
    errors = []
    for layout in layouts:
        try:
            return _named_if_possible(model, data.model_copy(update={"layout": layout}), "id" in keys)
        except InputError as error:
            errors.append(error)
    raise errors[0]


def _named_if_possible(model: Model, data: DataConfig, id_is_given: bool) -> Cohort:
    measure = _measure if data.images else None
    try:
        return read_cases(data, model.schema, model.site_columns, measure=measure)
    except NoSuchColumn as error:
        if id_is_given or error.name not in listed(data.id):
            raise
    cases = read_cases(data.model_copy(update={"id": None}), model.schema, model.site_columns, measure=measure)
    cases.notes.append(
        f"There is no column {listing(listed(data.id))}, so cases are named by their row. --id names another."
    )
    return cases


def _measure(entry: ImagesConfig, cases: list[Case]) -> list[Measurement]:
    require_libraries()
    from lesionflow.images.measuring import measure

    with threadpool_limits(1):
        return [measure(case, entry.settings(training=False))[0] for case in cases]
