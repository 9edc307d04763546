"""The final models in a form that can be printed."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from lesionflow.arrays import Array
from lesionflow.features import scaling
from lesionflow.splitting.design import WHOLE
from lesionflow.tables.performance import Rows
from lesionflow.tables.stability import times_selected
from lesionflow.tables.study import Study

INTERCEPT = "(intercept)"
COLUMNS = (
    *("method", "feature", "coefficient", "class", "sd", "odds_ratio_per_sd", "share_chosen", "if_missing"),
    *("low", "high", "column", "level", "versus", "odds_ratio"),
)
LARGEST_EXPONENT = 700


def final_features(study: Study) -> Rows:
    for results in study.methods:
        for column in results.predictor.columns:
            yield {"method": results.name, "feature": study.cohort.feature_names[column]}


def coefficients(study: Study) -> Rows:
    """For each class that has a score: the intercept, then the terms by their size for each SD."""
    for run in study.nested:
        if (formula := run.results.formula) is None:
            continue
        chosen, slopes = times_selected(run), run.calibration(study.splits[0]).platt[:, 0]
        # With more classes a weight is no log odds ratio: only the difference of two classes' weights is.
        to_log_odds = np.nan if len(slopes) > 1 else 1 if formula.log_odds else slopes[0]
        for output, (_, name) in enumerate(study.scored_classes):
            lines = [{"feature": INTERCEPT, "coefficient": formula.intercepts[output]}]
            for column, term in _terms(study, formula.coefficients[output], to_log_odds):
                lines.append(term | {"share_chosen": chosen[column] / len(study.outer) if chosen else np.nan})
            yield from (dict.fromkeys(COLUMNS) | {"method": run.results.name, "class": name} | line for line in lines)


def _terms(study: Study, weights: Array, to_log_odds: float) -> Iterator[tuple[int, dict[str, Any]]]:
    cohort, columns = study.cohort, np.flatnonzero(weights)
    names, known = (
        [cohort.feature_names[column] for column in columns],
        cohort.features[study.splits[0].train][:, columns],
    )
    medians = scaling.fit_filling(known, every_column=True)
    values, weights = scaling.fill(known, medians), weights[columns]
    sds, categories = scaling.fit_standard(values)[1], [cohort.categories.get(name, ["", ""]) for name in names]

    def odds_ratio(rise: float) -> float:
        return float(np.exp(np.minimum(rise * to_log_odds, LARGEST_EXPONENT)))

    for place in np.argsort(-np.abs(weights * sds), kind="stable"):
        (category, level), weight = categories[place], weights[place]
        term = {"feature": names[place], "coefficient": weight, "sd": sds[place], "if_missing": medians[place]}
        term |= {"low": values[:, place].min(), "high": values[:, place].max(), "column": category, "level": level}
        if not category:
            yield columns[place], term | {"odds_ratio_per_sd": odds_ratio(weight * sds[place])}
            continue
        # One level cannot rise alone. If every case is at a level with a term, the commonest is the reference.
        levels = [other for other, (name, _) in enumerate(categories) if name == category]
        if not (known[:, levels].sum(axis=1) == 0).any():
            commonest = levels[np.nansum(known[:, levels], axis=0).argmax()]
            term["versus"], weight = categories[commonest][1], weight - weights[commonest]
        yield columns[place], term | {"odds_ratio": odds_ratio(weight)}


def score_to_probability(study: Study) -> Rows:
    """What turns a formula's score into the probability that `predict` gives."""
    for run in study.nested:
        if formula := run.results.formula:
            platt = run.calibration(study.splits[0]).platt
            for (_, name), (slope, intercept) in zip(study.scored_classes, platt, strict=True):
                line = {"method": run.results.name, "class": name, "slope": slope, "intercept": intercept}
                yield line | {"logistic": formula.log_odds}


def lasso_path(study: Study) -> Rows:
    """A weight of 0 has no line."""
    for results in study.methods:
        if path := results.path:
            Cs = results.method.searches[results.picks[WHOLE][0].search].rungs
            for rung, output, column in np.argwhere(path.weights):
                line = {"method": results.name, "C": Cs[rung], "class": study.scored_classes[output][1]}
                feature = study.cohort.feature_names[path.picked[column]]
                yield line | {"feature": feature, "coefficient_per_sd": path.weights[rung, output, column]}


def lasso_tuning(study: Study) -> Rows:
    for results in study.methods:
        if path := results.path:
            index, cell = results.picks[WHOLE][0]
            search, counts = results.method.searches[index], path.weights.any(axis=1).sum(axis=1)
            for rung, C in enumerate(search.rungs):
                line = {"method": results.name, "C": C, "lambda": 1 / (C * len(study.splits[0].train))}
                line |= {"features": counts[rung], "cv_score": path.scores[rung], "se": path.errors[rung]}
                yield line | {"chosen": rung == search.locate(cell)[1]}
