"""The frozen final models on a test set and on external cohorts."""

import math
from collections import defaultdict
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
from lesionflow.statistics.intervals import ONE_MODEL, Estimate, logit_interval
from lesionflow.statistics.metrics import AUC, Metric, brier_metric, metrics_for
from lesionflow.statistics.probability import calibration_intercept, calibration_slope
from lesionflow.statistics.tested import Tested
from lesionflow.tables.comparisons import with_holm
from lesionflow.tables.curves import roc_curve
from lesionflow.tables.groups import patient_lines, shared_columns, subgroup_lines
from lesionflow.tables.models import final_model
from lesionflow.tables.performance import Rows, class_lines, confusion_lines
from lesionflow.tables.study import Study, role_of
from lesionflow.tables.usefulness import calibration_bins, net_benefits


def external_tables(study: Study) -> dict[str, pd.DataFrame]:
    models = [final_model(run, open_predictor(run.results.predictor, study.cohort)) for run in study.nested]
    parts: dict[str, list[pd.DataFrame]] = defaultdict(list)
    for name, cohort in study.external.items():
        (role, shown), tests = role_of(name), {}
        for model in models:
            key, predicted = {"cohort": shown, "method": model.method}, _predict(model, cohort)
            rows = np.arange(len(cohort.ids))
            tested = Tested.of(cohort, rows, predicted.scores, predicted.calls, model.calibration)
            tests[model.method] = HeldOut(Design(seed=study.design.seed), tested)
            cases = {"id": cohort.ids, "label": [model.classes[label] for label in cohort.labels]}
            patients = {"group": cohort.patients or ""}
            parts[f"{role}_predictions"].append(pd.DataFrame(key | cases | predicted.columns | patients))
            parts[f"{role}_roc"] += [pd.DataFrame(key | curve) for curve in _curves(tested, study)]
            for kind, lines in _lines(tests[model.method], cohort, study).items():
                parts[f"{role}_{kind}"].append(pd.DataFrame(key | line for line in lines))
        parts[f"{role}_comparisons"].append(
            with_holm(
                {"cohort": shown, "method": a, "versus": b, "metric": "auc"} | _difference(tests[a], tests[b])._asdict()
                for a, b in combinations(tests, 2)
            )
        )
    return {name: pd.concat(tables) for name, tables in parts.items() if tables}


def _lines(held_out: HeldOut, cohort: Cohort, study: Study) -> dict[str, Rows]:
    """Of one model, by the table of the nested results that they mirror."""
    # With two classes, these need no bootstrap unless patients have several cases.
    names = ("accuracy", "auc", "sensitivity", "specificity") if len(cohort.classes) == 2 else study.main_metrics

    def estimate(part: HeldOut) -> Rows:
        return ({"metric": name} | _estimate(part, study.main_metrics[name])._asdict() for name in names)

    return {
        "metrics": _metrics(held_out),
        "classes": class_lines(held_out, cohort.classes),
        "confusion": confusion_lines(held_out.tested, cohort.classes),
        "calibration_curve": calibration_bins(held_out.tested, study, len(cohort.ids)),
        "decision_curve": net_benefits(held_out.tested),
        "subgroups": subgroup_lines(held_out, cohort, shared_columns(cohort, study), estimate),
        "patients": patient_lines(held_out, cohort, study, estimate),
    }


def _predict(model: Model, cohort: Cohort) -> Predictions:
    places = {name: place for place, name in enumerate(cohort.feature_names)}
    return predict(model, replace(cohort, features=cohort.features[:, [places[n] for n in model.schema.feature_names]]))


def _metrics(held_out: HeldOut) -> Rows:
    tested, classes = held_out.tested, held_out.tested.classes
    metrics = metrics_for(classes) | {"brier": brier_metric(classes)}
    found = {name: _estimate(held_out, metric) for name, metric in metrics.items()}
    if classes == 2:
        found["calibration_slope"] = calibration_slope(held_out)
        found["calibration_intercept"] = calibration_intercept(tested)
    for name, (value, _, low, high, *_) in found.items():
        yield {"metric": name, "value": value, "ci_low": low, "ci_high": high}


def _estimate(held_out: HeldOut, metric: Metric) -> Estimate:
    by_delong = metric is AUC and held_out.tested.classes == 2 and 0 < (value := held_out.mean(AUC)) < 1
    if by_delong and (variance := delong_variance(held_out.tested)) > 0:
        return Estimate(value, math.nan, *logit_interval(value, math.sqrt(variance)), interval=ONE_MODEL)
    return held_out.estimate(metric)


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
