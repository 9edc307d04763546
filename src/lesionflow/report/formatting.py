"""Numbers and names, as a journal prints them."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

Row = dict[str, Any]

MINUS, EN_DASH, GAMMA = "\N{MINUS SIGN}", "\N{EN DASH}", "\N{GREEK SMALL LETTER GAMMA}"
UNDEFINED = "undefined"
METRICS = {
    "auc": "AUC",
    "auc_pooled": "pooled AUC",
    "balanced_accuracy": "balanced accuracy",
    "accuracy": "accuracy",
    "sensitivity": "sensitivity",
    "specificity": "specificity",
    "ppv": "PPV",
    "npv": "NPV",
    "f1": "F1 score",
    "mcc": "Matthews correlation",
    "brier": "Brier score",
    "calibration_slope": "calibration slope",
    "calibration_intercept": "calibration intercept",
}
SETTINGS = {"classifier": "classifier", "ranking": "ranking", "k": "k", "C": "C", "gamma": GAMMA, "coef0": "offset"}
PARTS = {
    "rbf_svm": "RBF SVM",
    "linear_svm": "linear SVM",
    "sigmoid_svm": "sigmoid SVM",
    "pca": "PCA",
    "pca_separation": "PCA by separation",
    "anova": "ANOVA F",
    "mrmr": "mRMR",
    "none": "unranked",
}
_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def defined(row: Row | None, key: str = "mean") -> bool:
    return row is not None and math.isfinite(row.get(key, math.nan))


class Numbers(NamedTuple):
    decimals: int

    def plain(self, value: float) -> str:
        return f"{value:z.{self.decimals}f}".replace("-", MINUS) if math.isfinite(value) else UNDEFINED

    def percent(self, value: float) -> str:
        """With the very digits of `plain`."""
        return f"{round(float(value), self.decimals):.{self.decimals - 2}%}" if math.isfinite(value) else UNDEFINED

    def estimate(self, row: Row | None, key: str = "mean", prefix: str = "") -> str:
        """The value, then its interval in brackets if it has one."""
        if not row or not defined(row, key):
            return UNDEFINED
        interval = (
            f" ({prefix}{self.plain(row['ci_low'])} to {self.plain(row['ci_high'])})" if defined(row, "ci_low") else ""
        )
        return self.plain(row[key]) + interval

    def with_sd(self, row: Row | None) -> str:
        if not row:
            return UNDEFINED
        return self.plain(row["mean"]) + (f" ± {self.plain(row['sd'])}" if defined(row, "sd") else "")


def p_value(p: float, named: bool = False) -> str:
    if not math.isfinite(p):
        return "p undefined" if named else UNDEFINED
    if p < 0.001:
        return "p < 0.001" if named else "< 0.001"
    return f"p = {p:.3f}" if named else f"{p:.3f}"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def spoken(name: str) -> str:
    """A class for use in a sentence, where a bare 0 or 1 would read as a count."""
    return name if name[:1].isalpha() and len(name) > 1 else f"class {name}"


def metric_title(metric: str) -> str:
    return capital(METRICS[metric])


def part_name(name: str) -> str:
    """Of a classifier or a ranking, as the tables call it."""
    return PARTS.get(name, name.replace("_", " "))


def span(ascending: Sequence[int]) -> str:
    return f"{ascending[0]:,}" + (f" to {ascending[-1]:,}" if len(ascending) > 1 else "")


def joined(items: Iterable[str], word: str = "and", most: int | None = None) -> str:
    names = list(items)
    if most and len(names) > most:
        names[most:] = [f"{len(names) - most:,} more"]
    return f"{', '.join(names[:-1])} {word} {names[-1]}" if len(names) > 1 else "".join(names)


def setting_values(setting: str, values: Iterable[Any]) -> list[str]:
    """C and gamma are written as powers of two if all of them are."""
    if setting in ("classifier", "ranking"):
        return [part_name(value) for value in values]
    numbers = [float(value) for value in values]
    if setting in ("C", "gamma") and all(math.log2(number).is_integer() for number in numbers):
        return ["2" + f"{math.log2(number):.0f}".translate(_SUPERSCRIPT) for number in numbers]
    return [f"{number:.{9 if number.is_integer() else 3}g}".replace("-", MINUS) for number in numbers]


def axis_values(setting: str, values: Sequence[float]) -> str:
    """Such as "C = 2⁻⁵ to 2¹⁰ in factors of 2"."""
    texts, steps = setting_values(setting, values), list(pairwise(values))
    name, ends = SETTINGS[setting], f"{texts[0]} to {texts[-1]}"
    if len(values) > 3 and all(high - low == 1 for low, high in steps):
        return f"{name} = {ends}"
    if len(values) > 3 and values[0] > 0 and all(math.isclose(b / a, values[1] / values[0]) for a, b in steps):
        return f"{name} = {ends} in factors of {values[1] / values[0]:.3g}"
    return f"{name} = {joined(texts, 'or')}" if len(values) <= 20 else f"{len(values)} values of {name} from {ends}"
