"""A study of simulated spectra from its files to its report and its saved models."""

import html

import numpy as np
import pytest
from scipy.stats import ttest_ind

import lesionflow
from lesionflow.spectra.steps import apply_steps
from tests.pipeline import runner
from tests.project import Project
from tests.spectra.samples import AXIS, as_table, raman

UNEVEN = AXIS + 0.123456
KEPT = np.append((UNEVEN < 850) | (UNEVEN > 900), True).nonzero()[0]  # and age
METHODS = ["pls_da", {"preset": "pca_lda", "k": 3, "spectra": {"smooth": 7, "normalise": "emsc"}}]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(
        tmp_path_factory.mktemp("spectra"),
        as_table(*raman(glow=100), UNEVEN).assign(age=np.arange(40) * 7 % 31 + 40.5),
        data={"clinical": "age"},
        spectra={"crop": [[600, 850], [900, 1000]], "baseline": "arpls"},
        methods=METHODS,
        evaluation={"repeats": 2},
        report={"dpi": 72},
    )
    runner.run_here(project)
    return project


def test_the_report_shows_and_tells_what_was_done(project):
    page = html.unescape((project.results / "report.html").read_text())
    figures = {path.stem: path.read_text() for path in project.results.glob("figures/*.svg")}
    assert "Fitted baseline" in figures["spectra"] and "class_differences" in figures
    assert ">800<" in figures["vip"] and "Fall in AUC" in figures["spectral_importance"]
    for words in ("between 600 and 850 and between 900 and 1000", "never across a gap", "extended multiplicative"):
        assert words in page
    assert "TRIPOD" in page and "CLEAR" not in page and ".123456" not in page


def test_the_class_difference_has_welchs_interval(project):
    runner.run_here(other := Project(project.folder / "plain", as_table(*raman()), methods=["pls_da"]))
    spectra, labels = raman()
    spectra = (spectra - spectra.mean(axis=1, keepdims=True)) / spectra.std(axis=1, keepdims=True)
    expected = ttest_ind(spectra[labels == 1], spectra[labels == 0], equal_var=False).confidence_interval()
    np.testing.assert_allclose(other.read("class_differences")[["ci_low", "ci_high"]].T, expected)


def test_a_saved_model_repeats_its_steps_and_flags_bad_spectra(project):
    table = project.table.copy()
    table.iloc[0, : len(AXIS)] = 5
    for name in "pls_da", "pca_lda":
        model = lesionflow.load_model(project.results / f"models/{name}.json")
        found = model.predict(table)
        assert (found["quality"][:2].tolist(), found["predicted"][0]) == (["empty", ""], "")
        assert (found["predicted"] == table["diagnosis"])[1:].mean() > 0.8
        assert model.predict(table[5:6])["score"][5] == pytest.approx(found["score"][5])
    assert model.saved.spectra["baseline_stiffness"] == 2.6e6
    components = project.read("component_scores").query("method == 'pca_lda'")
    prepared = apply_steps(
        project.table.drop(columns=["lesion", "diagnosis"]).to_numpy()[:, KEPT], UNEVEN[KEPT[:-1]], model.saved.spectra
    )
    np.testing.assert_allclose(
        model.saved.predictor.views[0].transform.apply(prepared)[:, 0], components["first"], atol=1e-4
    )


def test_coefficients_give_the_score_and_own_steps_have_none(project):
    methods = ["pls_da", "pca_lda", {"preset": "pls_da", "name": "snv", "spectra": {"normalise": "snv"}}]
    runner.run_here(other := Project(project.folder / "linear", as_table(*raman()), methods=methods))
    coefficients = other.read("coefficients").groupby("method")
    assert set(coefficients.groups) == {"pls_da", "pca_lda"}
    for name, lines in coefficients:
        sums = other.table.assign(**{"(intercept)": 1.0})[lines["feature"]].to_numpy() @ lines["coefficient"]
        scores = lesionflow.load_model(other.results / f"models/{name}.json").predict(other.table)["score"]
        np.testing.assert_allclose(sums, scores, rtol=1e-4, atol=1e-4)


def test_importance_finds_the_band_under_a_background(project):
    table, methods = as_table(*raman(60, glow=1000)), ["auto", "pls_da"]
    runner.run_here(other := Project(project.folder / "raw", table, methods=methods))
    for _, lines in other.read("importance").groupby("method"):
        importance = lines.set_index("feature")["importance"]
        # The other two bands matter as well: they show the gain.
        elsewhere = importance[abs(np.subtract.outer(importance.index.to_numpy(), [680, 800, 930])).min(axis=1) > 30]
        assert abs(importance.idxmax() - 800) < 10 and importance[800] > 3 * elsewhere.abs().max() > 0


def test_the_default_methods_for_spectra(project):
    other = Project(project.folder / "default", as_table(*raman()), methods=None)
    plan = runner.run_here(other, stop_after=0)
    assert [method.name for method in plan.config.methods] == ["auto", "pls_da", "pca_lda"]


def test_each_set_of_steps_is_run_once(project):
    more = [
        *METHODS,
        METHODS[1] | {"preset": "pls_da", "name": "same"},
        {"preset": "pls_da", "name": "new", "spectra": {"normalise": "snv"}},
    ]
    plan = runner.run_here(
        Project(project.folder, project.table, **project.config | {"methods": more}),
        until="load_features",
        stop_after=0,
    )
    assert runner.stages(plan)["load_features"] == 1
