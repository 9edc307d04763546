"""Which items of three reporting guidelines the run answers. The topics are in our words; the numbers are theirs."""

from collections.abc import Iterator

from lesionflow.classifiers import classifier_of
from lesionflow.recipe import Method
from lesionflow.report.blocks import Table
from lesionflow.report.formatting import joined
from lesionflow.report.results import Results

RUN, PART, AUTHOR = "This run", "Partly", "Author"
Answer = tuple[str, str]  # who, and where or what
LEFT: Answer = (AUTHOR, "")
PRUNING = ("mrmr", "lasso", "pca", "pca_separation", "pls")  # rankings that leave out or merge near-copies
IN_METHODS: Answer = (RUN, "Methods")


def checklists(results: Results) -> Iterator[Table]:
    header, shared = ["Item", "Topic", "Answered by", "Where, and what to add"], _answers(results)
    guidelines = (
        ("TRIPOD+AI, for prediction models.", _tripod(shared), "Collins et al., BMJ 2024;385:e078378."),
        ("CLEAR, for radiomics.", _clear(shared), "Kocak et al., Insights into Imaging 2023;14:75."),
        ("METRICS, for the quality of radiomics.", _metrics(shared), "Kocak et al., Insights into Imaging 2024;15:8."),
    )
    for caption, items, source in guidelines[: 1 if results.has("class_means") else None]:  # spectra are no radiomics
        lines = [[number, topic, *answer] for number, topic, answer in items]
        yield Table(caption, header, lines, len(header), f"The items in full: {source}")


def _answers(results: Results) -> dict[str, Answer]:
    """Those that depend on what was run."""

    def given(condition: object, answer: Answer, otherwise: str) -> Answer:
        return answer if condition else (AUTHOR, otherwise)

    searches = [search for method in results.methods.values() for search in method.searches]
    external, sites = results.has("external_metrics"), results.design.hold_out_by
    groups = results.config["evaluation"]["subgroups"]
    unsaved = results.methods_in("unsaved_models")
    saved = len(unsaved) < len(results.methods)
    where = f"models/, but for {joined(unsaved)}" if unsaved else "models/"
    explained = any(map(results.has, ("importance", "selected_features", "loadings", "patterns")))
    reproducible = "; Reproducibility" if results.has("reproducibility") else ". Add reproducibility."
    described = results.facts["predictors"][2] or groups
    weightings = {classifier_of(search).weighting for search in searches}
    no_sites = "No sites were held out (evaluation.hold_out_by)."
    return {
        "sites": given(sites, (PART, "Methods. Say how far the centres differ."), no_sites),
        "site results": given(sites, (RUN, "Subgroups"), no_sites),
        "fairness": given(groups, (PART, "Subgroups. Say why these groups."), "No subgroups (evaluation.subgroups)."),
        "results": (RUN, "Performance; Subgroups") if groups else (PART, "Performance. Add key subgroups."),
        "external": given(
            results.others,
            (PART, "Cohort. Add differences in setting, eligibility and diagnosis."),
            "There was no test set or external cohort.",
        ),
        "external test": given(
            external, (PART, "External validation. Say where the cohort is from."), "There was no external cohort."
        ),
        "internal test": (RUN, "Performance" + "; Test set" * results.has("test_metrics")),
        "participants": (PART, f"Cohort. Add earlier exclusions{'' if described else ' and demographics'}."),
        "imbalance": (PART, "Methods. Say why classes were weighted.")
        if "balanced" in weightings
        else given(None not in weightings, IN_METHODS, "Say whether your estimator weights the classes."),
        "robust": given(
            results.has("reproducibility"), (RUN, "Reproducibility"), "No case was measured twice (reproducibility)."
        ),
        "redundant": given(
            any(search.view.max_correlation or search.view.ranking in PRUNING for search in searches),
            (PART, "Methods. Say which models keep correlated features."),
            "Correlated features were not removed (max_correlation).",
        ),
        "extraction": given(results.config["data"].get("images"), (PART, "Methods. Say why these settings."), ""),
        "simple": given(
            results.has("comparisons") and any(map(_is_simple, results.methods.values())),
            (PART, "Performance. Say which method is the simple one."),
            "No method was compared with a plain regression.",
        ),
        "model": given(saved, (PART, f"{where}. Say how it can be obtained."), "No model was saved."),
        "comparison": given(results.has("comparisons"), (RUN, "Methods; Performance"), "One method was run."),
        "baselines": given(
            len({(search.view.features, search.view.without) for search in searches}) > 1,
            (PART, "Performance. Say which feature sets are not radiomic."),
            "All methods had the same features.",
        ),
        "confounders": given(
            any(search.view.harmonise_by for search in searches),
            (PART, "Methods covers harmonisation. Add any others."),
            "Nothing was harmonised.",
        ),
        "explanation": given(explained, (PART, "What the models use. Interpret it."), ""),
        "selection": given(results.has("selected_features"), (PART, f"What the models use{reproducible}"), ""),
    }


def _is_simple(method: Method) -> bool:
    return all(search.classifier in ("logistic", "lasso", "lda") for search in method.searches)


