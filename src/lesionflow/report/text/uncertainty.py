"""How the estimates, their intervals and the tests were computed, for the Methods section."""

from lesionflow.errors import counted
from lesionflow.report.formatting import METRICS, joined
from lesionflow.report.results import Results
from lesionflow.splitting.bootstrap import BOOTSTRAPS, SPLITS_A_BOOTSTRAP, training_share
from lesionflow.statistics.intervals import BOOTSTRAP_ROUNDS, ONE_MODEL

ONE_SET = (
    "95% confidence intervals are Wilson's for proportions of independent cases, and otherwise percentile intervals "
    f"from {BOOTSTRAP_ROUNDS:,} bootstrap samples of patients, or Wilson's if those all gave one value."
)
CAI = "Cai et al., arXiv:2307.00260"
NADEAU = "Nadeau and Bengio, Machine Learning 2003;52:239"


def describe_estimates(results: Results) -> list[str]:
    design, unit = results.design, results.unit
    sentences = ["The AUC compared cases of different patients only."] * (unit == "patient")
    if results.facts["splits"] == 1:
        return [*sentences, "Metrics were computed on the one split's held-out cases.", f"Their {ONE_SET}"]
    if results.pooled:
        sentences += [
            f"Leaving out one {unit} tilts the training set against their class, which biases pooled results downward.",
            f"Estimates therefore come from {counted(results.facts['pairs'], 'further split')} that each left out one "
            f"{unit} of every class (for two classes, leave-pair-out: Airola et al., Computational Statistics & Data "
            "Analysis 2011;55:1828), weighted to the cohort's class sizes, the AUC comparing cases within a split.",
            "Results of plain leave-one-out are given beside them and called pooled.",
        ]
    else:
        sentences.append("Estimates are means over the splits, leaving out any on which a metric is undefined.")
    if design.scheme == "kfold":
        pooled = f"Predictive values{', F1, Matthews correlation' * results.two_classes} and the pooled AUC"
        sentences.append(f"{pooled} take the folds of a round together.")
    elif design.hold_out_by:
        sentences.append("The pooled AUC takes the scores of all test sets together.")
        if _pools_as_one_set(results):
            sentences.append(
                "No test set had an AUC of its own, so the pooled AUC's interval treats them as one: it comes from "
                "bootstrap samples of the stored scores, with no refitting."
            )
    return sentences + (_quick(results) if results.approximate else _bootstrap(results))


def _pools_as_one_set(results: Results) -> bool:
    return results.estimates(results.headline).get("auc_pooled", {}).get("interval") == ONE_MODEL


def _bootstrap(results: Results) -> list[str]:
    design, unit, sites = results.design, results.unit, results.facts["splits"]
    splits = f"{SPLITS_A_BOOTSTRAP} splits that trained on {training_share(design):.0%} of the {unit}s"
    if design.hold_out_by:
        some = "each" if sites <= SPLITS_A_BOOTSTRAP else f"{SPLITS_A_BOOTSTRAP} at random"
        splits = f"splits that held out {some} of the values of {design.hold_out_by}"
    own = ", plus the squared standard error of the mean over the estimate's own test sets" * (not results.pooled)
    pooled = " and pooled" * (design.scheme != "holdout" and not _pools_as_one_set(results))
    return [
        f"For 95% confidence intervals the whole procedure, tuning included, was bootstrapped ({CAI}).",
        f"In each of {BOOTSTRAPS} samples of the {unit}s, drawn within class, it was redone on {splits}, with all "
        f"copies of a {unit} on one side of every split and fold.",
        f"A split was skipped if it tested no {unit} or left too few to tune and fit on.",
        f"The variance was that between the samples, less the part due to having few splits{own}.",
        "Intervals are Wilson's on the effective sample size that this variance gives, which was not allowed to exceed "
        f"that of the {unit}s on which the metric rests.",
        f"Tuned-once{pooled} results borrow the variance of the nested ones.",
    ]


def _quick(results: Results) -> list[str]:
    sentences = [
        f"95% confidence intervals are approximate. They use Student's t with a correction for overlapping training "
        f"sets ({NADEAU}), and are never narrower than Wilson's interval on the {results.unit}s concerned."
    ]
    if results.design.scheme == "kfold":
        sentences.append("Figures that take the folds together entered it as jackknife pseudo-values of the folds.")
    return sentences


def describe_tests(results: Results) -> list[str]:
    sentences = []
    if results.has("comparisons"):
        test = f"the corrected resampled t-test on the shared splits ({NADEAU})"
        if results.facts["splits"] == 1:
            test = f"paired t-tests with standard errors from {BOOTSTRAP_ROUNDS:,} bootstrap samples of the test set"
        metrics = joined(METRICS[name] for name in results.distinct("comparisons", "metric"))
        sentences.append(
            f"Methods were compared on {metrics} by {test}, two-sided, with Holm's adjustment within each metric."
        )
    if results.has("comparisons") or results.approximate:
        if results.pooled:
            sentences.append(f"The correction was applied to jackknife pseudo-values of the {results.unit}s.")
        elif results.design.scheme == "kfold" and results.design.repeats > 1:
            sentences.append("Further rounds test no new patient, so the correction counted the folds of one round.")
    if permuted := results.row("permutation_test", method=results.headline):
        within = f" within each {results.design.hold_out_by}" * bool(results.design.hold_out_by)
        splits = counted(permuted["splits"], "hold-out split" if results.pooled else "split")
        sentences.append(
            f"For a one-sided permutation test, labels were shuffled between {results.unit}s"
            f"{within} {counted(permuted['permutations'], 'time')} and the whole nested procedure was redone, the "
            f"statistic being the mean AUC over {splits}."
        )
    if columns := results.distinct("subgroups", "column"):
        sentences.append(f"Held-out results were broken down by {joined(columns)}, with no refitting.")
    if site := results.design.hold_out_by:
        sentences.append(f"For a single held-out {site}, {ONE_SET}")
    if sizes := sorted(results.distinct("learning_curve", "patients")):
        tests = f"each held-out {site}" if site else "the folds of repeated stratified cross-validation"
        sentences.append(
            f"For a learning curve, the nested procedure was trained on random subsets of about "
            f"{joined(map(str, sizes))} {results.unit}s and tested on {tests}, with approximate intervals ({NADEAU})."
        )
    return sentences
