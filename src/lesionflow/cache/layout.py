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
    "extract_features",
    "load_features",
    "make_splits",
    "rank_features",
    "search_grid",
    "select_top_k",
    "run_resamples",
    "run_bootstrap",
    "run_learning_curve",
    "run_permutations",
    "aggregate",
    "report",
    "publish",
)
PARSED = "parsed"  # the folder for cohorts as the planner read them


def new_run() -> str:
    return os.urandom(4).hex()


def pack_path(stage: str, key: str, job: str, run: str) -> Path:
    """`key` names all that the pack's cells depend on, and `job` which of the cells it holds.

    With the run in its name, a new pack never takes the place of a file that another study is reading, and Snakemake
    has no old output of that name to judge stale or incomplete.
    """
    return CACHE / stage / key / f"{job}-{run}.zip"


def stage_of(pack: Path | str) -> str:
    return Path(pack).parts[-3]


def run_of(pack: Path | str) -> str:
    return Path(pack).stem.partition("-")[2]


def spec_of(pack: Path | str) -> Path:
    return Path(pack).with_suffix(".json")


def log_of(pack: Path | str) -> Path:
    return Path(pack).with_suffix(".log")


def progress_of(pack: Path | str, run: str) -> Path:
    return RUNS / run / f"{'.'.join(Path(pack).parts[-3:])}.progress"
