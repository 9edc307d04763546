import numpy as np
import pytest

from lesionflow.errors import InputError
from lesionflow.reading.assemble import read_cases
from tests.reading.samples import config, noise, read, reasons

IMAGING = [f"f{column}" for column in range(6)]


@pytest.mark.parametrize(("rows", "share"), [(12, 1), (200, 0.4)])
def test_a_column_whose_gaps_tell_the_class_stops_the_run(rows, share):
    table = noise(rows)
    table.loc[table.query("diagnosis == 'malignant'").index[: int(share * rows / 2)], "f2"] = np.nan
    with pytest.raises(InputError, match=rf"'f2' is empty in {share * rows / 2:.0f} of {rows // 2} 'malignant'"):
        read(table)
    assert "f2" not in read(exclude="f2").feature_names
    assert "f2" in read(keep="f2").feature_names


def test_gaps_at_random_pass():
    for seed in range(20):
        table = noise(40, 30, seed)
        table.iloc[:, :30] = table.iloc[:, :30].mask(np.random.default_rng(seed).random((40, 30)) < 0.2)
        assert len(read(table).ids) == 40


def with_failures(seed=0, prefix="L"):
    table = noise(seed=seed, prefix=prefix).assign(age=np.arange(24) * 7 % 31 + 40)
    table.loc[[1, 5], IMAGING] = np.nan
    table.loc[2, IMAGING[:3]] = np.nan
    return table


@pytest.mark.parametrize("keys", [{}, {"clinical": "age"}])
def test_a_case_whose_extraction_failed_is_left_out_of_every_cohort(keys):
    cohort = read(with_failures(), **keys)
    assert reasons(cohort) == dict.fromkeys(["L02", "L06"], "no imaging value, or too few")
    with_failures(1, "E").to_csv("new.csv", index=False)
    external = read_cases(config(path="new.csv"), cohort.schema(), classes=cohort.classes)
    assert (list(reasons(external)), len(external.ids)) == (["E02", "E06"], 22)
    new = read_cases(config(path="new.csv"), cohort.schema())
    assert np.flatnonzero(np.isnan(new.features).all(axis=1)).tolist() == [1, 5]


def test_most_missing_keeps_sparse_cases():
    assert len(read(with_failures(), most_missing=1).ids) == 24


def test_a_clinical_table_keeps_a_case_that_lacks_its_one_number():
    table = noise(columns=1).assign(sex=["F", "M", "M"] * 8, smoker=["no", "yes", "yes", "no"] * 6)
    table.loc[0, "f0"] = np.nan
    assert len(read(table).ids) == 24


def test_rows_that_are_mostly_gaps_are_no_twins():
    table = noise(columns=4)
    table.loc[[0, 1], IMAGING[:4]] = [np.nan, np.nan, np.nan, 1.0]
    assert len(set(read(table).units)) == 24
