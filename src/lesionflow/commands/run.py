"""`lesionflow run`: the same workflow as `snakemake` in the checkout, from any folder."""

import argparse
import gc
import logging
import os
import re
import runpy
import sys
from itertools import pairwise, takewhile
from pathlib import Path
from typing import Any

import yaml

from lesionflow.cache.launch import ENVIRONMENT
from lesionflow.cache.layout import STAGES
from lesionflow.errors import InputError
from lesionflow.sources import SNAKEFILE, WORKFLOW

# Whatever the profile says: a crash would leave Snakemake's own lock and marks behind. See profiles/default.
ALWAYS = ["--nolock", "--ignore-incomplete", "--rerun-triggers", "mtime", "--logger", "lesionflow"]


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", type=Path, help="the study's YAML file")
    parser.add_argument(
        "options",
        nargs=argparse.REMAINDER,
        help="for Snakemake, such as --cores 4, -n, --until STAGE or --workflow-profile slurm",
    )


def run(arguments: argparse.Namespace) -> None:
    os.environ.update(ENVIRONMENT)  # before numpy is imported, which would set a thread spinning on every core
    from lesionflow.pipeline.workflow import STUDY_FILE_VARIABLE

    if not arguments.config.is_file():
        raise InputError(f"There is no config file {str(arguments.config)!r}.")
    options = _snakemake_options(arguments.options, arguments.config)
    # Not --configfile, so that NO stays text and queued jobs need no file. Not --config, whose quoting is for no path.
    os.environ[STUDY_FILE_VARIABLE] = str(arguments.config.absolute())
    os.environ["PATH"] = os.pathsep.join([os.environ.get("PATH", os.defpath), str(Path(sys.executable).parent)])
    logging.raiseExceptions = False  # on a full disk, each line of the log would be a traceback
    gc.disable()  # until the study is planned
    try:
        sys.argv = ["snakemake", *options]
        runpy.run_module("snakemake", run_name="__main__")
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()


def _snakemake_options(options: list[str], config: Path) -> list[str]:
    from lesionflow.cache.planner import MOST_WORKERS  # imports numpy

    parser = argparse.ArgumentParser("lesionflow run", add_help=False, allow_abbrev=False)
    parser.add_argument("--config", "-C", nargs="*", action="extend", default=[])  # Snakemake keeps only the last
    parser.add_argument("--workflow-profile", type=Path)
    parser.add_argument("--until", "-U", nargs="+", action="extend", default=[])
    parser.add_argument("--jobs", "-j")
    parser.add_argument("--cores", "-c", nargs="?", const="all")
    parser.add_argument("--executor", "-e")
    given, others = parser.parse_known_args(options)
    given.workflow_profile = _profile(given.workflow_profile)
    settings = ["finished=True"] * any(option.partition("=")[0] == "--report" for option in others)

    targets = list(takewhile(lambda option: option in STAGES, others))  # a stage's rule has wildcards, so is no target
    given.until, others = given.until + targets, others[len(targets) :]
    last = max(set(given.until) & set(STAGES), key=STAGES.index, default=None)
    if last in ("aggregate", "report"):  # tables are only of use where they can be seen
        given.until, settings = [], settings + ["report=False"] * (last == "aggregate")
    targets = []
    if given.until and last in STAGES[1:-1] and _has_images(config):  # --until cannot see past their checkpoint
        given.until, targets = [], [f"until_{last}"]
    elif last == "publish" and _has_images(config):
        given.until = []

    profiles = [_read_profile(path) for path in (given.workflow_profile, _value_of("--profile", others)) if path]
    executor, jobs = (
        getattr(given, key) or next((p[key] for p in profiles if key in p), None) for key in ("executor", "jobs")
    )
    if executor not in (None, "local", "dryrun", "touch") and jobs:
        settings.append(f"execution={{cluster_jobs: {jobs if str(jobs).isdigit() else MOST_WORKERS}}}")
    elif str(given.jobs).isdigit():  # beside the profile's `cores: all`, it would limit nothing
        given.cores = given.jobs if not str(given.cores).isdigit() else min(given.jobs, given.cores, key=int)

    passed = [
        f"--{key.replace('_', '-')}={value}" for key, value in vars(given).items() if isinstance(value, str | Path)
    ]
    passed += ["--until", *given.until] * bool(given.until)
    settings += map(_as_text, given.config)
    return [*targets, "--config", *settings, *passed, *ALWAYS, "--snakefile", SNAKEFILE, *others]


def _has_images(config: Path) -> bool:
    from lesionflow.config.loading import load_config  # slow to import

    try:
        return bool(load_config([config]).data.images)
    except InputError:  # planning says so, unless --config mends it
        return False


def _as_text(setting: str) -> str:
    """Snakemake takes a value for a number if it can, and for YAML otherwise. YAML's tag keeps 1.10 and 007 whole."""
    key, equals, value = setting.partition("=")
    if not equals:
        raise InputError(
            f"--config needs KEY=VALUE, not {setting!r}. Put quotes around a setting that has spaces, "
            'as in --config "data={positive: NO}".'
        )
    bare = value.strip("'\"")
    return f"{key}=!!str {bare}" if re.fullmatch(r"\s*[-+.]*\w[\w.+-]*\s*", bare) else setting


def _profile(asked: Path | None) -> Path | None:
    """`slurm` and `workflow/profiles/slurm` mean our own profile, unless the user has one of that name."""
    if asked is None or str(asked) == "none":
        return asked
    for path in asked, Path("profiles", asked), WORKFLOW / "workflow/profiles" / asked, WORKFLOW / asked:
        if path.exists():
            return path
    raise InputError(f"There is no workflow profile {str(asked)!r}. The one that comes with lesionflow is 'slurm'.")


def _read_profile(path: Path) -> dict[str, Any]:
    """Snakemake itself says what is wrong with one."""
    try:
        return dict(yaml.safe_load((path / "config.yaml" if path.is_dir() else path).read_bytes()))
    except (OSError, yaml.YAMLError, TypeError, ValueError):
        return {}


def _value_of(option: str, options: list[str]) -> Path | None:
    return next((Path(value) for name, value in pairwise(options) if name == option), None)
