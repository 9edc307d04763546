"""How well each feature agrees with its second measurement."""

import numpy as np
import pandas as pd
from scipy.special import fdtri

from lesionflow.arrays import Array
from lesionflow.features.agreement import Agreement, agreement_among, unreliable
from lesionflow.tables.study import Study


def reproducibility(study: Study) -> pd.DataFrame:
    """On the final models' training cases. Each split has its own ICCs, which `share_kept` sums up."""
    cohort, columns, rows = study.cohort, np.array(study.cohort.screened, int), study.splits[0].train
    if not len(columns):
        return pd.DataFrame()
    found = agreement_among(cohort, rows, columns)
    low, high = icc_interval(found)
    return pd.DataFrame(
        {
            "feature": [cohort.feature_names[column] for column in columns],
            "icc": found.icc,
            "ci_low": low,
            "ci_high": high,
            "cases": found.pairs,
            "kept": ~unreliable(cohort, rows, columns),
            "share_kept": np.mean([~unreliable(cohort, split.train, columns) for split in study.outer], axis=0),
        }
    )


def icc_interval(found: Agreement) -> tuple[Array, Array]:
    """Shrout and Fleiss's 95% interval, with Satterthwaite's degrees of freedom."""
    (n, cases, readers, error), icc = found, found.icc
    with np.errstate(all="ignore"):
        own, rest = 2 * icc * readers, (n * (1 + icc) - 2 * icc) * error
        freedom = (own + rest) ** 2 / (own**2 + rest**2 / (n - 1))
        noise = 2 * readers + (n - 2) * error
        ratios = 1 / fdtri(n - 1, freedom, 0.975), fdtri(freedom, n - 1, 0.975)
        low, high = (np.where(icc == 1, 1, n * (f * cases - error) / (noise + n * f * cases)) for f in ratios)
    return low, high
