"""Whole commands on public cohorts: what each costs and what it finds, with compiled code cached and no results.

    python benchmarks/studies.py FOLDER [NAME ...]

FOLDER holds the cohorts of cohorts.yaml. Intervals are the quick ones, and a study writes no report unless it says so.
"""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import yaml
from speed import whole_command

from lesionflow.stages.compile_solver import compile_classifiers

COHORTS = yaml.load(Path(__file__).with_name("cohorts.yaml").read_bytes(), yaml.BaseLoader)
PUBLISHED = {  # radMLBench's reference model and scheme
    "methods": [{"preset": "pca_svm", "ranking": "anova", "k": 8, "C": 2, "gamma": 0.125}],
    "evaluation": {"scheme": "kfold", "folds": 10, "repeats": 30, "inner_folds": 2},
}
SERUM = {
    "methods": [
        "paraconsistent",
        {"preset": "paraconsistent", "name": "per_class", "bounds": "per_class"},
        {"preset": "pca_svm", "k": 30, "gamma_scale": "relative", "gamma": 1, "C": [1, 10, 100]},
    ],
    "evaluation": {"scheme": "kfold", "folds": 5},
}
PERMUTED = {"methods": ["pca_svm"], "evaluation": {"permutations": 199}}
STUDIES: dict[str, tuple[str, dict[str, Any], str]] = {  # the cohort, the config and the metric to show
    "default": ("prostatex", {"report": True}, "auc"),
    "pca_svm": ("prostatex", {"methods": ["pca_svm"]}, "auc"),
    "auto": ("prostatex", {"methods": ["auto"]}, "auc"),
    "default Lipo": ("Lipo", {"report": True}, "auc"),
    "default CRLM": ("CRLM", {"report": True}, "auc"),
    "sigmoid": ("CRLM", {"methods": ["sigmoid_svm"], "evaluation": {"scheme": "leave_one_out"}}, "auc"),
    "paraconsistent": ("serum_raman", {"methods": ["paraconsistent"]}, "balanced_accuracy"),
    "permutations": ("CRLM", PERMUTED, "auc"),
    "kfold": ("prostatex", {"methods": ["pca_svm"], "evaluation": {"scheme": "kfold"}}, "auc"),
    "leave_one_out": ("CRLM", {"methods": ["pca_svm"], "evaluation": {"scheme": "leave_one_out"}}, "auc"),
    "serum": ("serum_raman", SERUM, "balanced_accuracy"),
    **{f"published {name}": (name, PUBLISHED, "auc_pooled") for name in ("prostatex", "Lipo", "CRLM")},
}


def main(root: str, *names: str) -> None:
    compile_classifiers()
    for name in names or STUDIES:
        cohort, config, metric = STUDIES[name]
        paths = {
            key: str(Path(root, value).resolve()) for key, value in COHORTS[cohort].items() if key in ("path", "labels")
        }
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "study.yaml")
            path.write_text(
                json.dumps(
                    {"data": COHORTS[cohort] | paths, "report": False}
                    | config
                    | {"evaluation": {"intervals": "quick"} | config.get("evaluation", {})}
                )
            )
            cost = whole_command(path, cores=2)
        found = [line for line in cost.metrics if (line["protocol"], line["metric"]) == ("nested", metric)]
        means = ", ".join(f"{line['method']} {float(line['mean']):.3f}" for line in found)
        print(f"| {name} | {cohort} | {cost.wall:.1f} s | {cost.cpu:.1f} CPU s | {metric}: {means} |")
        print(f"    {cost.peak_mb:.0f} MB, {cost.record['seconds']}, capped {cost.record['fits_capped']}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
