import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm

from lesionflow.errors import InputError
from lesionflow.features.agreement import Agreement
from lesionflow.splitting.design import Design
from lesionflow.tables.reproducibility import icc_interval
from tests.pipeline.runner import run_here
from tests.project import Project, simulated_table
from tests.studies import simulated_cohort, study_of


def icc_by_anova(first, second):
    known = ~np.isnan(first + second)
    n = known.sum()
    long = pd.DataFrame({"y": np.r_[first[known], second[known]], "case": [*range(n)] * 2, "reader": [0] * n + [1] * n})
    cases, readers, error = anova_lm(ols("y ~ C(case) + C(reader)", long).fit())["mean_sq"]
    return (cases - error) / (cases + error + 2 * (readers - error) / n)


def second_reading(table, rows=40):
    """f0 and f1 do not come out the same again, and f2 has a bias."""
    random, second = np.random.default_rng(1), table.drop(columns="diagnosis").sample(rows, random_state=0)
    for name in second.filter(regex=r"^f\d"):
        second[name] += table[name].std() * random.normal(2 * (name == "f2"), 2 if name in ("f0", "f1") else 0.1, rows)
    return second


@pytest.fixture
def twice(tmp_path):
    table = simulated_table().assign(age=np.arange(60) % 37 + 40.0)
    project = Project(tmp_path, table, data={"clinical": ["age"]}, methods=["lasso", "logistic"])
    second_reading(table).drop(columns="age").to_csv(tmp_path / "again.csv", index=False)
    return project.set(reproducibility={"path": "again.csv"})


def test_the_icc_is_that_of_a_two_way_anova():
    random = np.random.default_rng(0)
    first = random.normal(100, 1, size=(25, 5))
    second = first + random.normal([0, 1, 0, 0.3, 0], [0.1, 0.1, 1, 0.5, 30], (25, 5))
    first[3, 1] = second[[4, 5], 2] = np.nan
    expected = [icc_by_anova(*pair) for pair in zip(first.T, second.T, strict=True)]
    for unit in 1, 1e200, 1e-200:
        assert Agreement.between(first * unit, second * unit).icc == pytest.approx(expected, abs=1e-9)


def test_too_few_pairs_or_equal_values_give_no_icc():
    first = np.array([[1, 0.1, 1], [2, 0.1, 2], [np.nan, 0.1, 4]])
    found = Agreement.between(first, first)
    assert found.icc == pytest.approx([np.nan, np.nan, 1], nan_ok=True)
    assert [end[2] for end in icc_interval(found)] == [1, 1]
    assert np.isnan(Agreement.between(first[:0], first[:0]).icc).all()


def test_the_interval_covers_the_true_icc():
    random = np.random.default_rng(0)
    both = random.normal(size=(30, 4000)) + random.normal(0, 0.1, (2, 1, 4000)) + random.normal(0, 0.5, (2, 30, 4000))
    low, high = icc_interval(Agreement.between(*both))
    true = 1 / (1 + 0.1**2 + 0.5**2)
    assert [np.mean(low > true), np.mean(high < true)] == pytest.approx([0.025, 0.025], abs=0.012)


def test_the_second_measurement_of_a_test_row_moves_nothing():
    cohort, design = simulated_cohort(50, 12), Design(repeats=1, inner_folds=3)
    retest = cohort.features + np.random.default_rng(1).normal(0, np.linspace(0.1, 1.5, 12), (50, 12))
    cohort = replace(cohort, retest=retest, retested=cohort.ids, screened=list(range(12)), min_icc=0.75)
    study = study_of(cohort, design, "logistic")
    split, scores = study.outer[0], []
    for rows in split.test, split.train[:1]:
        wrecked = retest.copy()
        wrecked[rows, :3] = 1e6
        scores.append(study_of(replace(cohort, retest=wrecked), design, "logistic").runs[0].outcome(split).scores)
    assert np.array_equal(scores[0], study.runs[0].outcome(split).scores)
    assert not np.array_equal(scores[1], scores[0])


@pytest.mark.parametrize("method", ["lasso", "auto", "pca_svm", "paraconsistent"])
def test_with_every_feature_dropped_a_model_knows_nothing(method):
    cohort = simulated_cohort(30, 4)
    cohort = replace(cohort, retest=-cohort.features, retested=cohort.ids, screened=list(range(4)), min_icc=0.75)
    study = study_of(cohort, Design(repeats=1, inner_folds=3), method)
    assert np.ptp(study.runs[0].outcome(study.outer[0]).scores) == 0


