"""The final models in a form that can be printed."""

import numpy as np

from lesionflow.features import scaling
from lesionflow.splitting.design import WHOLE
from lesionflow.tables.performance import Rows
from lesionflow.tables.stability import times_selected
from lesionflow.tables.study import Study

INTERCEPT = "(intercept)"
LARGEST_EXPONENT = 700


def final_features(study: Study) -> Rows:
    for results in study.methods:
        for column in results.predictor.columns:
            yield {"method": results.name, "feature": study.cohort.feature_names[column]}


def coefficients(study: Study) -> Rows:
    """For each class that has a score: the intercept, then the terms by their size for each SD."""
    cohort = study.cohort
    for run in study.nested:
        if (formula := run.results.formula) is None:
            continue
        columns, chosen = np.flatnonzero(formula.coefficients.any(axis=0)), times_selected(run)
        medians = scaling.fit_filling(cohort.features[:, columns], every_column=True)
        values = scaling.fill(cohort.features[:, columns], medians)
        sds, lows, highs = scaling.fit_standard(values)[1], values.min(axis=0), values.max(axis=0)
        slopes = run.calibration(study.splits[0]).platt[:, 0]
        for output, (_, name) in enumerate(study.scored_classes):
            terms, key = formula.coefficients[output, columns], {"method": run.results.name}
            yield key | {
                "feature": INTERCEPT,
                "coefficient": formula.intercepts[output],
                "class": name,
                "indicator": False,
            }
            # With more classes a weight is no log odds ratio: only the difference of two classes' weights is.
            to_log_odds = np.nan if len(slopes) > 1 else 1 if formula.log_odds else slopes[output]
            for place in np.argsort(-np.abs(terms * sds), kind="stable")[: np.count_nonzero(terms)]:
                feature, per_sd = cohort.feature_names[columns[place]], terms[place] * sds[place]
                yield key | {
                    "feature": feature,
                    "coefficient": terms[place],
                    "class": name,
                    "indicator": feature in cohort.categories,
                    "sd": sds[place],
                    "odds_ratio_per_sd": np.exp(np.minimum(per_sd * to_log_odds, LARGEST_EXPONENT)),
                    "share_chosen": chosen[columns[place]] / len(study.outer) if chosen else np.nan,
                    "if_missing": medians[place],
                    "low": lows[place],
                    "high": highs[place],
                }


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
