"""The named methods. A preset is written in the config's own keys, with one entry for each search it runs."""

from typing import Any, NamedTuple

from lesionflow.images import SIZE

DEFAULT_K = "1..30"


class Preset(NamedTuple):
    searches: list[dict[str, Any]]
    metric: str = "accuracy"
    best: int = 1
    on_raw_spectra: "Preset | None" = None  # takes its place on spectra for which the config names no step


_ROBUST = {"scaling": "robust", "class_weight": "balanced"}
_SVM = _ROBUST | {"classifier": "svm", "gamma_scale": "relative", "C": "2^-2..2^6 step 2", "gamma": "2^-4..2^2 step 2"}
_LOGISTIC = _ROBUST | {"classifier": "logistic", "penalty": "adaptive", "C": "2^-6..2^6 step 2"}
_TREES = _ROBUST | {"family": "trees", "classifier": "extra_trees", "ranking": "none", "trees": 100}
_AUTO: list[dict[str, Any]] = [
    *(_SVM | {"family": "svm", "ranking": ranking, "k": [2, 8, 32]} for ranking in ("mrmr", "anova", "none")),
    _LOGISTIC | {"family": "logistic", "ranking": "anova", "k": 64},
    _TREES,
]

# The derivative's window follows the axis. Components of centred spectra cope with a background that swamps the rest.
_FORMS = {"as read": {}, "SNV": {"normalise": "snv"}, "derivative": {"derivative": 1, "normalise": "snv"}}
_PLS_LDA = {"classifier": "lda", "ranking": "pls", "scaling": "centre", "class_weight": "balanced"}
_COMPONENTS = [1, 2, 3, 4, 6, 8, 10, 12, 15, 18, 22]
_AUTO_ON_SPECTRA: list[dict[str, Any]] = [
    *(_PLS_LDA | {"family": f"pls, {form}", "k": _COMPONENTS, "spectra": steps} for form, steps in _FORMS.items()),
    _SVM | {"family": "svm", "ranking": "none", "spectra": _FORMS["derivative"]},
    _TREES | {"spectra": _FORMS["derivative"]},
]

PRESETS = {
    "auto": Preset(_AUTO, metric="auc", best=5, on_raw_spectra=Preset(_AUTO_ON_SPECTRA, metric="auc", best=4)),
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
    "pls_da": Preset([{"classifier": "least_squares", "ranking": "pls", "scaling": "centre", "k": "1..20"}], "auc"),
    "pca_lda": Preset([{"classifier": "lda", "ranking": "pca", "scaling": "centre"}], "auc"),
    "size_only": Preset(
        [{"classifier": "logistic", "ranking": "none", "class_weight": "balanced", "C": 1, "features": [f"*{SIZE}"]}]
    ),
}
ESTIMATOR_DEFAULTS = Preset([{"ranking": "none"}])  # for a method that names an estimator and no preset


def default_presets(spectra: bool = False) -> tuple[str, ...]:
    return ("auto", "pls_da", "pca_lda") if spectra else ("auto", "pca_svm", "logistic")
