"""Whole reports, made by the workflow and opened in a browser."""

from xml.etree import ElementTree

import docx
import numpy as np
import pytest
from PIL import Image

from tests.project import SMALL_SVM, Project, simulated_table

SCRIPT = "=<script>alert(1)</script>"  # a formula to a spreadsheet, too
TEX = r"_$\nosuch{$ 良性"
IMAGE = '"><img src=x onerror=alert(1)>'
QUICK = {"dpi": 72}


def finished(folder, table, report, **config):
    project = Project(folder, table, **config)
    project.config["report"] = report
    project.set().run()
    return project


def figure_names(project):
    return {path.stem for path in project.results.glob("figures/*.svg")}


def figure_texts(project, name):
    root = ElementTree.parse(project.results / "figures" / f"{name}.svg")
    return [element.text for element in root.iter("{http://www.w3.org/2000/svg}text")]


def as_printed(row, key="mean"):
    return "{:z.3f} ({:z.3f} to {:z.3f})".format(*row[[key, "ci_low", "ci_high"]]).replace("-", "\N{MINUS SIGN}")


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    """Two classes with every optional part, and no name that is safe anywhere. `auto` is given only noise."""
    folder = tmp_path_factory.mktemp("hostile")
    table = simulated_table(110, signal=1.5, classes=(TEX, SCRIPT)).rename(columns={"f0": "$f_0$ <b>"})
    table[["noise1", "noise2", "noise3"]] = np.random.default_rng(1).normal(size=(110, 3))
    table["lesion"] = IMAGE + table["lesion"]
    table["../<ward>"] = np.resize(["007", "7", "$x$"], 110)
    table[80:].to_csv(folder / "other.csv", index=False)
    return finished(
        folder,
        table[:80],
        {"title": f"</title>{IMAGE}", "description": "{{ 7 * 7 }} & <i>", "simulated": True, "show_ids": True},
        data={"positive": SCRIPT, "exclude": ["../<ward>"]},
        evaluation={"subgroups": ["../<ward>"], "permutations": 3, "permutation_splits": 2},
        methods=[SMALL_SVM | {"name": "NA"}, {"preset": "auto", "name": "007", "features": ["noise*"]}],
        external=[{"path": "other.csv", "name": "<u>None</u>"}],
    )


def test_names_are_text_on_the_page(hostile, open_report):
    report = open_report(hostile)
    assert report.page.title() == report.text("h1") == f"</title>{IMAGE}"
    assert "{{ 7 * 7 }} & <i>" in report.text("header")
    assert report.page.locator("script, i, u, ward, img:not(figure > img)").count() == 0
    assert [line[0] for line in report.table("The cases analysed")[1:]] == [TEX, f"{SCRIPT} (positive)", "All"]
    assert [line[0] for line in report.table("By ../<ward>")] == ["../<ward>", "$x$", "007", "7"]
    assert report.table("most often called wrongly")[1][0].startswith(IMAGE)
    assert "<u>None</u> had 30 cases" in report.text("#external-validation")


def test_the_word_file_has_the_pages_text_tables_and_figures(hostile, open_report):
    report, document = open_report(hostile), docx.Document(hostile.results / "report.docx")
    paragraphs = [paragraph.text for paragraph in document.paragraphs]
    assert paragraphs[:2] == [f"</title>{IMAGE}", "{{ 7 * 7 }} & <i>"]
    assert paragraphs[2].startswith("Simulated data")
    assert {*report.page.locator("section > p, caption, li").all_text_contents()} <= {*paragraphs}
    on_page = report.page.evaluate(
        "[...document.querySelectorAll('table')].map(t => [...t.rows].map(r => [...r.cells].map(c => c.textContent)))"
    )
    assert [[[cell.text for cell in row.cells] for row in table.rows] for table in document.tables] == on_page
    assert len(document.inline_shapes) == len(figure_names(hostile))
    assert {code.split()[0] for code in document.element.xpath("//w:instrText/text()")} == {"SEQ"}


def test_names_are_text_in_the_figures(hostile):
    assert TEX in figure_texts(hostile, "components")  # a legend
    assert TEX in figure_texts(hostile, "confusion")
    assert {"NA", "007"} <= {*figure_texts(hostile, "methods")}
    assert "$x$ (n = 26)" in figure_texts(hostile, "subgroups_1")


