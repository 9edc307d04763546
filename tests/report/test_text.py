"""Names, numbers and methods in words."""

import pandas as pd
import pytest

from lesionflow.classifiers.lasso import Lasso
from lesionflow.classifiers.svm import GAMMA, Svm
from lesionflow.config.axes import expand
from lesionflow.config.methods import MethodConfig
from lesionflow.config.presets import PRESETS
from lesionflow.csv_writer import csv_bytes
from lesionflow.report.formatting import MINUS, K, Numbers, axis_values, p_value
from lesionflow.report.results import read_table
from lesionflow.report.text.names import Predictors
from lesionflow.report.text.recipes import describe_method

AXES = {axis.name: axis for axis in (K, *Lasso.AXES, *Svm.AXES)}
NAMES = ["age", "sex=F", "sex=M", *(f"{scan}-{number}" for scan in ("T1", "T2") for number in range(20))]
PREDICTORS = Predictors(NAMES, [name.partition("=")[0] for name in NAMES], ["age", "sex"])


def described(classes=2, **keys):
    return describe_method("m", MethodConfig.model_validate(keys).resolve(), classes, PREDICTORS)


def test_tables_are_read_back_as_they_were():
    names = ["NA", "None", "007", "", "=1+1", "-", "-1", "'quoted'", "a,b\nc", "True"]
    table = pd.DataFrame({"id": names, "gamma": [1 / n for n in range(40, 49)] + [None], "count": range(10)})
    pd.testing.assert_frame_equal(read_table(csv_bytes(table)), table, check_exact=True)


def test_numbers():
    numbers = Numbers(3)
    assert (numbers.plain(57 / 80), numbers.percent(57 / 80)) == ("0.713", "71.3%")
    assert numbers.estimate({"mean": -1e-9, "ci_low": -0.25, "ci_high": 0.5}) == f"0.000 ({MINUS}0.250 to 0.500)"
    assert numbers.estimate({"mean": float("nan")}) == "undefined"
    assert [p_value(p) for p in (0.0004, 0.04, float("nan"))] == ["< 0.001", "0.040", "undefined"]


@pytest.mark.parametrize(
    ("setting", "written", "words"),
    [
        ("k", "1..30", "k = 1 to 30"),
        ("k", [1, 2, 3, 10], "k = 1, 2, 3 or 10"),
        ("C", "2^-5..2^10", "C = 2⁻⁵ to 2¹⁰ in factors of 2"),
        ("C", "10^-2..10^2", "C = 0.01 to 100 in factors of 10"),
        ("gamma", 0.3, f"{GAMMA} = 0.3"),
    ],
)
def test_an_axis_in_words(setting, written, words):
    assert axis_values(AXES[setting], expand(written)) == words


@pytest.mark.parametrize("preset", PRESETS)
def test_every_preset_is_described_with_all_its_grids(preset):
    method, words = MethodConfig.model_validate(preset).resolve(), described(preset=preset)
    assert ("Nothing was tuned" in words) == (not method.tuned)
    assert ("averaged" in words) == (method.best > 1)
    assert "_" not in words  # no key of the config is left untranslated
    for search in method.searches:
        for axis in [*dict(search.axes)] + ["k"] * (search.view.ranking != "none"):
            assert axis_values(AXES[axis], search.grid[axis]) in words


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"harmonise_by": "scanner"}, "across scanner with ComBat"),
        ({"scaling": "robust"}, "interquartile range"),
        ({"max_correlation": 0.9}, "above 0.9"),
        ({"always": ["age"]}, "the clinical variable age, always kept"),
        ({"features": ["T2*"]}, "20 of the 40 imaging features (those whose names begin with T2)."),
        ({"features": ["T[2]-*"]}, "20 of the 40 imaging features."),
        ({"features": ["age", "sex"]}, "drew on the 2 clinical variables (age and sex)."),
        ({"without": ["age", "sex"]}, "drew on the 40 imaging features."),
        ({"gamma_scale": "relative"}, "divided by the summed variance"),
        ({"class_weight": "balanced"}, "weighted inversely"),
        ({"kernel": "linear"}, "a linear kernel"),
        ({"ranking": "mrmr"}, "minimum redundancy"),
        ({"metric": "auc"}, "highest mean AUC"),
        ({"classes": 3}, "one-against-one"),
    ],
)
def test_an_override_changes_the_description(keys, words):
    assert words in described(preset="pca_svm", **keys)
    assert words not in described(preset="pca_svm")
