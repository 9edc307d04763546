"""What each change computes again. Every result is compared with a fresh run's, byte for byte."""

import os
import random
import shutil

import pytest

from tests.pipeline.runner import cut_search, edited, fresh_results, packs, run_here, search_fits, stages
from tests.project import SMALL_SVM, Project, simulated_table

FOLDS = (4 + 1) * 3  # inner folds of the four splits and of the whole cohort
TABLES = {"aggregate", "publish"}
SELECTION = {"select_top_k", "run_resamples", *TABLES}
SEARCH = {"search_grid", *SELECTION}
SPLITS = {"make_splits", "rank_features", *SEARCH}


def svm(**changes):
    return {"methods": [SMALL_SVM | changes]}


@pytest.fixture
def rerun(project, tmp_path_factory):
    """Runs the project once. Then each call reruns it, checks the bytes, and gives the stages and search fits."""
    run_here(project)

    def again(**changes):
        plan = run_here(project.set(**changes))
        assert project.result_bytes() == fresh_results(project, tmp_path_factory)
        planned = sum(job.fits for job in plan.jobs.values() if job.stage == "search_grid")
        assert not plan.jobs or search_fits(project) == planned
        return set(stages(plan)), planned

    return again


@pytest.mark.parametrize(
    ("changes", "computed", "fits"),
    [
        pytest.param({}, set(), 0, id="nothing"),
        pytest.param({"execution": {"pack_seconds": 0.01}}, set(), 0, id="pack size"),
        pytest.param(svm(gamma=[0.02, 0.05, 0.2]), SEARCH, FOLDS * 4, id="one more gamma"),
        pytest.param(svm(k=[2, 4, 7]), SEARCH, FOLDS * 4, id="one more k"),
        pytest.param(svm(C=[0.5, 1, 4]), SEARCH, FOLDS * 12, id="one more C"),
        pytest.param(svm(C=[4]), SEARCH, FOLDS * 4, id="one C fewer"),
        pytest.param(svm(gamma=[0.2]), SELECTION, 0, id="fewer gammas"),
        pytest.param(svm(k=[2]), SELECTION, 0, id="fewer k"),
        pytest.param(svm(metric="auc"), SELECTION, 0, id="another metric"),
        pytest.param(svm(k=[4, 2]), {"publish"}, 0, id="values in another order"),
        pytest.param(svm(name="other"), TABLES, 0, id="a method renamed"),
        pytest.param({"methods": [SMALL_SVM, {"preset": "logistic", "C": [1, 2]}]}, SEARCH, FOLDS * 2, id="one added"),
        pytest.param({"evaluation": {"repeats": 6}}, SPLITS, 2 * 3 * 8, id="more repeats"),
        pytest.param({"evaluation": {"repeats": 2}}, {"make_splits", *TABLES}, 0, id="fewer repeats"),
        pytest.param({"seed": 1}, SPLITS, FOLDS * 8, id="the seed"),
        pytest.param({"study": "another"}, {"publish"}, 0, id="the study's name"),
    ],
)
def test_a_change_computes_only_what_depends_on_it(rerun, changes, computed, fits):
    found, made = rerun(**changes)
    assert (found - {"publish"}, made) == (computed - {"publish"}, fits)


def test_a_value_switched_back_is_only_published(rerun, project):
    rerun(**svm(C=[1, 8]))
    assert rerun(**svm()) == ({"publish"}, 0)
    assert project.record()["fits_made"] == 0


def test_a_removed_method_costs_no_fit_and_leaves_no_trace(rerun, project):
    rerun(methods=[SMALL_SVM, "logistic"])
    assert rerun(methods=["logistic"]) == (TABLES, 0)
    assert project.record()["fits_made"] == 0


def test_more_repeats_leave_the_first_splits_as_they_were(rerun, project):
    before = {name: project.read(name) for name in ("splits", "predictions", "choices")}
    rerun(evaluation={"repeats": 6})
    for name, table in before.items():
        assert project.read(name).query("split < 4").reset_index(drop=True).equals(table)


def test_a_k_beyond_the_stored_rankings_ranks_again(tmp_path, tmp_path_factory):
    project = Project(tmp_path, simulated_table(140, 70))
    run_here(project)
    assert stages(run_here(project.set(**svm(k=[2, 4, 60]))))["rank_features"] == 1
    assert search_fits(project) == FOLDS * 4
    assert project.result_bytes() == fresh_results(project, tmp_path_factory)


def test_touched_files_cost_nothing(rerun, project):
    for path in project.folder.rglob("*"):
        os.utime(path)
    assert rerun() == (set(), 0)