def test_every_figure_is_saved_for_print_and_marked_as_simulated(hostile):
    assert figure_names(hostile) == {
        *("methods", "roc", "precision_recall", "confusion", "calibration", "decision_curve", "external_roc_1"),
        *("external_confusion_1", "external_calibration_1", "external_decision_curve_1", "flow_chart"),
        *("heat_map_007", "heat_map_NA", "score_by_k_007", "score_by_k_NA", "stability"),
        *("scree", "components", "subgroups_1", "permutation", "importance_007", "importance_NA", "distributions"),
    }
    for name in figure_names(hostile):
        assert "Simulated data" in figure_texts(hostile, name)
        with Image.open(hostile.results / "figures" / f"{name}.png") as image:
            assert image.info["dpi"] == pytest.approx((300, 300), abs=0.01)
            pixels = np.asarray(image.convert("RGB"), int)
        assert (np.ptp(pixels, axis=2) > 60).any(), f"{name} has nothing in colour"
        edges = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
        assert edges.min() == 255, f"{name} is cut off"


def test_the_headline_is_autos_nested_figure_though_it_loses(hostile, open_report):
    report, metrics = open_report(hostile), hostile.read("metrics")
    auto, other = (row for _, row in metrics.query("protocol == 'nested' and metric == 'auc'")[::-1].iterrows())
    assert auto["mean"] < other["mean"] - 0.2
    assert report.text("#answer dd.value >> nth=0") == f"{auto['mean']:.3f}"
    assert "does not show that it beats chance" in report.text("#answer")
    assert report.table("Nested performance")[:2] == [
        ["Metric", "007", "NA"],
        ["AUC", as_printed(auto), as_printed(other)],
    ]
    assert f"007: {as_printed(auto)}" in figure_texts(hostile, "roc")
    difference = hostile.read("comparisons").query("metric == 'auc'").iloc[0]
    assert report.table("Paired differences between methods")[1][1:3] == [
        "NA minus 007",
        as_printed(difference, "difference"),
    ]
    assert ("lower than that of NA" in report.text("#answer")) == (difference["p_holm"] < 0.05)
    external = hostile.read("external_metrics").query("metric == 'auc'")[::-1]
    assert report.table("frozen final models")[1][1:] == [as_printed(row, "value") for _, row in external.iterrows()]


def test_three_classes_of_spectra(tmp_path, open_report):
    classes = {"normal": ["NO"], "carcinoma": ["BCC", "SCC"], "keratosis": ["AK"]}
    project = finished(
        tmp_path / "spectra",
        None,
        QUICK,
        data={
            "path": "example:simulated_raman",
            "id": "spectrum",
            "label": "tissue",
            "positive": None,
            "classes": classes,
        },
        spectra={"crop": [800, 1400], "smooth": 7, "derivative": 1, "normalise": "snv"},
        evaluation={"scheme": "kfold", "folds": 3, "repeats": 1},
        methods=["paraconsistent", SMALL_SVM],
    )
    assert {"class_means", "patterns", "loadings"} <= figure_names(project)
    assert "Wavenumber (cm⁻¹)" in figure_texts(project, "patterns")
    report = open_report(project)
    assert "Simulated data" in report.text("header")
    recall = project.read("classes").query(
        "method == 'paraconsistent' and protocol == 'nested' and metric == 'sensitivity'"
    )
    assert {line[0]: line[2] for line in report.table("Each class against the rest")[1:]} == {
        row["class"]: as_printed(row) for _, row in recall.iterrows()
    }
    for words in (
        "223 simulated cases",
        "301 wavenumbers from 800 to 1400",
        "carcinoma merges BCC and SCC",
        "differentiated once with a Savitzky-Golay filter (7 points, degree 2)",
        "1 round of stratified 3-fold",
    ):
        assert words in report.text("#methods")


