"""Methods, predictors and exclusions as a paper names them, in place of the config's presets, patterns and keys."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from lesionflow.errors import counted
from lesionflow.features.transform import named_columns
from lesionflow.recipe import View
from lesionflow.report.formatting import joined

MOST_NAMED = 12
TITLES = {
    "auto": "ensemble",
    "pca_svm": "PCA-SVM",
    "sigmoid_svm": "sigmoid SVM",
    "logistic": "logistic regression",
    "pls_da": "PLS-DA",
    "pca_lda": "PCA-LDA",
    "size_only": "size-only",
}
_PLAIN_PATTERN = re.compile(r"(\*?)([^*?\[]+)(\*?)")
_VERBS = {("", "*"): "begin with", ("*", ""): "end in", ("*", "*"): "contain", ("", ""): "are"}


def model_title(method: str) -> str:
    return f"the {TITLES.get(method, method)} model"


def method_key(methods: Iterable[str]) -> list[str]:
    """What ties the names in the tables to those in the Methods."""
    pairs = [f"{name} is {model_title(name)}" for name in methods if name in TITLES]
    return [f"As the Methods call them, {joined(pairs)}."] * bool(pairs)


def reasons_of(left_out: Iterable[str]) -> Counter[str]:
    """How many cases were left out for each reason."""
    return Counter(reason.replace("is not in data.classes", "was not studied") for reason in left_out)


class Predictors(NamedTuple):
    """A study's features. A category's indicators count as one variable."""

    names: list[str]
    columns: list[str]  # of each
    clinical: list[str]  # columns

    def used_by(self, view: View) -> tuple[str, str]:
        """In words: those that it may rank, and those that it always keeps."""
        always, ranked = ([self.columns[place] for place in part] for part in named_columns(view, self.names))
        return self._words(ranked, _rule(view.features, "") + _rule(view.without, "not ")), self._words(
            always, _rule(view.always, "")
        )

    def _words(self, columns: Sequence[str], rule: str) -> str:
        clinical = [name for name in dict.fromkeys(columns) if name in self.clinical]
        others = [name for name in dict.fromkeys(columns) if name not in self.clinical]
        every, noun = len({*self.columns} - {*self.clinical}), "imaging feature" if self.clinical else "feature"
        parts = [_some(clinical, len(self.clinical), "clinical variable", ""), _some(others, every, noun, rule)]
        return joined(filter(None, parts))


def _some(names: list[str], every: int, noun: str, rule: str) -> str:
    if len(names) < 2:
        return "".join(f"the {noun} {name}" for name in names)
    if len(names) <= MOST_NAMED:
        return f"the {counted(len(names), noun)} ({joined(names)})"
    return f"the {counted(every, noun)}" if len(names) == every else f"{len(names):,} of the {every:,} {noun}s{rule}"


def _rule(patterns: Sequence[str], negation: str) -> str:
    """Such as " (those whose names begin with T2)". Nothing for patterns that words would not make plain."""
    found = [_PLAIN_PATTERN.fullmatch(pattern) for pattern in patterns]
    clauses = [f"{_VERBS[match[1], match[3]]} {match[2]}" for match in found if match]
    if not 0 < len(clauses) == len(patterns) <= MOST_NAMED:
        return ""
    return f" ({negation}those whose names {joined(clauses, 'or')})"
