"""`lesionflow run`: the same workflow as `snakemake` in the checkout, from any folder."""

import argparse
import gc
import logging
import os
import re
import sys
from pathlib import Path

from lesionflow.errors import InputError
from lesionflow.files import PACKAGE
from lesionflow.jobs.launch import ENVIRONMENT

CONFIG_VARIABLE = "LESIONFLOW_CONFIG"


def workflow_root() -> Path:
    """The folder with the Snakefile: inside the package when installed from a wheel, else the checkout."""
    return PACKAGE / "_workflow" if (PACKAGE / "_workflow").is_dir() else PACKAGE.parents[1]


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", type=Path, help="the study's YAML file")
    parser.add_argument(
        "options",
        nargs=argparse.REMAINDER,
        help="for Snakemake, such as --cores 4, -n, --until STAGE or --workflow-profile slurm",
    )


def run(arguments: argparse.Namespace) -> None:
    if not arguments.config.is_file():
        raise InputError(f"There is no config file {str(arguments.config)!r}.")
    settings, options = _take_settings(_with_shipped_profile(arguments.options))
    # Not --configfile: Snakemake has its own words for bad YAML.
    os.environ.update(ENVIRONMENT | {CONFIG_VARIABLE: str(arguments.config.absolute())})
    os.environ["PATH"] = os.pathsep.join([os.environ.get("PATH", os.defpath), str(Path(sys.executable).parent)])
    logging.raiseExceptions = False  # on a full disk, each line of the log would be a traceback
    gc.disable()  # until the study is planned
    try:
        from snakemake.cli import main

        main([*settings, "--snakefile", str(workflow_root() / "Snakefile"), *options])
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()


def _take_settings(options: list[str]) -> tuple[list[str], list[str]]:
    """One --config option for all that were given, as Snakemake keeps only the last, and the other options."""
    parser = argparse.ArgumentParser("lesionflow run", add_help=False, allow_abbrev=False)
    parser.add_argument("--config", "-C", nargs="*", action="extend", default=[])
    known, others = parser.parse_known_args(options)
    return ["--config", *map(_as_text, known.config)] if known.config else [], others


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


def _with_shipped_profile(options: list[str]) -> list[str]:
    """`slurm` and `workflow/profiles/slurm` mean our own profile, unless the user has one of that name."""
    parser = argparse.ArgumentParser("lesionflow run", add_help=False, allow_abbrev=False)
    parser.add_argument("--workflow-profile", type=Path)
    known, others = parser.parse_known_args(options)
    if (asked := known.workflow_profile) is None or asked.exists() or Path("profiles", asked).exists():
        return options
    for shipped in workflow_root() / "workflow" / "profiles" / asked, workflow_root() / asked:
        if shipped.is_dir():
            return [f"--workflow-profile={shipped}", *others]
    if str(asked) == "none":
        return options
    raise InputError(f"There is no workflow profile {str(asked)!r}. The one that comes with lesionflow is 'slurm'.")