def test_leave_one_out_keeps_its_two_aucs_apart(tmp_path, open_report):
    table = simulated_table(24).assign(diagnosis=lambda table: (table["diagnosis"] == "malignant") * 1)
    evaluation = {"scheme": "leave_one_out", "pairs": 30, "operating_point": {"sensitivity": 0.8}}
    project = finished(
        tmp_path / "loo", table, QUICK, data={"positive": 1}, evaluation=evaluation, methods=["logistic"]
    )
    report, metrics = open_report(project), project.read("metrics").query("protocol == 'nested'").set_index("metric")
    assert f"leave-pair-out AUC was {metrics.loc['auc', 'mean']:.3f}" in report.text("#answer")
    assert f"logistic: {as_printed(metrics.loc['auc_pooled'])}" in figure_texts(project, "roc")
    assert "biases pooled results downward" in report.text("#methods")
    assert "has only 12 cases" in report.text("#answer")
    for words in (
        "12 class 1 and 12 class 0",
        "one case at a time (24 splits)",
        "30 further splits",
        "a sensitivity of 0.8",
    ):
        assert words in report.text("#methods")


def test_held_out_sites_of_one_class_each_have_no_auc_of_their_own(tmp_path, open_report):
    table = simulated_table(48).sort_values("diagnosis").assign(site=np.repeat([*"ABCD"], 12))
    project = finished(tmp_path / "sites", table, QUICK, evaluation={"hold_out_by": "site"}, methods=["paraconsistent"])
    report = open_report(project)
    assert report.text("#answer dt >> nth=0") == "Pooled AUC"
    assert [line[:3] for line in report.table("By site")[1:]] == [[site, "12", "undefined"] for site in "ABCD"]
    assert "Nothing was tuned" in report.text("#methods")
    assert "Tuning was nested" not in report.text("#methods")


def test_a_paper_with_clinical_variables_a_test_set_and_five_methods(tmp_path, open_report):
    table = simulated_table(90, columns=16).rename(columns={"f0": "age"})
    table = table.assign(sex=np.resize([*"FMM"], 90), set=np.repeat(["train", "test"], [60, 30]))
    table.loc[0, "diagnosis"], table.loc[1, "age"] = None, np.nan
    keys = {
        "combined": {"always": ["age", "sex"]},
        "clinical": {"features": ["age", "sex"]},
        "few": {"features": "f1?"},
    }
    methods = [*({"preset": "logistic", "name": name} | more for name, more in keys.items()), "logistic", SMALL_SVM]
    evaluation = {"test_set": {"column": "set", "value": "test"}, "importance": False}
    project = finished(
        tmp_path, table, QUICK, data={"clinical": ["age", "sex"]}, evaluation=evaluation, methods=methods
    )
    report, words = open_report(project), open_report(project).text("#methods")
    assert report.table("Nested performance")[0] == ["Metric", *keys, "logistic", "pca_svm"]
    assert report.table("frozen final models on the test set")[0] == report.table("Nested performance")[0]
    lines = report.table("of each cohort")
    assert lines[0] == ["Characteristic", "Training\n(n = 59)", "Test set\n(n = 30)", "SMD", "p"]
    assert {line[0].strip(): line[1:3] for line in lines}["F"] == ["19 (32.2%)", "10 (33.3%)"]
    assert {line[0].strip(): line[1:3] for line in lines}["Missing"] == ["1", "0"]
    assert {"60 cases", "no label (1)", "59 cases analysed", "Test set"} <= {*figure_texts(project, "flow_chart")}
    assert "tuned as the combined model was, but drew on the 2 clinical variables (age and sex)" in words
    assert "The PCA-SVM model drew on" in words
    assert not any(jargon in words.lower() for jargon in ("_", "?", "*", "all features", "external"))
    assert "This is internal validation" in report.text("#answer")
    marks = {line[0]: line[2] for line in report.table("TRIPOD+AI")}
    assert (marks["12e"], marks["13"]) == (
        "Partly",
        "This run",
    )  # no class was weighted, so there is nothing to justify
    marks = {line[0]: line[2] for line in report.table("METRICS, for")}
    assert (marks["26"], marks["27"]) == ("This run", "Author")


def test_the_kept_features_are_drawn_for_a_method_that_varies_them(tmp_path):
    methods = [{"preset": "logistic", "ranking": "anova", "k": k, "name": f"top{k}"} for k in (1000, 3)]
    project = finished(tmp_path, simulated_table(60, 30, signal=0.2), {}, methods=methods)
    assert "selected_features" in figure_names(project)
    assert "The features that top3 kept most often" in (project.results / "report.html").read_text()
