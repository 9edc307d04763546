"""--sdm conda, with a mock conda whose environment has a Python that leaves a mark."""

import os
import sys
from pathlib import Path

CONDA = """#!/bin/sh
case "$*" in
  *--version*) echo "conda 25.1.0";;
  "info --json"*) echo '{{"platform": "linux-64", "conda_prefix": "{root}", "conda_version": "25.1.0"}}';;
  *channel_priority*) echo '{{"get": {{"channel_priority": "strict"}}}}';;
  *) echo '{{"envs": ["{root}/envs/ours"]}}';;
esac
"""


def test_conda_env_chooses_the_python_of_the_jobs(project, tmp_path):
    root = tmp_path / "conda"
    scripts = {
        "bin/conda": CONDA.format(root=root),
        "bin/activate": f'export PATH="{root}/envs/$1/bin:$PATH"\n',
        "envs/ours/bin/python": f'#!/bin/sh\ntouch {root}/used\nexec {sys.executable} "$@"\n',
    }
    for name, text in scripts.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
        (root / name).chmod(0o755)
    environment = os.environ | {"PATH": f"{root / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    project.run("--until", "load_features", "--sdm", "conda", env=environment)
    assert not Path(root / "used").exists()
    project.run("--until", "make_splits", "--sdm", "conda", "--config", "conda_env=ours", env=environment)
    assert Path(root / "used").exists()
