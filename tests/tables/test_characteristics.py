"""Table 1, against SciPy, statsmodels and sums by hand."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.contingency_tables import Table

from lesionflow.cohort import TEST_SET
from lesionflow.splitting.design import Design
from lesionflow.statistics.balance import compare_counts, compare_numbers
from lesionflow.tables.characteristics import characteristics
from lesionflow.tables.study import Study
from tests.studies import cohort_of

NAMES = ["age", "sex=F", "sex=M", "smoker", "texture"]
CLINIC = {"feature_names": NAMES, "clinical": NAMES[:4], "categories": {"sex=F": ["sex", "F"], "sex=M": ["sex", "M"]}}


def clinic(rows, seed, classes=2, units=None):
    random = np.random.default_rng(seed)
    labels = np.arange(rows) % classes
    table = pd.DataFrame({"age": random.normal(60 + 4 * labels, 9).round(), "female": random.random(rows) < 0.4})
    table = table.assign(male=~table["female"], smoker=random.random(rows) < 0.06, texture=random.random(rows))
    table.loc[:2, "age"] = np.nan
    cohort = cohort_of(table, labels, units, annotations={"site": random.choice([*"ABC"], rows).tolist()})
    return replace(cohort, **CLINIC), table.assign(label=labels, site=cohort.annotations["site"])


def table_1(cohort, **external):
    return characteristics(Study(cohort, Design(), [], [], subgroups=["site"], external=external))


def lines(table, variable, label="", role="training"):
    return table[(table["variable"] == variable) & (table["class"] == label) & (table["role"] == role)]


def test_classes_are_described_and_compared():
    cohort, raw = clinic(90, 0)
    table, ages = table_1(cohort), [raw.query("label == @label")["age"].dropna() for label in range(2)]
    assert list(table["variable"].unique()) == ["(class)", "age", "sex", "smoker", "site"]
    age = lines(table, "age", "c1").iloc[0]
    assert [age["patients"], age["missing"]] == [45, 1]
    assert list(age[["q1", "median", "q3"]]) == list(np.percentile(ages[1], [25, 50, 75]))
    assert age["p"] == pytest.approx(stats.mannwhitneyu(*ages).pvalue)
    assert age["smd"] == pytest.approx(abs(ages[0].mean() - ages[1].mean()) / np.mean([a.var() for a in ages]) ** 0.5)
    for variable, column in ("sex", "female"), ("site", "site"):
        expected = Table(pd.crosstab(raw["label"], raw[column])).test_nominal_association().pvalue
        assert lines(table, variable, "c0")["p"].iloc[0] == pytest.approx(expected)
    shares, women = raw.groupby("label")["female"].mean(), lines(table, "sex", "c0").iloc[0]
    assert (women["level"], women["share"]) == ("F", shares[0])
    assert women["smd"] == pytest.approx(np.ptp(shares) / (shares * (1 - shares)).mean() ** 0.5)
    rare = lines(table, "smoker", "c0").iloc[0]
    assert rare["p"] == pytest.approx(stats.fisher_exact(pd.crosstab(raw["label"], raw["smoker"])).pvalue)


def test_other_cohorts_are_compared_with_the_training_set():
    (cohort, raw), (other, others) = clinic(90, 0, classes=3), clinic(40, 1, classes=3)
    other.features[0, 1:3], other.annotations["site"] = 0, [site.lower() for site in others["site"]]
    table = table_1(cohort, **{TEST_SET: other, "test": replace(other, annotations={})})
    ages = [ages.dropna() for _, ages in raw.groupby("label")["age"]]
    assert lines(table, "age", "c2")["p"].item() == pytest.approx(stats.kruskal(*ages).pvalue)
    expected = stats.mannwhitneyu(raw["age"], others["age"], nan_policy="omit").pvalue
    assert lines(table, "age", role="test")["p"].item() == pytest.approx(expected)
    assert list(lines(table, "site", role="test")["count"]) == list(others["site"].value_counts().sort_index())
    assert lines(table, "sex", role="test").set_index("level")["count"]["(other)"] == 1
    assert lines(table, "site", role="external").empty


def test_a_patient_counts_once():
    cohort, raw = clinic(60, 2, units=np.minimum(np.arange(60), 40))  # the last has 20 cases, of both classes
    table = table_1(cohort)
    assert list(lines(table, "(class)")["count"]) == [20, 21]
    assert lines(table, "sex").set_index("level")["count"]["(mixed)"] == 1
    assert lines(table, "age")["mean"].item() == pytest.approx(np.mean([*raw["age"][3:40], raw["age"][40:].median()]))


def test_a_sparse_table_gets_fishers_test_from_random_tables():
    counts = np.array([[1, 6, 3], [5, 1, 2]])
    tops = [(a, b, 10 - a - b) for a in range(7) for b in range(8) if 0 <= 10 - a - b <= 5]
    chances = stats.multivariate_hypergeom(counts.sum(axis=0), 10).pmf([counts[0], *tops])
    found = compare_counts(counts, seed=0)
    assert found.p == pytest.approx(chances[1:][chances[1:] <= chances[0] * (1 + 1e-9)].sum(), abs=0.003)
    assert found == compare_counts(counts, seed=0)
    shares = (counts / counts.sum(axis=1, keepdims=True))[:, 1:]
    covariance, gap = sum(np.diag(row) - np.outer(row, row) for row in shares) / 2, shares[0] - shares[1]
    assert found.smd == pytest.approx(np.sqrt(gap @ np.linalg.solve(covariance, gap)))


def test_nothing_is_tested_where_nothing_can_differ():
    assert compare_numbers([np.ones(5), np.ones(4)]).test == compare_numbers([np.arange(5.0), np.ones(0)]).test == ""
    assert compare_counts(np.array([[3, 0], [4, 0]]), 0).test == ""
    assert characteristics(Study(cohort_of(np.eye(4), [0, 1, 0, 1]), Design(), [], [])).empty