def test_features_that_disagree_are_dropped_and_reported(twice):
    run_here(twice.set(methods=["lasso", "logistic", {"preset": "logistic", "name": "kept", "always": ["f0"]}]))
    table, first = twice.read("reproducibility").set_index("feature"), twice.table.set_index("lesion")
    second = pd.read_csv(twice.folder / "again.csv").set_index("lesion")
    expected = {name: icc_by_anova(first[name][second.index].to_numpy(), second[name].to_numpy()) for name in second}
    assert table["icc"].to_dict() == pytest.approx(expected)
    assert list(table.index[~table["kept"]]) == list(table.index[table["share_kept"] == 0]) == ["f0", "f1", "f2"]
    used = twice.read("final_features").groupby("method")["feature"].agg(set)
    assert used["logistic"] == {"f3", "f4", "f5", "f6", "f7", "age"} == used["kept"] - {"f0"} != used["kept"]
    assert not {"f0", "f1", "f2"} & set(twice.read("selected_features")["feature"])
    assert "again.csv" in twice.record()["inputs"]

    second["f3"] = second["f3"].to_numpy()[::-1]
    second.to_csv(twice.folder / "again.csv")
    run_here(twice.set(reproducibility={"features": ["f1", "f3", "f4"]}))
    assert set(twice.read("final_features").query("method == 'logistic'")["feature"]) == set(first) - {
        "f1",
        "f3",
        "diagnosis",
    }


def test_a_method_whose_features_are_all_dropped_is_reported_as_having_none(twice):
    methods = ["lasso", {"preset": "logistic", "features": ["f0"]}]
    run_here(twice.set(methods=methods, report={"dpi": 72}))
    page = (twice.results / "report.html").read_text()
    assert "For the final models, 5 of 8 features passed." in page
    assert re.search(r">logistic</td><td[^>]*>0</td><td[^>]*>None<", page)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda second, first: second.head(9), "values for 9 of the study's cases, and an ICC needs 10"),
        (lambda second, first: second.assign(lesion="x" + second["lesion"]), "values for 0 .* Its ids are 'xL0"),
        (lambda second, first: pd.concat([second, second.head(1)]), "several rows for 'L0"),
        (
            lambda second, first: second.drop(columns="f4"),
            "lacks 1 column of the study: 'f4'.*reproducibility.features",
        ),
        (lambda second, first: second.drop(columns="lesion"), "lesion"),
        (lambda second, first: second.assign(lesion=second["lesion"].to_numpy()[::-1]), "no feature reaches an ICC"),
        (lambda second, first: first, "the very values of the study's data"),
    ],
)
def test_a_second_table_that_cannot_serve_is_refused(twice, change, cause):
    change(pd.read_csv(twice.folder / "again.csv"), twice.table).to_csv(twice.folder / "again.csv", index=False)
    with pytest.raises(InputError, match=f"(?s)^reproducibility: .*{cause}"):
        run_here(twice)


def test_cases_are_never_matched_by_their_row(twice):
    with pytest.raises(InputError, match=r"matched by id.*data\.id"):
        run_here(twice.set(data={"id": None, "exclude": ["lesion"]}))


def test_a_held_out_site_must_leave_second_measurements(twice):
    again = pd.read_csv(twice.folder / "again.csv")["lesion"]
    twice.table["site"] = np.where(twice.table["lesion"].isin(again[:35]), "A", "B")
    twice.save_table()
    with pytest.raises(InputError, match="with site 'A' held out, 5 training cases were measured twice"):
        run_here(twice.set(evaluation={"hold_out_by": "site"}))


def test_spectra_are_compared_after_their_steps(tmp_path):
    """The second reading is three times as bright, which normalising undoes."""
    random, table = np.random.default_rng(0), simulated_table()[["lesion", "diagnosis"]]
    spectra = pd.DataFrame(random.uniform(1, 2, (60, 120)), columns=np.arange(600, 840, 2).astype(str))
    project = Project(tmp_path, table.join(spectra), methods=["lasso"], spectra={"normalise": "snv"})
    second = 3 * spectra + random.normal(0, 0.05, spectra.shape)
    second["700"] = random.uniform(3, 6, 60)
    table[["lesion"]].join(second)[:30].to_csv(tmp_path / "again.csv", index=False)
    run_here(project.set(reproducibility={"path": "again.csv"}))
    assert list(project.read("reproducibility").query("not kept")["feature"]) == [700]


def test_further_tables_have_a_second_measurement_too(twice):
    other = simulated_table(seed=5).drop(columns="diagnosis")
    other.to_csv(twice.folder / "t2.csv", index=False)
    second_reading(other.assign(diagnosis="")).to_csv(twice.folder / "t2 again.csv", index=False)
    twice.set(data={"tables": [{"path": "t2.csv", "name": "T2"}]}, reproducibility={"tables": ["t2 again.csv"]})
    run_here(twice)
    dropped = twice.read("reproducibility").query("not kept")["feature"]
    assert list(dropped) == ["f0", "f1", "f2", "T2_f0", "T2_f1", "T2_f2"]
