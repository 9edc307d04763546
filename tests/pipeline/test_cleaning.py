import shutil
from contextlib import closing

import pytest

from lesionflow.cache.cleaning import clean
from lesionflow.commands.main import main
from lesionflow.errors import InputError
from lesionflow.pipeline.session import Session
from tests.pipeline.runner import fresh_results, packs, run_here, search_fits, stages
from tests.project import SMALL_SVM


def test_only_what_no_study_uses_is_dropped(project, tmp_path_factory, capsys):
    run_here(project.set(study="a", seed=1))
    outdated = packs(project, "search_grid")
    run_here(project.set(study="a", seed=2))
    run_here(project.set(study="b", seed=3))
    everything = packs(project)

    main(["clean", "--dry-run"])
    assert "is used by: a, b.\nWould drop" in capsys.readouterr().out
    assert packs(project) == everything
    sizes = {path: path.stat().st_size for path in project.folder.glob("results/.cache/*/*/*")}
    cleaned = clean()
    assert cleaned.dropped_bytes == sum(size for path, size in sizes.items() if not path.exists()) > 0
    assert not any(path.parent.exists() for path in outdated)

    for study, seed in ("a", 2), ("b", 3):
        assert not project.set(study=study, seed=seed, methods=[SMALL_SVM]).plan().jobs
        plan = run_here(project.set(methods=[SMALL_SVM | {"k": [2, 4, 5]}]))
        assert "rank_features" not in stages(plan) and search_fits(project) == 15 * 4
        assert project.result_bytes() == fresh_results(project, tmp_path_factory)


def test_a_study_ends_when_its_folder_is_deleted(project):
    run_here(project)
    shutil.rmtree(project.results)
    assert clean().studies == []
    assert packs(project) == []


def test_an_unfinished_run_keeps_its_packs(project):
    run_here(project, stop_after=4)
    assert clean().studies == ["s"]
    assert "search_grid" not in stages(run_here(project))


def test_a_run_with_nothing_to_do_still_counts_as_the_last(project):
    run_here(project)
    needed = packs(project, "search_grid")
    run_here(project.set(seed=1), until="search_grid")
    assert not run_here(project.set(seed=0)).jobs
    clean()
    assert packs(project, "search_grid") == needed


def test_cleaning_waits_for_no_run(project):
    with closing(Session("s")):
        with pytest.raises(InputError, match="is running"):
            clean()
        assert clean(dry_run=True).studies == []


def test_a_folder_without_a_cache_gets_none(project):
    assert clean() == ([], 0, 0)
    assert not (project.folder / "results").exists()
