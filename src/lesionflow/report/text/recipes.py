"""One method in words, from its resolved searches."""

import json
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

from lesionflow.classifiers import classifier_of
from lesionflow.errors import counted
from lesionflow.images import SIZE
from lesionflow.recipe import Method, Search, View, are_numbers
from lesionflow.report.formatting import METRICS, K, axis_values, capital, joined, ranking_title
from lesionflow.report.text.names import Predictors, model_title
from lesionflow.report.text.spectra import describe_steps

RANKED = {
    "pca": "the first k principal components",
    "pca_separation": "the k principal components that best separate the classes",
    "pls": "the first k partial least squares components",
    "anova": "the k features with the highest ANOVA F",
    "mrmr": "k features picked by minimum redundancy and maximum relevance",
    "lasso": "the first k features to enter lasso logistic regression as its penalty fell",
}
AS_READ = "as read"
ROBUST = "centred on their median, scaled by their interquartile range and passed through the inverse hyperbolic sine"


def describe_method(name: str, method: Method, classes: int, predictors: Predictors) -> str:
    preparations = _with_users(method, _preparation)
    inputs: dict[str, list[Search]] = defaultdict(list)
    for search in method.searches:
        inputs[_classifier(search, classes)].append(search)
    by_input: dict[str, list[str]] = defaultdict(list)
    for classifier, searches in inputs.items():
        by_input[_inputs(searches)].append(classifier)
    clauses = [
        f"{joined(classifiers)}{', each' * (len(classifiers) > 1)} on {on}" for on, classifiers in by_input.items()
    ]
    return " ".join(
        [
            f"{capital(model_title(name))} drew on {_predictors(method, predictors)}.",
            *_own_steps(method),
            f"{capital('; or '.join(preparations))}.",
            f"The {'classifiers were' if len(inputs) > 1 else 'classifier was'} {'; and '.join(clauses)}.",
            *_weighting(method),
            *_choice(method),
        ]
    )


def is_variant(method: Method, first: Method) -> bool:
    """Whether it differs from the `first` only in its features, and in a k that is cut to their number."""

    def tuning(one: Method) -> Method:
        views = (replace(search.view, features=("*",), always=(), without=()) for search in one.searches)
        return replace(one, searches=tuple(replace(s, view=v, k=()) for s, v in zip(one.searches, views, strict=True)))

    return tuning(method) == tuning(first) and all(
        ours.view.ranking == "none" or ours.k == theirs.cut_to(ours.k[-1]).k
        for ours, theirs in zip(method.searches, first.searches, strict=True)
    )


def describe_variant(name: str, method: Method, like: str, predictors: Predictors) -> str:
    ranked = [search.k[-1] for search in method.searches if search.view.ranking != "none"]
    depth = f", with k up to {max(ranked):,}" if ranked else ""
    free = any(classifier_of(search).SPARSE and search.view.always for search in method.searches)
    return (
        f"{capital(model_title(name))} was built and tuned as {model_title(like)} was{depth}, but drew on "
        f"{_predictors(method, predictors)}{' and not penalised by the lasso' * free}."
    )


def _predictors(method: Method, predictors: Predictors) -> str:
    def describe(view: View) -> str:
        if view.features == (f"*{SIZE}",):
            return "the logarithms of the lesions' sizes alone"
        ranked, always = predictors.used_by(view)
        return " and on ".join(filter(None, [ranked, always and f"{always}, always kept outside any ranking"]))

    return ", or on ".join(_with_users(method, describe))


def _with_users(method: Method, describe: Callable[[View], str]) -> list[str]:
    """Each distinct description, followed by the classifiers that it is for unless that is all of them."""
    users: dict[str, dict[str, None]] = defaultdict(dict)
    for search in method.searches:
        users[describe(search.view)][classifier_of(search).title(search.classifier)] = None
    every = {title for titles in users.values() for title in titles}
    return [text + f" (for {joined(titles)})" * (titles.keys() != every) for text, titles in users.items()]


def _own_steps(method: Method) -> list[str]:
    forms = _with_users(method, lambda view: describe_steps(json.loads(view.steps or "{}")) or AS_READ)
    if len(forms) == 1:
        return [] if forms == [AS_READ] else [f"Each spectrum was {forms[0]}."]
    return [f"Each spectrum was used in {len(forms)} forms: {'; '.join(forms)}."]


def _preparation(view: View) -> str:
    steps = [ROBUST] * (view.scaling == "robust")
    steps += [f"harmonised across {view.harmonise_by} with ComBat (for sites seen in training)"] * bool(
        view.harmonise_by
    )
    last = "mean-centred without scaling" if view.scaling == "centre" else "standardised"
    clauses = [f"features were {', then '.join([*steps, last])}"]
    if view.max_correlation:
        clauses.append(f"any correlating above {view.max_correlation:g} in size with one kept earlier was dropped")
    return joined(clauses)


def _classifier(search: Search, classes: int) -> str:
    classifier = classifier_of(search)
    grid = [axis_values(axis, search.grid[axis.name]) + axis.remark for axis in classifier.axes]
    grid += ["no penalty on the features that were always kept"] * bool(classifier.SPARSE and search.view.always)
    return classifier.describe(classes) + f" ({'; '.join(grid)})" * bool(grid)


def _inputs(searches: list[Search]) -> str:
    by_k: dict[str, dict[str, None]] = defaultdict(dict)
    for search in searches:
        ranking = search.view.ranking
        if ranking == "none":
            by_k[""]["all of the model's predictors"] = None
        else:
            by_k[f" ({axis_values(K, search.k)})"][RANKED.get(ranking, f"the top k by {ranking_title(ranking)}")] = None
    return ", or on ".join(joined(kinds, "or") + k for k, kinds in by_k.items())


def _weighting(method: Method) -> list[str]:
    classifiers = [(search.classifier, classifier_of(search)) for search in method.searches]
    if any(classifier.weighting is None for _, classifier in classifiers):
        return []
    weighted = [classifier.title(name) for name, classifier in classifiers if classifier.weighting == "balanced"]
    if not weighted:
        return ["Classes were neither weighted nor resampled."]
    some = f" for {joined(dict.fromkeys(weighted))}" * (len(weighted) < len(method.searches))
    return [f"Classes were weighted inversely to their size{some}."]


def _choice(method: Method) -> list[str]:
    cells, metric = sum(search.size for search in method.searches), METRICS[method.metric]
    if cells == 1:
        return ["Nothing was tuned."]
    if method.best == len(method.families) == 1:
        listed = "" if all(map(are_numbers, method.grid.values())) else ", or to those listed first"
        return [
            f"Of these {counted(cells, 'setting')}, the one with the highest mean {metric} over the inner folds was "
            f"kept, ties going to the smaller values{listed}."
        ]
    on_each = ", on each form of the spectra," * (len({search.view.steps for search in method.searches}) > 1)
    return [
        f"Of these {counted(cells, 'setting')}, each kind of classifier{on_each} kept up to {method.best}, those "
        f"with the highest mean {metric} over the inner folds. Within a kind their scores were standardised and "
        "averaged, then turned into log odds for classes of equal size by a logistic fit to the inner held-out scores. "
        "The method's score is the mean of these log odds."
    ]
