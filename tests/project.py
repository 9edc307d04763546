"""A user's folder, with simulated data, in which the real command is run."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from lesionflow.cache.planner import Pacing
from lesionflow.config.loading import load_config
from lesionflow.pipeline.plan import plan_study

CHECKOUT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent
SMALL_SVM = {"preset": "pca_svm", "k": [2, 4], "C": [0.5, 4], "gamma": [0.02, 0.2]}


def simulated_table(rows=60, columns=8, signal=1.0, seed=0, classes=("benign", "malignant")):
    random = np.random.default_rng(seed)
    labels = random.permutation(np.arange(rows) % len(classes))
    shifts = random.choice([-0.5, 0.5], (len(classes), columns)) if len(classes) > 2 else np.array([[0], [0.7]])
    values = (random.normal(size=(rows, columns)) + signal * shifts[labels]) * random.uniform(0.1, 50, columns)
    table = pd.DataFrame(values, columns=[f"f{i}" for i in range(columns)])
    return table.assign(lesion=[f"L{i:03}" for i in range(rows)], diagnosis=np.array(classes)[labels])


class Project:
    def __init__(self, folder, table=None, **config):
        self.folder = Path(folder)
        self.folder.mkdir(exist_ok=True)
        self.table = simulated_table() if table is None else table
        self.config = {
            "study": "s",
            "data": {"path": "data.csv", "label": "diagnosis", "positive": "malignant", "id": "lesion"}
            | {"independent_rows": True},
            "evaluation": {"repeats": 4, "inner_folds": 3, "intervals": "quick"},
            "methods": [SMALL_SVM],
            "report": False,
        }
        self.save_table()
        self.set(**config)

    def save_table(self):
        self.table.to_csv(self.folder / "data.csv", index=False)

    def set(self, **changes):
        """Mappings are merged, and None removes a key."""
        for key, value in changes.items():
            if isinstance(value, dict):
                value = {k: v for k, v in ((self.config.get(key) or {}) | value).items() if v is not None}
            self.config[key] = value
        (self.folder / "study.yaml").write_text(yaml.safe_dump(self.config), encoding="utf-8")
        return self

    def command(self, *options, cores=1):
        return [BIN / "lesionflow", "run", "study.yaml", "--cores", str(cores), *options]

    def call(self, command, succeeds=True, **keywords):
        """Returns all that the command printed."""
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, **keywords)
        assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
        assert "Traceback" not in done.stdout + done.stderr, done.stdout + done.stderr
        return done.stdout + done.stderr

    def run(self, *options, cores=1, **keywords):
        return self.call(self.command(*options, cores=cores), **keywords)

    def plan(self):
        """In this process, whose working directory must be the folder."""
        return plan_study(load_config([Path("study.yaml")]), Pacing(), "00")

    @property
    def results(self):
        return self.folder / "results" / self.config["study"]

    def read(self, name):
        return pd.read_csv(self.results / f"{name}.csv")

    def record(self):
        return json.loads((self.results / "run.json").read_bytes())

    def result_bytes(self):
        files = [path for path in self.results.rglob("*") if path.is_file() and path.name != "run.json"]
        return {str(path.relative_to(self.results)): path.read_bytes() for path in files}

    def fresh_bytes(self, folder):
        """The results of the same data and config with no cache."""
        other = Project(folder, self.table, **self.config)
        other.run()
        return other.result_bytes()
