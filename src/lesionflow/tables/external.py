"""The frozen final models on external cohorts."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from lesionflow.cohort import Cohort
from lesionflow.model.file import Model
from lesionflow.model.opening import open_predictor
from lesionflow.model.predicting import Predictions, predict
from lesionflow.splitting.design import Design
from lesionflow.statistics.differences import Difference, delong_variance, difference, from_error
from lesionflow.statistics.held_out import HeldOut
from lesionflow.statistics.intervals import logit_interval
from lesionflow.statistics.metrics import AUC, brier_metric, metrics_for
from lesionflow.statistics.probability import calibration_intercept, calibration_slope
from lesionflow.statistics.tested import Tested
from lesionflow.tables.comparisons import with_holm
from lesionflow.tables.curves import roc_curve
from lesionflow.tables.models import final_model
from lesionflow.tables.performance import Rows
from lesionflow.tables.study import Study


def external_tables(study: Study) -> dict[str, pd.DataFrame]:
    models = [final_model(run, open_predictor(run.results.predictor, study.cohort)) for run in study.nested]
    parts: dict[str, list[pd.DataFrame]] = {"metrics": [], "comparisons": [], "predictions": [], "roc": []}
    for name, cohort in study.external.items():
        tests = {}
        for model in models:
            key, predicted = {"cohort": name, "method": model.method}, _predict(model, cohort)
            rows = np.arange(len(cohort.ids))
            tested = Tested.of(cohort, rows, predicted.scores, predicted.calls, model.calibration)
            tests[model.method] = HeldOut(Design(seed=study.design.seed), tested)
            cases = {"id": cohort.ids, "label": [model.classes[label] for label in cohort.labels]}
            parts["predictions"].append(pd.DataFrame(key | cases | predicted.columns))
            parts["metrics"].append(pd.DataFrame(key | line for line in _metrics(tests[model.method])))
            parts["roc"] += [pd.DataFrame(key | curve) for curve in _curves(tested, study)]
        parts["comparisons"].append(
            with_holm(
                {"cohort": name, "method": a, "versus": b, "metric": "auc"} | _difference(tests[a], tests[b])._asdict()
                for a, b in combinations(tests, 2)
            )
        )
    return {f"external_{kind}": pd.concat(tables) for kind, tables in parts.items() if tables}


def _predict(model: Model, cohort: Cohort) -> Predictions:
    places = {name: place for place, name in enumerate(cohort.feature_names)}
    return predict(model, replace(cohort, features=cohort.features[:, [places[n] for n in model.schema.feature_names]]))


def _metrics(held_out: HeldOut) -> Rows:
    tested, classes = held_out.tested, held_out.tested.classes
    metrics = metrics_for(classes) | {"brier": brier_metric(classes)}
    found = {name: held_out.estimate(metric) for name, metric in metrics.items()}
    if classes == 2:
        found["calibration_slope"] = calibration_slope(held_out)
        found["calibration_intercept"] = calibration_intercept(tested)
    for name, (value, _, low, high, *_) in found.items():
        if name == "auc" and classes == 2 and 0 < value < 1:
            variance = delong_variance(tested)
            low, high = logit_interval(value, math.sqrt(variance)) if variance > 0 else (low, high)
        yield {"metric": name, "value": value, "ci_low": low, "ci_high": high}


def _curves(tested: Tested, study: Study) -> Iterator[dict[str, object]]:
    for label, name in study.scored_classes:
        if np.ptp((alone := tested.one_against_rest(label)).labels):
            yield {"class": name, **roc_curve([alone])}


def _difference(first: HeldOut, second: HeldOut) -> Difference:
    """DeLong's test, which is for two classes; with more, a bootstrap over patients."""
    if np.ptp(first.tested.labels) == 0:
        return Difference()
    if first.tested.classes > 2:
        return difference(AUC, first, second)
    variance = delong_variance(first.tested, second.tested)
    return from_error(first.mean(AUC) - second.mean(AUC), math.sqrt(max(variance, 0)), math.inf)
