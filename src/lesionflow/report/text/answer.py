"""The opening: the headline in plain words, and what should temper it."""

from collections import defaultdict
from typing import NamedTuple

from lesionflow.errors import counted
from lesionflow.recipe import NESTED
from lesionflow.report.formatting import METRICS, Row, capital, defined, joined, metric_title, p_value, spoken
from lesionflow.report.results import Results

FEW_CASES = 30
RARELY_FOUND = 0.2


class KeyFigure(NamedTuple):
    name: str
    value: str
    interval: str


def key_figures(results: Results) -> list[KeyFigure]:
    rows, plain = results.estimates(results.headline), results.numbers.plain
    others = ("sensitivity", "specificity") if results.two_classes else ("balanced_accuracy",)
    return [
        KeyFigure(
            metric_title(metric),
            plain(rows[metric]["mean"]),
            f"{capital(results.confidence)} CI {plain(rows[metric]['ci_low'])} to {plain(rows[metric]['ci_high'])}"
            * defined(rows[metric], "ci_low"),
        )
        for metric in (_area(results)["metric"], *others, "accuracy")
    ]


def answer(results: Results) -> list[str]:
    paragraphs = [_sites(results), _discrimination(results) + _calls(results), _evidence(results), _size(results)]
    return [" ".join(sentences) for sentences in paragraphs if sentences]


def cautions(results: Results) -> list[str]:
    found = [*results.record["cautions"]]
    sizes = {name: results.patients(label=name) or len(results.table("cohort", label=name)) for name in results.classes}
    smallest = min(sizes, key=sizes.__getitem__)
    if sizes[smallest] < FEW_CASES:
        size = counted(sizes[smallest], results.unit)
        found.append(f"The class {smallest} has only {size}, so read the intervals first.")
    if missed := [name for name, share in _recognised(results).items() if share < RARELY_FOUND]:
        names = joined(map(spoken, missed), most=5)
        found.append(f"Under {RARELY_FOUND:.0%} of the cases of {names} were recognised, which accuracy can hide.")
    if _area(results)["metric"] == "auc_pooled":
        found.append(
            "No test set had an AUC of its own, so this one pools the scores of different models. Holding out cases "
            "of one class tilts the model against that class, so it may be far too low."
        )
    sizes_tried = results.rows("learning_curve", method=results.headline, metric="auc")
    if results.config["evaluation"]["learning_curve"] and len(sizes_tried) < 2:
        found.append("There is no learning curve, because fewer than two training sizes gave an AUC.")
    if results.approximate:
        found.append("The intervals are approximate. For a paper, set evaluation.intervals to bootstrap.")
    if not results.patients():
        found.append("Each case was taken to come from another patient.")
    if not results.has("external_metrics"):
        found.append("This is internal validation. Results on another population, site or device may be worse.")
    return found


def grid_remarks(results: Results) -> list[str]:
    return [
        f"{row['rising']:.0%} of the choices of {results.axes(row['method'])[row['setting']].shown} by "
        f"{row['method']} were the {row['edge']}est value offered and beat the next one, so a better one may lie "
        "outside the grid."
        for row in results.rows("grid_edges")
        if row["rising"] > 0.5
    ]


def _area(results: Results) -> Row:
    """Held-out sites of one class each have only a pooled AUC."""
    rows = results.estimates(results.headline)
    return rows["auc"] if defined(rows["auc"]) else rows.get("auc_pooled", rows["auc"])


def _recognised(results: Results) -> dict[str, float]:
    """The share of each class that is called rightly."""
    if results.two_classes:
        rows = results.estimates(results.headline)
        return dict(zip(results.classes, (rows["specificity"]["mean"], rows["sensitivity"]["mean"]), strict=True))
    lines = results.rows("classes", method=results.headline, protocol=NESTED, metric="sensitivity")
    return {row["class"]: row["mean"] for row in lines}


def _sites(results: Results) -> list[str]:
    if not results.few_sites:
        return []
    site, clauses = results.design.hold_out_by, defaultdict(list)
    for (value, cases), rows in results.grouped(
        "subgroups", "value", "cases", method=results.headline, column=site
    ).items():
        metric = "auc" if defined(rows["auc"]) else "accuracy"
        figure = results.numbers.estimate(rows[metric], prefix="95% CI ")
        clauses[metric].append(f"{figure} at {value} ({counted(cases, 'case')})")
    sentences = [f"Each {site} was tested on a model that had seen none of its cases."]
    if clauses["auc"]:
        sentences.append(f"The AUC of {results.headline} was {joined(clauses['auc'])}.")
    if clauses["accuracy"]:
        sentences.append(
            f"An AUC needs patients of different classes. Where they were lacking, the accuracy of {results.headline} "
            f"was {joined(clauses['accuracy'])}."
        )
    return [*sentences, f"Go by these: what follows takes them together, and so few say little about the next {site}."]


