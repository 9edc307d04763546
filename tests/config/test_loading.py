import pytest

from lesionflow.config.axes import expand
from lesionflow.config.loading import load_config
from lesionflow.errors import InputError

DATA = "data: {path: a.csv, label: y}\n"


@pytest.fixture
def load(tmp_path):
    def load(text, overrides=None):
        (tmp_path / "mine.yaml").write_text(text)
        return load_config([tmp_path / "mine.yaml"], overrides)

    return load


def test_the_papers_grid_is_the_default(load):
    config = load(DATA + "methods: [pca_svm]")
    (search,) = config.methods[0].resolve().searches
    assert search.k == tuple(range(1, 31))
    assert list(search.grid["C"]) == [2.0**power for power in range(-5, 11)]
    assert list(search.grid["gamma"]) == [2.0**power for power in range(-8, 5)]
    assert (config.study, config.design().repeats, config.design().test_fraction) == ("mine", 100, 0.3)


@pytest.mark.parametrize("name", ["NO", "no", "007", "1.0", "true", "1e3"])
def test_names_stay_as_written(load, name):
    assert load(f"data: {{path: a.csv, label: y, positive: {name}}}").data.positive == name


def test_overrides_arrive_as_text_and_merge(load):
    config = load(DATA + "evaluation: {inner_folds: 4}", {"evaluation": {"repeats": "7"}, "report": "false"})
    assert (config.evaluation.repeats, config.evaluation.inner_folds, config.report) == (7, 4, False)


@pytest.mark.parametrize("parsed", [1.1, 7, True])
def test_a_name_that_arrives_as_a_number_is_refused(load, parsed):
    with pytest.raises(InputError, match="may not be what you typed"):
        load(DATA, {"study": parsed})


def test_compact_axes():
    assert expand(["1e-3", "2^-1..2^1", 2, "5..9 step 2"]) == (0.001, 0.5, 1, 2, 5, 7, 9)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("evaluaton: {}", "unknown key 'evaluaton'. Did you mean 'evaluation'"),
        ("methods: [{preset: pca_svm, c: 1}]", "Did you mean 'C'"),
        ("methods: [pca-svm]", "Did you mean 'pca_svm'"),
        ("methods: [{preset: pca_svm, C: [0, 1]}]", r"methods\[1\].C: values must be above 0"),
        ("methods: [{preset: pca_svm, C: nan}]", "finite"),
        ("methods: [{preset: pca_svm, k: 1.5}]", "integer"),
        ("methods: [{preset: pca_svm, k: 1..99999999}]", "rising range"),
        ("methods: [{preset: logistic, gamma: 1}]", "'gamma' has no effect"),
        ("methods: [{preset: logistic, k: 3}]", "'k' has no effect"),
        ("methods: [logistic, logistic]", "two methods are called"),
        ("evaluation: {test_fraction: 30}", "evaluation.test_fraction: should be less than 1"),
        ("study: ../up", "cannot name a file"),
        ("study: .cache", "cannot name a file"),
        ("methods: [{preset: logistic, name: a/b}]", "cannot name a file"),
        ("seed: 1\nseed: 2", "'seed' appears twice"),
        ("methods: [", "not valid YAML"),
    ],
)
def test_mistakes_are_named(load, text, message):
    with pytest.raises(InputError, match=message):
        load(DATA + text)
