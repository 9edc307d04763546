"""The Methods section of a paper, written from what was run."""

from collections.abc import Iterator

import pandas as pd

from lesionflow.errors import counted
from lesionflow.recipe import Method
from lesionflow.report.characteristics import describe_characteristics
from lesionflow.report.formatting import METRICS, Row, capital, joined, span, spoken
from lesionflow.report.results import Other, Results, patients_in
from lesionflow.report.text.explanations import describe_importance, describe_screening
from lesionflow.report.text.images import describe_images
from lesionflow.report.text.names import Predictors, model_title, reasons_of
from lesionflow.report.text.recipes import describe_method, describe_variant, is_variant
from lesionflow.report.text.spectra import describe_spectra
from lesionflow.report.text.uncertainty import ONE_SET, describe_estimates, describe_tests
from lesionflow.statistics.intervals import BOOTSTRAP

LIBRARIES = {"snakemake": "Snakemake", "python": "Python", "numpy": "NumPy", "scipy": "SciPy", "numba": "Numba"}


def methods_text(results: Results) -> list[str]:
    paragraphs = [
        [describe_cohort(results), *_preprocessing(results), *describe_screening(results)],
        describe_characteristics(results),
        [describe_splits(results), *_nesting(results)],
        *([recipe] for recipe in _recipes(results)),
        [*_outputs(results), *_measures(results), *_by_patient(results), *describe_estimates(results)],
        describe_tests(results),
        [*describe_importance(results), *_final_models(results), _software(results)],
    ]
    return [" ".join(sentences) for sentences in paragraphs if sentences]


def _recipes(results: Results) -> Iterator[str]:
    """Methods that differ only in their features are described once."""
    predictors, described = Predictors(*results.facts["predictors"]), dict[str, Method]()
    for name, method in results.methods.items():
        if like := next((other for other, first in described.items() if is_variant(method, first)), None):
            yield describe_variant(name, method, like, predictors)
        else:
            described[name] = method
            yield describe_method(name, method, len(results.classes), predictors)


def describe_cohort(results: Results) -> str:
    cases = counted(results.cases, "simulated case" if results.simulated else "case")
    patients = f" from {counted(count, 'patient')}" if (count := results.patients()) else ""
    if results.has("class_means"):
        axis = results.table("class_means")["wavenumber"]
        what = f"a spectrum of {axis.nunique():,} wavenumbers from {axis.min():.0f} to {axis.max():.0f} cm⁻¹"
        if others := results.facts["features"] - axis.nunique():
            what += f" and {counted(others, 'further feature')}"
    else:
        _, columns, clinical = results.facts["predictors"]
        imaging = len({*columns} - {*clinical})
        kinds = {"imaging feature" if clinical else "feature": imaging, "clinical variable": len(clinical)}
        what = joined(counted(count, noun) for noun, count in kinds.items() if count)
    positive = f" The positive class was {results.positive}." if results.two_classes else ""
    by_class = _by_class(results, results.table("cohort"))
    opening = "The training set had" if results.others else "We analysed"
    return f"{opening} {cases}{patients} ({by_class}), each with {what}.{positive}"


def describe_other(results: Results, other: Other) -> list[str]:
    cases = results.cases_of(other)
    patients = f" from {counted(count, 'patient')}" if (count := patients_in(cases)) else ""
    sentences = [f"{capital(other.title)} had {counted(len(cases), 'case')}{patients} ({_by_class(results, cases)})."]
    if other.role == "test":
        column = results.config["evaluation"]["test_set"]["column"]
        sentences.append(
            f"It was defined by the data's column “{column}”, shared no {results.unit} with the training "
            "set, and played no part in preprocessing, selection, tuning or calibration."
        )
    sentences += _left_out(results.rows("left_out", kind=f"{other.role} row", cohort=other.name))
    if outside := int(cases["outside_training_range"].sum()):
        sentences.append(
            f"For {model_title(results.headline)}, {outside:,} lay far outside the training range and "
            f"{'was' if outside == 1 else 'were'} kept."
        )
    return sentences


def describe_patient_scores(results: Results) -> str:
    worst = results.config["evaluation"]["patient_score"] == "worst"
    mixed = "positive if any of their cases was" if results.two_classes else "left out if their diagnoses differed"
    return f"A patient's score was the {'highest' if worst else 'mean'} of their cases', and a patient was {mixed}."


def _by_patient(results: Results) -> list[str]:
    several = (results.patients() or results.cases) < results.cases
    return ["Results are given by case and by patient.", describe_patient_scores(results)] * several


def _left_out(rows: list[Row]) -> list[str]:
    reasons = reasons_of(row["reason"] for row in rows)
    counts = [f"{counted(count, 'further case')} ({reason})" for reason, count in reasons.items()]
    return [f"We left out {joined(counts)}."] * bool(counts)


def _by_class(results: Results, cases: pd.DataFrame) -> str:
    names = results.classes[::-1] if results.two_classes else results.classes
    return joined(f"{(cases['label'] == name).sum():,} {spoken(name)}" for name in names)


