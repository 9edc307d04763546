"""Real runs that are killed, interrupted, starved of disk or disturbed. The same command finishes the work."""

import resource
import signal

import pytest

from lesionflow.cache.packs import Pack
from lesionflow.pipeline.console import INTERRUPTED
from tests.pipeline.runner import cut_search, fresh_results, packs, run_here, search_fits
from tests.project import BIN, CHECKOUT, Project
from tests.workflow.gate import held_run

ALL_FITS = 5 * 3 * 8


@pytest.fixture
def earlier(project):
    """The results of an earlier config, with a file of the user's among them."""
    run_here(project.set(seed=7))
    (project.results / "notes.txt").write_text("mine")
    project.set(seed=0)
    return project.result_bytes()


@pytest.fixture
def expected(project, earlier, tmp_path_factory):
    return fresh_results(project, tmp_path_factory) | {"notes.txt": b"mine"}


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT], ids=["kill -9", "Ctrl-C"])
def test_a_run_stopped_in_the_search_keeps_its_packs(project, earlier, expected, tmp_path, number):
    old = packs(project, "search_grid")
    cut_search(project, 2)
    with held_run(project, project.command(), tmp_path, "search_grid", packs=len(old) + 1) as run:
        run.send(number)
        assert run.end() != 0
    assert "Traceback" not in run.printed()
    assert number == signal.SIGKILL or run.printed().partition("publish.\n")[2].splitlines()[-1:] == [INTERRUPTED]
    assert "Error" not in run.printed()
    assert project.result_bytes() == earlier
    (finished,) = {*packs(project, "search_grid")} - {*old}
    project.set(execution={"pack_seconds": None}).run()
    assert 0 < search_fits(project) == ALL_FITS - Pack(finished).header["fits"]
    assert project.result_bytes() == expected
    assert not any(project.folder.glob("results/.cache/runs/*"))


def test_a_job_that_outlives_the_killed_run_blocks_nothing(project, earlier, expected, tmp_path):
    """Without our profile, too: Snakemake's own lock would be left behind."""
    command = project.command("--workflow-profile", "none")
    with held_run(project, command, tmp_path, "publish") as run:
        run.process.kill()
        run.end()
        assert project.result_bytes() == earlier
        project.call(command)
    assert project.record()["fits_made"] == 0
    assert project.result_bytes() == expected


def test_a_run_killed_inside_the_swap_gets_back_the_data_kept_there(project, earlier, expected):
    (project.folder / "data.csv").rename(project.results / "data.csv")
    project.results.rename(project.results.with_name(".s.previous"))
    run_here(project.set(data={"path": "results/s/data.csv"}))
    assert project.result_bytes().keys() - expected.keys() == {"data.csv"}
    assert project.result_bytes().items() >= expected.items()


def test_a_disk_that_fills_up(project, earlier, expected):
    """A limit on the size of a file fails writes as a full disk does, and needs no mount."""
    limit = packs(project, "rank_features")[0].stat().st_size - 1000
    printed = project.run(succeeds=False, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
    assert "lesionflow: rank_features failed: [Errno 27] File too large" in printed
    assert project.result_bytes() == earlier
    assert not any(project.folder.rglob("*.partial"))
    assert "Jobs: rank_features, " in project.run()
    assert project.result_bytes() == expected


def test_while_a_study_runs(project, tmp_path, tmp_path_factory):
    """Its second run and cleaning are refused; a dry run and another study go ahead; its files are not needed."""
    expected = fresh_results(project, tmp_path_factory)
    command = [BIN / "snakemake", "--snakefile", CHECKOUT / "Snakefile", "--configfile", "study.yaml"]
    with held_run(project, command, tmp_path, "search_grid") as run:
        refusal = project.run(succeeds=False)
        assert "lesionflow: Study 's' is already running" in refusal and "Reusing" not in refusal
        assert "A study is running" in project.call([BIN / "lesionflow", "clean"], succeeds=False)
        assert "Jobs: search_grid, " in project.run("-n")

        other = Project(project.folder, **project.config | {"study": "other"})
        assert "Jobs: search_grid, " in other.run()
        assert other.result_bytes() == expected

        (project.folder / "study.yaml").unlink()
        (project.folder / "data.csv").unlink()
        run.release()
        assert run.end() == 0, run.printed()
    assert search_fits(project) == ALL_FITS
    assert project.result_bytes() == other.result_bytes() == expected