def test_a_data_value_edited_under_the_old_time_and_size(rerun, project):
    path = project.folder / "data.csv"
    project.table["f0"] = (project.table["f0"].abs() % 9).round() + 1
    project.save_table()
    rerun()
    before, old = project.result_bytes(), path.stat()
    project.table.loc[3, "f0"] = project.table.loc[3, "f0"] % 8 + 1
    project.save_table()
    os.utime(path, ns=(old.st_atime_ns, old.st_mtime_ns - 10**9))
    assert rerun() == ({"load_features", "rank_features", *SEARCH}, FOLDS * 8)
    assert project.result_bytes() != before


def test_renamed_cases_cost_no_fit(rerun, project):
    project.table["lesion"] = "new " + project.table["lesion"]
    project.save_table()
    assert rerun() == ({"load_features", *TABLES}, 0)


def test_the_solvers_source_reruns_the_fits_but_not_the_ranking(rerun):
    with edited("solver/smo.py"):
        assert rerun() == (SEARCH, FOLDS * 8)


def test_deleted_results_are_published_from_the_cache(rerun, project):
    (project.results / "metrics.csv").unlink()
    assert rerun() == ({"publish"}, 0)
    shutil.rmtree(project.results)
    assert rerun() == ({"publish"}, 0)


@pytest.mark.parametrize("damage", ["truncated", "emptied", "flipped", "deleted"])
def test_any_damaged_pack_is_made_again_or_done_without(project, tmp_path_factory, damage):
    run_here(project)
    expected = fresh_results(project.set(**svm(gamma=[0.02, 0.1, 0.2])), tmp_path_factory)
    for place in range(len(packs(project))):
        copy = Project(tmp_path_factory.mktemp("copy"), **project.config)
        shutil.copytree(project.folder / "results", copy.folder / "results")
        spoil(victim := packs(copy)[place], damage)
        run_here(copy)
        assert copy.result_bytes() == expected, victim
        assert search_fits(copy) == FOLDS * (12 if "search_grid" in victim.parts else 4), victim


def spoil(path, damage):
    content = bytearray(path.read_bytes())
    content[len(content) // 3] ^= 0xFF
    path.unlink()
    if damage != "deleted":
        path.write_bytes({"truncated": content[:-9], "emptied": b"", "flipped": content}[damage])


def test_a_run_that_dies_after_any_job_loses_no_finished_job(tmp_path_factory):
    whole = cut_search(Project(tmp_path_factory.mktemp("whole")), 3)
    plan = run_here(whole)
    assert stages(plan)["search_grid"] == 3
    for count in range(1, len(plan.jobs)):
        project = Project(tmp_path_factory.mktemp("died"), **whole.config)
        done = [*run_here(project, stop_after=count).jobs.values()][:count]
        run_here(project)
        assert search_fits(project) == FOLDS * 8 - sum(job.fits for job in done if job.stage == "search_grid")
        assert project.result_bytes() == whole.result_bytes()


def random_edit(project, dice):
    def some(values):
        return dice.sample(values, dice.randint(1, 3))

    first, *others = project.config["methods"]
    method = dice.choice(
        [
            {"k": some([1, 2, 3, 5, 8])},
            {"gamma": some([0.01, 0.05, 0.2, 1])},
            {"C": some([0.25, 1, 4])},
            {"metric": dice.choice(["accuracy", "auc"])},
            {"ranking": dice.choice(["pca", "anova"])},
            {"name": dice.choice(["a", "b"])},
        ]
    )
    rivals = [{"preset": "logistic", "C": some([0.1, 1, 10])}, SMALL_SVM | {"name": "rival"}]
    edits = [
        {"methods": [first, *dice.sample(rivals, dice.randint(0, 2))]},
        {"evaluation": {"repeats": dice.randint(2, 6)}},
        dice.choice([{"seed": dice.randint(0, 1)}, {"evaluation": {"inner_folds": dice.randint(2, 3)}}]),
        {"data": {"positive": dice.choice(["benign", "malignant"]), "exclude": dice.choice([[], ["f1"]])}},
        *[{"methods": [first | method, *others]}] * 6,
    ]
    project.set(**dice.choice(edits), execution={"pack_seconds": dice.choice([0.004, 10])})


@pytest.mark.parametrize("seed", range(3))
def test_random_edits_crashes_and_losses_always_end_in_a_fresh_runs_bytes(project, tmp_path_factory, seed):
    dice = random.Random(seed)
    for _ in range(12):
        random_edit(project, dice)
        if dice.random() < 0.3:
            run_here(project, stop_after=dice.randint(1, 6))
            random_edit(project, dice)
        if dice.random() < 0.3 and packs(project):
            spoil(dice.choice(packs(project)), dice.choice(["truncated", "flipped", "deleted"]))
        run_here(project)
        assert project.result_bytes() == fresh_results(project, tmp_path_factory), project.config
        assert not project.plan().jobs
