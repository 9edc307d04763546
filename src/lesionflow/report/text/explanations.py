"""For the Methods text: how features were screened, and how the models were explained."""

from lesionflow.errors import counted
from lesionflow.explaining.importance import MOST_TESTED
from lesionflow.features.groups import ALIKE
from lesionflow.report.results import Results


def describe_importance(results: Results) -> list[str]:
    if not results.has("importance"):
        return []
    splits = counted(int(results.table("importance")["splits"].max()), "split")
    largest = results.table("cohort")["label"].value_counts().max()
    return [
        "A feature's importance was the fall in held-out AUC when test cases were given the values of random training "
        f"cases, {'pooled' if results.pooled else 'averaged'} over {splits}. Features were replaced in groups, formed "
        f"in each training set around features with which their Spearman correlation exceeded {ALIKE:g} in size."
        + f" Each split used at most {MOST_TESTED} test cases of a class."
        * bool(largest > MOST_TESTED)
    ]


def describe_screening(results: Results) -> list[str]:
    if not results.has("reproducibility"):
        return []
    table, least = results.table("reproducibility"), results.min_icc
    exempt = any(search.view.always for method in results.methods.values() for search in method.searches)
    unknown = int(table["icc"].isna().sum())
    return [
        f"We measured {counted(int(table['cases'].max()), 'case')} a second time. In every training set, features "
        f"with an intraclass correlation below {least:g} among its own such cases were dropped (ICC(2,1): two-way "
        f"random effects, absolute agreement, single measurement){', except those that were always kept' * exempt}. "
        f"For the final models, {int(table['kept'].sum()):,} of {counted(len(table), 'feature')} passed"
        + f", counting {unknown:,} whose ICC was undefined" * bool(unknown)
        + ".",
    ]
