"""Rankings put the best columns first. To add one, write a module with a `Ranker` and name it here."""

from lesionflow.features.rankings import anova, lasso, mrmr, pca, pls
from lesionflow.features.rankings.base import Ranker, keep_order

RANKINGS: dict[str, Ranker] = {
    "pca": pca.by_variance,
    "pca_separation": pca.by_separation,
    "pls": pls.rank,
    "anova": anova.rank,
    "mrmr": mrmr.rank,
    "lasso": lasso.rank,
    "none": keep_order,
}
