"""The named methods. A preset is written in the config's own keys, with one entry for each search it runs."""

from typing import Any, NamedTuple

DEFAULT_K = "1..30"


class Preset(NamedTuple):
    searches: list[dict[str, Any]]
    metric: str = "accuracy"
    best: int = 1


PRESETS = {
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
}
DEFAULT_METHODS = ("pca_svm", "logistic")