def _tripod(answers: dict[str, Answer]) -> list[tuple[str, str, Answer]]:
    return [
        ("1 to 4", "Title, abstract, clinical background and aims", LEFT),
        ("5, 6", "Where and when the data arose; setting, eligibility, treatments", LEFT),
        ("7", "Cleaning and preparing the data", (PART, "Cohort; Methods. Add what was done beforehand.")),
        ("8", "How the diagnosis was made, by whom, and blinding", LEFT),
        ("9", "Which predictors, and how they were measured", (PART, "Methods. Add their definitions.")),
        ("10", "Why the sample is large enough", LEFT),
        ("11", "Missing values and omitted data", (PART, "Cohort; Methods. Add any omitted beforehand.")),
        (
            "12a to 12c",
            "Splitting, scaling, models, tuning and internal validation",
            (PART, "Methods. Say why these models."),
        ),
        ("12d", "Handling of differences between centres", answers["sites"]),
        ("12e", "Measures of performance and comparisons", (PART, "Methods. Say why these.")),
        ("12f, 24", "Updating of the model", (RUN, "No model was updated after its evaluation.")),
        ("12g", "How predictions were computed", IN_METHODS),
        ("13", "Unequal class sizes", answers["imbalance"]),
        ("14", "Fairness", answers["fairness"]),
        ("15", "What the model puts out, and its cut-off", (PART, "Methods. Say why this cut-off.")),
        ("16, 20c", "How the evaluation data differ from the development data", answers["external"]),
        ("17", "Ethics and consent", LEFT),
        ("18a to 18e", "Funding, interests, protocol, registration, access to data", LEFT),
        ("18f", "Access to code", (PART, "run.json has the config and versions. Publish them.")),
        ("19", "Involvement of patients and the public", LEFT),
        ("20a, 20b", "Flow and description of participants", answers["participants"]),
        ("21", "Cases in each analysis", (RUN, "Cohort; Methods; splits.csv")),
        ("22", "The model in full", answers["model"]),
        ("23a", "Performance with intervals", answers["results"]),
        ("23b", "Performance by centre", answers["site results"]),
        ("25 to 27", "Meaning, limitations and use in care", LEFT),
    ]


def _clear(answers: dict[str, Answer]) -> list[tuple[str, str, Answer]]:
    return [
        ("1 to 6", "Title, abstract, keywords, background and aims", LEFT),
        (
            "7 to 14",
            "Guidelines, ethics, sample size, design, eligibility, pipeline chart, source and reuse of data",
            LEFT,
        ),
        ("15", "How the data were split", (RUN, "Methods; splits.csv")),
        ("16 to 18", "Imaging, other predictors and the reference standard", LEFT),
        ("19 to 26, 28, 31", "Segmentation and its reliability, image processing, feature extraction", LEFT),
        ("27", "How many features", (PART, "Cohort. Add the count of each feature class.")),
        ("29", "Missing values", (RUN, "Cohort; Methods")),
        ("30", "Unequal class sizes", answers["imbalance"]),
        ("32, 33", "Scaling and reducing the features", IN_METHODS),
        (
            "34, 35, 37",
            "Algorithms, tuning and the choice of the final model",
            (PART, "Methods; Tuning and stability. Say why these."),
        ),
        ("36", "Confounders", answers["confounders"]),
        ("38, 40", "Kind of testing, and uncertainty", IN_METHODS),
        ("39", "Measures of performance", (PART, "Methods. Say why these.")),
        ("41", "Tests between models", answers["comparison"]),
        ("42, 48", "Comparison with models that use no or not only radiomics", answers["baselines"]),
        ("43", "Explaining the model", answers["explanation"]),
        ("44, 45", "Description and flow of patients", answers["participants"]),
        ("46", "Results about the features", answers["selection"]),
        ("47", "Performance of the models", (RUN, "Performance; Optimism")),
        ("49 to 52", "Discussion", LEFT),
        ("53 to 55", "Sharing images, features and their processing", LEFT),
        ("56", "Sharing the modelling code", (PART, "run.json has the config and versions. Publish them.")),
        ("57, 58", "Sharing the model", answers["model"]),
    ]


def _metrics(answers: dict[str, Answer]) -> list[tuple[str, str, Answer]]:
    return [
        ("1", "Following a guideline", (PART, "The tables above. Fill in the official forms.")),
        ("2, 3", "Who was eligible, and how the diagnosis was made", LEFT),
        ("4 to 7", "Centres, scanning and its timing", LEFT),
        ("8 to 10", "How lesions were outlined, and by whom", LEFT),
        ("11 to 13", "Processing of images, and the software and settings for features", answers["extraction"]),
        ("14", "Dropping features that do not repeat", answers["robust"]),
        ("15", "Dropping features that copy each other", answers["redundant"]),
        ("16", "Few enough features for the cohort", (PART, "The final models in full. Justify their number.")),
        ("17", "Stability of deep learning", (AUTHOR, "No such model was trained here.")),
        ("18", "Splitting without leaks", (PART, "Methods. Confirm that nothing was fitted to all cases beforehand.")),
        ("19", "Confounders", answers["confounders"]),
        ("20", "Fitting measures of performance", (PART, "Performance. Say why these.")),
        ("21", "Uncertainty", (RUN, "Performance; Methods")),
        ("22", "Calibration", (RUN, "Probabilities")),
        ("23", "One kind of image, or proof that it is not enough", LEFT),
        ("24", "Gain over an approach without radiomics", answers["baselines"]),
        ("25", "Gain over a simple model", answers["simple"]),
        ("26", "Testing on the same source", answers["internal test"]),
        ("27", "Testing on another institution", answers["external test"]),
        ("28", "Sharing the data", LEFT),
        ("29", "Sharing the code", (PART, "run.json has the config and versions. Publish them.")),
        ("30", "Sharing the model", answers["model"]),
    ]
