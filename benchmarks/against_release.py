"""The default study and the first run after installing, beside release 0.1.0, in one run.

    git worktree add ../release 6d705f2
    python benchmarks/against_release.py ../release DATA 'label: diagnosis, positive: malignant'

The last argument holds the other keys of the config's `data`. Each row has to be another patient.
"""

import argparse
import json
import os
import tempfile
from pathlib import Path
from unittest.mock import patch

from speed import Cost, whole_command


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("release", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("keys")
    options = parser.parse_args()

    def cost(release: bool, evaluation: str, more: str = "") -> Cost:
        data = f"path: {json.dumps(str(options.data.resolve()))}, {options.keys}"
        data, evaluation = (
            (data, evaluation.partition("intervals")[0]) if release else (f"{data}, independent_rows: true", evaluation)
        )
        config = Path(folder, "study.yaml")
        config.write_text(f"data: {{{data}}}\nevaluation: {{{evaluation}}}\n{more}")
        with patch.dict(os.environ, {"PYTHONPATH": str(options.release.resolve() / "src")} if release else {}):
            return whole_command(config, cores=2)

    with tempfile.TemporaryDirectory() as folder:
        for name, methods in ("logistic alone", "methods: [logistic]"), ("the default methods", ""):
            os.environ["XDG_CACHE_HOME"] = tempfile.mkdtemp(dir=folder)  # where no compiled code is yet
            old, new = (cost(release, "repeats: 10, intervals: quick", methods).wall for release in (True, False))
            print(f"first run, 10 splits of {name}: {new:.1f} s against {old:.1f} s = {new / old:.2f}", flush=True)
        before = cost(True, "")
        for intervals in "quick", "bootstrap":
            now = cost(False, f"intervals: {intervals}")
            print(
                f"default study, {intervals}: {now.cpu:.0f} CPU s against {before.cpu:.0f} = {now.cpu / before.cpu:.2f}"
                f"; {now.wall:.0f} s; cache {now.cache_mb:.0f} MB against {before.cache_mb:.0f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
