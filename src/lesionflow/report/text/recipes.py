"""One method in words, from its resolved searches."""

from collections import defaultdict

from lesionflow.classifiers.trees import TREES
from lesionflow.errors import counted
from lesionflow.recipe import Method, Search, View
from lesionflow.report.formatting import GAMMA, METRICS, axis_values, joined, part_name

RANKED = {
    "pca": "the first k principal components",
    "pca_separation": "the k principal components that best separate the classes",
    "anova": "the k features with the highest ANOVA F",
    "mrmr": "k features picked by minimum redundancy and maximum relevance",
}
KERNELS = {
    "rbf": "a radial basis function kernel",
    "linear": "a linear kernel",
    "sigmoid": f"the sigmoid kernel tanh({GAMMA} u·v + offset)",
}
ROBUST = "centred on their median, scaled by their interquartile range and passed through the inverse hyperbolic sine"


def describe_method(name: str, method: Method, classes: int) -> str:
    preparations = dict.fromkeys(_preparation(search.view) for search in method.searches)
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
            f"For {name}, {'; or '.join(preparations)}.",
            f"The {'classifiers were' if len(inputs) > 1 else 'classifier was'} {'; and '.join(clauses)}.",
            *_weighting(method),
            *_choice(method),
        ]
    )


def _preparation(view: View) -> str:
    which = "features" if view.features == ("*",) else f"the features matching {joined(view.features, 'or')}"
    steps = [ROBUST] * (view.scaling == "robust")
    steps += [f"harmonised across {view.harmonise_by} with ComBat (for sites seen in training)"] * bool(
        view.harmonise_by
    )
    clauses = [f"{which} were {', then '.join([*steps, 'standardised'])}"]
    if view.max_correlation:
        clauses.append(f"any correlating above {view.max_correlation:g} in size with one kept earlier was dropped")
    if view.always:
        clauses.append(f"those matching {joined(view.always, 'or')} were always kept, outside any ranking")
    return joined(clauses)


def _classifier(search: Search, classes: int) -> str:
    options = search.options
    axes = ["C", "gamma", *["coef0"] * (options.get("kernel") == "sigmoid")]
    grid = {
        axis: axis_values(axis, getattr(search, axis)) for axis in axes if axis == "coef0" or any(getattr(search, axis))
    }
    if "gamma" in grid and options.get("gamma_scale") == "relative":
        grid["gamma"] += ", divided by the summed variance of the inputs"
    words = part_name(search.classifier)
    if search.classifier == "svm":
        words = f"a {'one-against-one ' * (classes > 2)}support vector machine with {KERNELS[options['kernel']]}"
    elif search.classifier == "logistic":
        words = f"{'multinomial ' * (classes > 2)}ridge logistic regression"
    elif search.classifier == "extra_trees":
        words = f"{TREES} extremely randomised trees"
    elif search.classifier == "paraconsistent":
        bounds = "over all classes" if options["bounds"] == "pooled" else "within each class"
        words = (
            f"a reconstruction of the paraconsistent SPA-PAL2v classifier (values are scaled to their range {bounds}, "
            "each class is condensed to a pattern, and each input votes for the nearest pattern)"
        )
    return words + f" ({'; '.join(grid.values())})" * bool(grid)


def _inputs(searches: list[Search]) -> str:
    by_k: dict[str, dict[str, None]] = defaultdict(dict)
    for search in searches:
        ranking = search.view.ranking
        if ranking == "none":
            by_k[""]["all features"] = None
        else:
            by_k[f" ({axis_values('k', search.k)})"][RANKED.get(ranking, f"the top k by {part_name(ranking)}")] = None
    return ", or on ".join(joined(kinds, "or") + k for k, kinds in by_k.items())


def _weighting(method: Method) -> list[str]:
    weighted = [search for search in method.searches if search.options.get("class_weight") == "balanced"]
    if not weighted:
        return ["Classes were neither weighted nor resampled."]
    some = joined(dict.fromkeys(part_name(search.classifier) for search in weighted))
    return [
        "Classes were weighted inversely to their size" + f" for {some}" * (len(weighted) < len(method.searches)) + "."
    ]


def _choice(method: Method) -> list[str]:
    cells, metric = sum(search.size for search in method.searches), METRICS[method.metric]
    if cells == 1:
        return ["Nothing was tuned."]
    if method.best == len(method.families) == 1:
        return [
            f"Of these {counted(cells, 'setting')}, the one with the highest mean {metric} over the inner folds was "
            "kept, ties going to the smaller values."
        ]
    return [
        f"Of these {counted(cells, 'setting')}, each kind of classifier kept up to {method.best}, those with the "
        f"highest mean {metric} over the inner folds. Within a kind their scores were standardised and averaged, then "
        "turned into log odds for classes of equal size by a logistic fit to the inner held-out scores. "
        "The method's score is the mean of these log odds."
    ]