def _size(results: Results) -> list[str]:
    unit, everyone = results.unit, results.patients() or results.cases
    sentences = [
        f"These figures are for a model trained on about {counted(results.facts['train_patients'], unit)}.",
        f"The saved model is trained on all {everyone:,}{' of the training set' * bool(results.others)}, and "
        "usually does a little better.",
    ]
    curve, plain = results.rows("learning_curve", method=results.headline, metric="auc"), results.numbers.plain
    if len(curve) > 1 and defined(half := curve[(len(curve) - 1) // 2], "gain_low"):
        verdict = (
            "more would probably help" if half["gain_low"] > 0 else "this cohort does not show that more would help"
        )
        sentences.append(
            f"From {half['patients']:,} training {unit}s to {curve[-1]['patients']:,}, the AUC changed by "
            f"{plain(half['gain'])} (approximate 95% CI {plain(half['gain_low'])} to {plain(half['gain_high'])}), so "
            f"{verdict}."
        )
    return sentences


def _discrimination(results: Results) -> list[str]:
    area, numbers, (negative, positive, *_) = _area(results), results.numbers, map(spoken, results.classes)
    kind = "simulated cases" if results.simulated else "cases"
    task = f"{positive} from {negative}" if results.two_classes else f"{len(results.classes)} classes apart"
    name = "leave-pair-out AUC" if results.pooled and results.two_classes else METRICS[area["metric"]]
    averaged = "" if results.two_classes else ", averaged over each class against the rest,"
    sentences = [
        f"On {kind} that played no part in its training or tuning, {results.headline} was asked to tell {task}.",
        f"Its {name}{averaged} was {numbers.estimate(area, prefix=f'{results.confidence} CI ')}, where 0.5 is chance "
        "and 1 is perfect.",
    ]
    if defined(area) and results.two_classes:
        share = numbers.percent(area["mean"])
        sentences.append(f"Given one case of each class, it put them in the right order {share} of the time.")
    if area["ci_low"] <= 0.5:
        sentences.append("The interval does not lie above 0.5, so this study does not show that it beats chance.")
    return sentences


def _calls(results: Results) -> list[str]:
    rows, percent = results.estimates(results.headline), results.numbers.percent
    if results.two_classes:
        return [
            f"It recognised {percent(rows['sensitivity']['mean'])} of the {spoken(results.positive)} cases and "
            f"{percent(rows['specificity']['mean'])} of the {spoken(results.classes[0])} ones."
        ]
    sentences = [f"It named the right class in {percent(rows['accuracy']['mean'])} of cases."]
    if defined(balanced := rows["balanced_accuracy"]):
        guess = percent(1 / len(results.classes))
        sentences.append(
            f"Averaged over the classes that is {percent(balanced['mean'])}, where guessing gives {guess}."
        )
    return sentences


def _evidence(results: Results) -> list[str]:
    method, sentences = results.headline, []
    if len(results.methods) > 1:
        why = ", which you named as primary" if "primary" in results.config else " whatever the scores"
        sentences += [f"This report leads with {method}{why}.", *_rivals(results), *_added_value(results)]
    if test := results.row("permutation_test", method=method):
        permutations = counted(test["permutations"], "permutation")
        sentences.append(f"Against {permutations} of the labels, {p_value(test['p'], named=True)}.")
    for other in results.others:
        row = results.row(f"{other.role}_metrics", cohort=other.name, method=method, metric="auc")
        sentences.append(
            f"On {other.title} ({counted(len(results.cases_of(other)), 'case')}), the AUC of its frozen final model "
            f"was {results.numbers.estimate(row, prefix='95% CI ')}."
        )
    return sentences


def _added_value(results: Results) -> list[str]:
    sentences = []
    for both, alone in results.facts["added_value"]:
        row = results.row("comparisons", method=both, versus=alone, metric="auc")
        if other := results.row("comparisons", method=alone, versus=both, metric="auc"):
            row = other | {"difference": -other["difference"], "ci_low": -other["ci_high"], "ci_high": -other["ci_low"]}
        verdict = "This study does not show that it does"
        if row["p_holm"] < 0.05:
            verdict = "Yes" if row["difference"] > 0 else "No, it did harm"
        alike = results.methods[both].families.keys() == results.methods[alone].families.keys()
        tuned = "was tuned alike" if alike else "chose among classifiers for tables and not for spectra"
        sentences.append(
            f"Does imaging add anything to the clinical variables? {verdict}: the AUC of {both} minus that of {alone}, "
            f"which {tuned}, was {results.numbers.estimate(row, 'difference', '95% CI ')}, with "
            f"{p_value(row['p_holm'], named=True)} after Holm's adjustment."
        )
    return sentences


def _rivals(results: Results) -> list[str]:
    verdicts = defaultdict(list)
    for row in results.rows("comparisons", metric="auc"):
        if results.headline in (row["method"], row["versus"]) and defined(row, "p_holm"):
            first = row["method"] == results.headline
            direction = "higher than" if (row["difference"] > 0) == first else "lower than"
            verdict = direction if row["p_holm"] < 0.05 else "not shown to differ from"
            verdicts[verdict].append(row["versus" if first else "method"])
    clauses = [f"{verdict} that of {joined(names)}" for verdict, names in sorted(verdicts.items())]
    test = "paired tests at the 5% level, with Holm's adjustment"
    return [f"Its AUC was {', and '.join(clauses)} ({test})."] if clauses else []
