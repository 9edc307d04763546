"""The named methods. A preset is written in the config's own keys, with one entry for each search it runs."""

from typing import Any, NamedTuple

DEFAULT_K = "1..30"


class Preset(NamedTuple):
    searches: list[dict[str, Any]]
    metric: str = "accuracy"
    best: int = 1


_ROBUST = {"scaling": "robust", "class_weight": "balanced"}
_TUNED_FAMILIES = {
    "svm": {"gamma_scale": "relative", "C": "2^-2..2^6 step 2", "gamma": "2^-4..2^2 step 2"},
    "logistic": {"C": "2^-10..2^4 step 2"},
}
_AUTO = [
    _ROBUST | grid | {"family": name, "classifier": name, "ranking": ranking, "k": "2^1..2^6"}
    for name, grid in _TUNED_FAMILIES.items()
    for ranking in ("mrmr", "anova", "none")
] + [_ROBUST | {"family": "trees", "classifier": "extra_trees", "ranking": "none"}]

PRESETS = {
    "auto": Preset(_AUTO, metric="auc", best=10),
    "pca_svm": Preset([{"classifier": "svm", "ranking": "pca"}]),
    "sigmoid_svm": Preset(
        [
            {
                "classifier": "svm",
                "kernel": "sigmoid",
                "class_weight": "balanced",
                "ranking": "anova",
                "k": 12,
                "C": "2^-2..2^4 step 2",
                "gamma": [1 / 48, 1 / 12, 1 / 4, 1],
                "coef0": [-2, -1, 0],
            }
        ]
    ),
    "paraconsistent": Preset([{"classifier": "paraconsistent", "ranking": "none"}]),
    "logistic": Preset([{"classifier": "logistic", "ranking": "none"}]),
    "lasso": Preset([{"classifier": "lasso", "ranking": "none"}], metric="auc"),
}
ESTIMATOR_DEFAULTS = Preset([{"ranking": "none"}])  # for a method that names an estimator and no preset
DEFAULT_METHODS = ("auto", "pca_svm", "logistic")
