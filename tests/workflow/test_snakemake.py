"""Snakemake's own tools, and what the Slurm profile would submit."""

import re

import pytest

from lesionflow.cache.layout import STAGES
from tests.pipeline.runner import run_here
from tests.project import BIN, CHECKOUT, SMALL_SVM, simulated_table

COMPUTING = set(STAGES) - {
    "compile_solver",
    "run_bootstrap",
    "run_learning_curve",
    "run_permutations",
    "report",
    "extract_features",
}


def test_the_linter_finds_nothing(project):
    assert "in a good condition" in project.run("--lint")


def test_graphs_show_the_whole_study_even_when_it_is_cached(project):
    run_here(project)
    for option in "--rulegraph", "--dag":
        assert set(re.findall(r'label = "(\w+)', project.run(option))) == {"all", *COMPUTING}
    assert not project.plan().jobs


def test_the_report_covers_the_jobs_of_several_runs_and_holds_the_results(project):
    project.run()
    project.set(methods=[SMALL_SVM | {"k": [2, 3, 4]}])
    assert "are not up to date. Run it first." in project.run("--report", "jobs.html", succeeds=False)
    project.run()
    assert "Missing metadata" not in project.run("--report", "jobs.html")
    page = (project.folder / "jobs.html").read_text()
    assert set(re.findall(r'"rule": "(\w+)", "runtime"', page)) == COMPUTING
    assert "results/s/metrics.csv" in page


def test_a_cluster_gets_fewer_and_longer_jobs_than_the_same_number_of_local_ones(project):
    def searches(*options):
        return project.run("-n", "--jobs", "8", *options, cores=8).count("rule search_grid:")

    project.table = simulated_table(300, 30)
    project.save_table()
    project.set(methods=["pca_svm"], evaluation={"repeats": 200, "inner_folds": 10})
    assert 0 < 2 * searches("--workflow-profile", "slurm") < searches()


def test_a_retry_asks_for_more_memory_and_time(project):
    def asked(attempt):
        printed = project.run("-n", "--attempt", str(attempt))
        return [*map(int, re.search(r"rule search_grid:.*?mem_mb=(\d+).*?runtime=(\d+)", printed, re.S).groups())]

    (memory, minutes), third = asked(1), asked(3)
    assert third == [4 * memory, 9 * minutes]


def test_an_unknown_profile_is_refused_instead_of_running_locally(project):
    assert "no workflow profile 'slrum'" in project.run("--workflow-profile=slrum", succeeds=False)


@pytest.mark.parametrize(
    ("options", "study"),
    [
        (["--config", "study=1.10", "seed=3"], "1.10"),
        (["-C", "seed=3", "--config=study='007'"], "007"),
        (["--config", "study=True", "report=False", "--config", "seed=3"], "True"),
    ],
)
def test_settings_on_the_command_line_stay_as_typed(project, options, study):
    project.table = simulated_table(classes=("YES", "NO"))
    project.save_table()
    project.run(*options, "--config", "data={positive: NO}")
    project.config["study"] = study
    config = project.record()["config"]
    assert (config["study"], config["seed"], config["data"]["positive"]) == (study, 3, "NO")


def test_a_setting_that_the_shell_split_is_explained(project):
    assert "Put quotes around" in project.run("--config", "data={positive:", "NO}", succeeds=False)


def test_plain_snakemake_keeps_text_or_stops(project):
    project.table = simulated_table(classes=("1.1", "1.10"))
    project.save_table()
    command = [BIN / "snakemake", "-s", CHECKOUT / "Snakefile", "--configfile", "study.yaml", "--config"]
    assert "after `study:` in the config file" in project.call([*command, "study=1.10"], succeeds=False)
    project.call([*command, "data={positive: 1.10}"])
    assert project.record()["config"]["data"]["positive"] == "1.10"


def test_only_snakemakes_public_interface_is_used():
    files = [CHECKOUT / "Snakefile", *CHECKOUT.glob("workflow/**/*.smk"), *CHECKOUT.glob("src/**/*.py")]
    text = "\n".join(path.read_text() for path in files)
    assert set(re.findall(r"(?:from|import) (snakemake[\w.]*)", text)) == {
        "snakemake.utils",
        "snakemake_interface_logger_plugins.base",
    }
    assert set(re.findall(r"(?<![\w./])workflow\.(\w+)\b(?! =)", text)) == {"cores", "configfiles", "main_snakefile"}
