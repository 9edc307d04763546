"""What the final models look at."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from lesionflow.arrays import Array
from lesionflow.features.transform import Transform
from lesionflow.tables.performance import Rows
from lesionflow.tables.spectra import described_spectra
from lesionflow.tables.study import Study

LOADINGS_SHOWN = 20  # for each component of a table; spectra get every wavenumber


def components(study: Study) -> Rows:
    for name, transform, _, kept, _ in _projections(study):
        for number, share in enumerate([] if transform.variance_shares is None else transform.variance_shares):
            yield {"method": name, "component": number + 1, "variance_share": share, "kept": number < kept}


def loadings(study: Study) -> Rows:
    """Weights on the standardised features, the largest first."""
    for name, transform, axes, kept, _ in _projections(study):
        features = [study.cohort.feature_names[column] for column in transform.columns[transform.bypassed :]]
        for number, axis in enumerate(axes.T[:kept], 1):
            for place in np.argsort(-np.abs(axis), kind="stable")[
                : None if study.cohort.wavenumbers else LOADINGS_SHOWN
            ]:
                yield {"method": name, "component": number, "feature": features[place], "loading": axis[place]}


def component_scores(study: Study) -> Rows:
    """Every case on the first two components."""
    cohort = study.cohort
    for name, transform, axes, _, harmonise_by in _projections(study):
        if axes.shape[1] > 1:
            scores = transform.apply(cohort.features, cohort.annotation(harmonise_by))[:, transform.bypassed :]
            for case, label, (first, second) in zip(cohort.ids, cohort.labels, scores[:, :2].tolist(), strict=True):
                yield {"method": name, "id": case, "label": cohort.classes[label], "first": first, "second": second}


def patterns(study: Study) -> pd.DataFrame:
    """The paraconsistent pattern of each class, in evidence degrees."""
    tables = [pd.DataFrame()]
    for results in study.methods:
        for member in results.predictor.members:
            if member.arrays and "patterns" in member.arrays:
                names = _column_names(study, results.predictor.views[member.view].transform)[member.arrays["used"]]
                for name, pattern in zip(study.cohort.classes, member.arrays["patterns"], strict=True):
                    tables.append(
                        pd.DataFrame({"method": results.name, "class": name, "feature": names, "evidence": pattern})
                    )
    return pd.concat(tables)


def class_means(study: Study) -> pd.DataFrame:
    cohort, tables = study.cohort, [pd.DataFrame()]
    if not cohort.wavenumbers:
        return pd.DataFrame()
    described = described_spectra(study)
    for label, name in enumerate(cohort.classes):
        spectra = pd.DataFrame(described[cohort.labels == label])
        tables.append(
            pd.DataFrame({"class": name, "wavenumber": cohort.wavenumbers, "mean": spectra.mean(), "sd": spectra.std()})
        )
    return pd.concat(tables)


def _projections(study: Study) -> Iterator[tuple[str, Transform, Array, int, str | None]]:
    """Each method's first view with components, and how many of them it uses. One part of a blend would mislead."""
    for results in (results for results in study.methods if len(results.method.families) == 1):
        for index, (harmonise_by, transform) in enumerate(results.predictor.views):
            if transform.axes is not None:
                kept = max(member.width for member in results.predictor.members if member.view == index)
                yield results.name, transform, transform.axes, kept - transform.bypassed, harmonise_by
                break


def _column_names(study: Study, transform: Transform) -> Array:
    names = [study.cohort.feature_names[column] for column in transform.columns]
    if transform.axes is not None:
        names[transform.bypassed :] = [f"component {number + 1}" for number in range(transform.axes.shape[1])]
    return np.array(names, object)
