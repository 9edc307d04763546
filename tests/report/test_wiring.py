"""The report as a stage of the workflow."""

import sys

import pytest

from lesionflow.config.loading import load_config
from lesionflow.errors import InputError


def test_report_settings_run_only_the_report(project):
    project.set(methods=["logistic"], report=True)
    assert "report.html" in project.run()
    before = project.result_bytes()
    assert {"report.html", "figures/roc.svg", "figures/roc.png"} <= before.keys()

    (project.folder / "matplotlibrc").write_text("lines.linewidth: 9\nsavefig.bbox: tight\n")
    project.config["report"] = {"title": "Another title"}
    assert "Jobs: report, publish." in project.set().run()
    assert project.record()["fits_made"] == 0
    after = project.result_bytes()
    assert sorted(name for name in after if after[name] != before[name]) == ["report.docx", "report.html"]
    page = after["report.html"].partition(b"<details>")[0]  # the config follows
    assert page == before["report.html"].partition(b"<details>")[0].replace(b">s</", b">Another title</")

    printed = project.set(report=False).run()
    assert "Jobs: publish." in printed
    assert "report.html" not in printed
    assert not (project.results / "report.html").exists()
    assert not (project.results / "figures").exists()

    assert "Jobs: publish." in project.set(report=True).run()
    assert project.result_bytes() == before


def test_planning_imports_no_drawing_library(project):
    code = "import sys, lesionflow.pipeline.plan; print(sorted({'matplotlib', 'lesionflow.report'} & {*sys.modules}))"
    assert project.call([sys.executable, "-c", code]) == "[]\n"


@pytest.mark.parametrize(
    ("report", "cause"),
    [("maybe", "report: should be true, false or settings"), ({"titel": "x"}, "'title'"), ({"dpi": 5}, "report.dpi: ")],
)
def test_bad_settings_are_named(project, report, cause):
    project.config["report"] = report
    with pytest.raises(InputError, match=cause):
        load_config([project.set().folder / "study.yaml"])
