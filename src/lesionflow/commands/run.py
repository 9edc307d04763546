"""`lesionflow run`: the same workflow as `snakemake` in the checkout, from any folder."""

import argparse
import os
import sys
from pathlib import Path

from lesionflow.errors import InputError
from lesionflow.files import PACKAGE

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
    root, options = workflow_root(), [*arguments.options]
    for place, option in enumerate(options[:-1]):
        shipped = root / "workflow" / "profiles" / Path(options[place + 1]).name
        if option == "--workflow-profile" and not Path(options[place + 1]).exists() and shipped.is_dir():
            options[place + 1] = str(shipped)
    # Not --configfile: Snakemake would read that again in every cluster job, and has its own words for bad YAML.
    environment = os.environ | {CONFIG_VARIABLE: str(arguments.config.resolve())}
    environment["PATH"] = os.pathsep.join([environment.get("PATH", ""), str(Path(sys.executable).parent)])
    os.execve(
        sys.executable,
        [sys.executable, "-P", "-m", "snakemake", "--snakefile", str(root / "Snakefile"), *options],
        environment,
    )
