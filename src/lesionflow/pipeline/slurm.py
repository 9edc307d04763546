"""Where Snakemake's Slurm plugin (2.8) and a real Slurm disagree."""

import os
import shlex
import shutil
import sys
from pathlib import Path

# The plugin knows CANCELLED but not `CANCELLED by 1000`, and would wait for such a job for ever.
WRAPPER = """#!/bin/sh
{no_account}printed=$({sacct} "$@") || exit
printf '%s\\n' "$printed" | sed 's/|CANCELLED by [^|]*/|CANCELLED/'
"""
# It also ignores --slurm-no-account and guesses an account from sacct, unless that prints `none`.
NO_ACCOUNT = 'case "$*" in *Account*) echo none; exit;; esac\n'


def mend_sacct(folder: Path) -> None:
    """Put a wrapper for sacct before it on this process's PATH, if this machine has one."""
    wrapper = folder.absolute() / "sacct"
    if (sacct := shutil.which("sacct")) and Path(sacct) != wrapper:
        no_account = NO_ACCOUNT * ("--slurm-no-account" in sys.argv)
        wrapper.write_text(WRAPPER.format(sacct=shlex.quote(sacct), no_account=no_account))
        wrapper.chmod(0o755)
        os.environ["PATH"] = os.pathsep.join([str(wrapper.parent), os.environ["PATH"]])
