"""Numbers and names, as a journal prints them."""

import math
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from lesionflow.classifiers.base import Axis
from lesionflow.recipe import are_numbers

Row = dict[str, Any]

MINUS, EN_DASH = "\N{MINUS SIGN}", "\N{EN DASH}"
UNDEFINED = "undefined"
METRICS = {
    "auc": "AUC",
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
METRICS |= {f"{name}_pooled": f"pooled {title}" for name, title in METRICS.items()}
K, RANKING = Axis("k", kind="count", title="Columns kept, k"), Axis("ranking")
RANKING_TITLES = {
    "pca": "PCA",
    "pca_separation": "PCA by separation",
    "pls": "PLS",
    "anova": "ANOVA F",
    "mrmr": "mRMR",
    "none": "unranked",
}
_NOT_IN_XML = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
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


def printable(text: str) -> str:
    """For the SVG and Word files, which cannot hold control characters."""
    return _NOT_IN_XML.sub(" ", text)


def spoken(name: str) -> str:
    """A class for use in a sentence, where a bare 0 or 1 would read as a count."""
    return name if name[:1].isalpha() and len(name) > 1 else f"class {name}"


def metric_title(metric: str) -> str:
    return capital(METRICS[metric])


def ranking_title(name: str) -> str:
    return RANKING_TITLES.get(name, name.replace("_", " "))


def span(ascending: Sequence[int]) -> str:
    return f"{ascending[0]:,}" + (f" to {ascending[-1]:,}" if len(ascending) > 1 else "")


def joined(items: Iterable[str], word: str = "and", most: int | None = None) -> str:
    names = list(items)
    if most and len(names) > most:
        names[most:] = [f"{len(names) - most:,} more"]
    return f"{', '.join(names[:-1])} {word} {names[-1]}" if len(names) > 1 else "".join(names)


def value_texts(axis: Axis, values: Iterable[Any]) -> list[str]:
    """A positive axis is written in powers of two if all its values are. Text stays as it is."""
    listed = list(values)
    if axis == RANKING:
        return [ranking_title(value) for value in listed]
    if any(isinstance(value, str) for value in listed):
        return listed
    numbers = [float(value) for value in listed]
    if axis.kind == "positive" and all(math.log2(number).is_integer() for number in numbers):
        return ["2" + f"{math.log2(number):.0f}".translate(_SUPERSCRIPT) for number in numbers]
    return [f"{number:.{9 if number.is_integer() else 3}g}".replace("-", MINUS) for number in numbers]


def axis_values(axis: Axis, values: Sequence[Any]) -> str:
    """Such as "C = 2⁻⁵ to 2¹⁰ in factors of 2"."""
    texts, name = value_texts(axis, values), axis.shown
    if len(values) > 3 and are_numbers(values):
        steps, ends = list(pairwise(map(float, values))), f"{texts[0]} to {texts[-1]}"
        first, second = steps[0]
        if all(high - low == 1 for low, high in steps):
            return f"{name} = {ends}"
        if first > 0 and all(math.isclose(high / low, second / first) for low, high in steps):
            return f"{name} = {ends} in factors of {second / first:.3g}"
        if len(values) > 20:
            return f"{len(values)} values of {name} from {ends}"
    return f"{name} = {joined(texts, 'or')}"