def describe_splits(results: Results) -> str:
    design, splits, unit = results.design, results.facts["splits"], results.unit
    scheme = {
        "holdout": f"{counted(splits, 'stratified random split')} that held out {design.test_fraction * 100:.3g}% "
        f"of the {unit}s",
        "kfold": f"{counted(design.repeats, 'round')} of stratified {design.folds}-fold cross-validation",
        "leave_one_out": f"leaving out one {unit} of each class at a time ({counted(results.facts['pairs'], 'split')}) "
        f"and, for the pooled figures, one {unit} at a time ({counted(splits, 'split')})",
        "hold_out_by": f"holding out each of the {splits} values of {design.hold_out_by} in turn",
    }[design.scheme]
    together = " All cases of a patient stayed on one side of every split, inner folds included." * (unit == "patient")
    opening = "Within the training set, performance" if results.others else "Performance"
    return f"{opening} was estimated by {scheme}, training on {span(results.facts['train_rows'])} cases.{together}"


def _preprocessing(results: Results) -> list[str]:
    merged = results.config["data"].get("classes")
    groups = merged.items() if isinstance(merged, dict) else []
    sentences = [f"The class {name} merges {joined(labels)}." for name, labels in groups if len(labels) > 1]
    sentences += _left_out(results.rows("left_out", kind="row"))
    sentences += describe_images(results.config["data"].get("images", []), results.record["versions"])
    return sentences + describe_spectra(results.config["spectra"], results.facts["spectra"], results.cases)


def _nesting(results: Results) -> list[str]:
    folds = results.facts["inner_folds"]
    inner = f"{folds[0]}-fold cross-validation" if len(folds) == 1 else f"cross-validation with {span(folds)} folds"
    sentences = [
        f"Tuning was nested: it was redone on the training cases of each split by stratified {inner}, so that no "
        "held-out case influenced a setting.",
        f"To show the optimism of tuning on all cases, each method was also tuned once on {results.whole} and then "
        "evaluated on the same splits.",
    ]
    if not any(method.tuned for method in results.methods.values()):
        sentences = [f"Inner held-out scores came from stratified {inner} within each training set."]
    sentences.append(
        "Constant features were dropped and any missing values replaced by the median. These steps, scaling and any "
        "feature ranking were fitted on the training rows of each fit alone, inner folds included."
    )
    if len(results.methods) > 1:
        primary = f", and {model_title(results.headline)} was prespecified as the primary one" * (
            "primary" in results.config
        )
        sentences.append(f"The methods shared the splits{primary}.")
    return sentences


def _outputs(results: Results) -> list[str]:
    point = results.config["evaluation"]["operating_point"]
    if isinstance(point, dict):
        calls = f"Calls used a cut-off set on the same scores to reach a sensitivity of {point['sensitivity']:g}."
    elif point == "youden":
        calls = "Calls used the cut-off that maximised Youden's index on the same scores."
    else:
        calls = "Calls were the classifier's own, with no tuned cut-off."
    each = "" if results.two_classes else ", for each class against the rest and normalised to sum to 1"
    return [f"Probabilities came from Platt scaling of the inner held-out scores of each training set{each}.", calls]


def _measures(results: Results) -> list[str]:
    found = results.estimates(results.headline)
    others = [METRICS[name] for name in METRICS if name in found and name != "auc" and not name.endswith("_pooled")]
    bootstrapped = results.row("calibration", metric="calibration_slope").get("interval") == BOOTSTRAP
    area = "the area under the ROC curve (AUC)"
    if results.two_classes:
        names = {"PPV": "positive predictive value (PPV)", "NPV": "negative predictive value (NPV)"}
        return [
            f"We report {area}, {joined(names.get(name, name) for name in others)}.",
            "Matthews correlation counted as 0 where all cases got the same call.",
            "Probabilities were judged by the Brier score and, on all held-out predictions, by net benefit and the "
            "calibration slope. That regression gave less weight to extreme predictions (Mallows' weights), and its "
            f"error was clustered by {results.unit}{' or, if larger, that of the bootstrap' * bootstrapped}.",
        ]
    return [f"We report {area}, averaged over each class against the rest, {joined([*others, 'the Brier score'])}."]


def _final_models(results: Results) -> list[str]:
    sentences = [f"Each method's final model was tuned and fitted on {results.whole}."]
    if others := results.others:
        sentences += [
            f"It was then frozen and applied to {joined(other.title for other in others)}, with no refitting or "
            "recalibration.",
            *(sentence for other in others for sentence in describe_other(results, other)),
            f"For the frozen models, {ONE_SET}",
        ]
        if results.two_classes:
            sentences.append(
                "The AUC's interval uses DeLong's variance on the logit scale, in Obuchowski's form where a patient "
                "has several cases."
            )
    if others and len(results.methods) > 1:
        test = "DeLong's test" if results.two_classes else "a paired bootstrap over patients"
        sentences.append(f"Their AUCs were compared by {test}, with Holm's adjustment within each cohort.")
    return sentences


def _software(results: Results) -> str:
    versions = results.record["versions"]
    libraries = ", ".join(f"{title} {versions[name]}" for name, title in LIBRARIES.items() if name in versions)
    return f"The analysis ran in lesionflow {versions['lesionflow']} ({libraries}) with seed {results.config['seed']}."
