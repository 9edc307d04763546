"""For the Methods text: how features were screened, and how the models were explained."""

from lesionflow.errors import counted
from lesionflow.features.groups import ALIKE
from lesionflow.report.results import Results


def describe_importance(results: Results) -> list[str]:
    if not results.has("importance"):
        return []
    splits = counted(int(results.table("importance")["splits"].max()), "split")
    return [
        "A feature's importance was the fall in held-out AUC when test cases were given the values of random training "
        f"cases, {'pooled' if results.pooled else 'averaged'} over {splits}. Features were replaced in groups, formed "
        f"in each training set around features with which their Spearman correlation exceeded {ALIKE:g} in size."
    ]
