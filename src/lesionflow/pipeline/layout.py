"""Where things are under results/, and the stages in their order."""

import os
from pathlib import Path

RESULTS = Path("results")
CACHE = RESULTS / ".cache"
RUNS = CACHE / "runs"
STUDIES = CACHE / "studies"
CACHE_LOCK = CACHE / "lock"  # shared by runs; cleaning needs it alone
STAGES = (
    "compile_solver",
    "load_features",
    "make_splits",
    "rank_features",
    "search_grid",
    "select_top_k",
    "run_resamples",
    "aggregate",
    "report",
    "publish",
)
PARSED = "parsed"  # the folder for cohorts as the planner read them


def new_run() -> str:
    return os.urandom(4).hex()


def pack_path(stage: str, key: str, job: str, run: str) -> Path:
    """`key` names all that the pack's cells depend on, and `job` which of the cells it holds.

    With the run in its name, a new pack never takes the place of a file that another study is reading, and
    Snakemake, which knows only this run's names, has no old output to judge stale or incomplete.
    """
    return CACHE / stage / key / f"{job}-{run}.zip"


def spec_path(stage: str, key: str, job: str, run: str) -> Path:
    return RUNS / run / f"{stage}.{key}.{job}.json"


def stage_of(pack: Path | str) -> str:
    return Path(pack).parts[-3]


def spec_of(output: str) -> Path:
    path = Path(output)
    return spec_path(stage_of(output), path.parent.name, *path.stem.split("-"))
