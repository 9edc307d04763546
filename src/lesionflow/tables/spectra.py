"""What the steps did to the spectra, how the classes differ, and the VIP of PLS models."""

import json
from collections.abc import Iterator

import numpy as np
import pandas as pd

from lesionflow.arrays import Array
from lesionflow.features.rankings.pls import vip as importance_in_projection
from lesionflow.features.transform import Transform
from lesionflow.spectra import emsc, emsc_of, steps_title
from lesionflow.spectra.steps import apply_steps, baselines, bridged, prepared_features
from lesionflow.tables.study import Study

AS_READ, BASELINE = "as read", "baseline"
SNV = {"normalise": "snv"}


def example_spectra(study: Study) -> pd.DataFrame:
    """The first spectrum of each class: as read, its baseline, and as each method gets it."""
    cohort = study.cohort
    if cohort.wavenumbers is None or study.examples is None:
        return pd.DataFrame()
    axis, rows = np.array(cohort.wavenumbers), cohort.example_rows
    stages = {AS_READ: study.examples}
    views = dict.fromkeys(search.view.steps for results in study.methods for search in results.method.searches)
    if with_baseline := [s for s in (study.spectra, *map(json.loads, filter(None, views))) if "baseline" in s][:1]:
        before = study.examples if with_baseline == [study.spectra] else cohort.features[rows]
        if before is study.examples or not study.spectra:  # otherwise it would not lie under the spectrum as read
            stages[BASELINE] = baselines(bridged(before[:, : len(axis)], axis), axis, with_baseline[0])
    for own in views:
        shared = {key: value for key, value in study.spectra.items() if value != "emsc"}
        if title := ", ".join(filter(None, map(steps_title, (shared, json.loads(own or "{}"))))):
            stages[title] = _after(study, own)[rows]
    return pd.concat(
        pd.DataFrame({"class": name, "stage": stage, "wavenumber": axis, "intensity": spectrum[: len(axis)]})
        for stage, spectra in stages.items()
        for name, spectrum in zip(cohort.classes, spectra, strict=True)
    )


def described_spectra(study: Study) -> Array:
    """The cohort's spectra after the study's steps."""
    own = json.dumps(emsc_of(study.spectra))
    return _after(study, own)[:, : len(study.cohort.wavenumbers or ())]


def class_differences(study: Study) -> pd.DataFrame:
    """Of the patients' mean spectra, with Welch's interval. With no steps, after SNV, or gain would hide all."""
    from scipy.special import stdtrit

    cohort, tables = study.cohort, [pd.DataFrame()]
    if cohort.wavenumbers is None:
        return tables[0]
    spectra = pd.DataFrame(
        described_spectra(study)
        if study.spectra
        else apply_steps(cohort.features, cohort.wavenumbers, SNV)[:, : len(cohort.wavenumbers)]
    )
    for label, name in study.scored_classes:
        sides = [
            spectra[own].groupby(cohort.units[own]).mean() for own in (cohort.labels == label, cohort.labels != label)
        ]
        difference, errors = sides[0].mean() - sides[1].mean(), [side.var() / side.count() for side in sides]
        freedom = sum(errors) ** 2 / sum(
            error**2 / (side.count() - 1) for error, side in zip(errors, sides, strict=True)
        )
        margin = (stdtrit(freedom, 0.975) * sum(errors) ** 0.5).where(sum(errors) != 0, 0)
        line = {"class": name, "wavenumber": cohort.wavenumbers, "difference": difference}
        tables.append(pd.DataFrame(line | {"ci_low": difference - margin, "ci_high": difference + margin}))
    return pd.concat(tables)


def vip(study: Study) -> pd.DataFrame:
    cohort, tables = study.cohort, [pd.DataFrame()]
    for name, transform, axes, sites in _pls_models(study):
        scores = transform.apply(cohort.features, sites)[:, transform.bypassed :][:, : axes.shape[1]].astype(float)
        features = [cohort.feature_names[column] for column in transform.columns[transform.bypassed :]]
        values = importance_in_projection(axes, scores, cohort.labels)
        tables.append(pd.DataFrame({"method": name, "feature": features, "vip": values}))
    return pd.concat(tables)


def _pls_models(study: Study) -> Iterator[tuple[str, Transform, Array, Array | None]]:
    """The final models that are one fit on PLS components, with the axes that they kept."""
    for results in study.methods:
        (member, *others), (by, transform) = results.predictor.members, results.predictor.views[0]
        only_pls = {search.view.ranking for search in results.method.searches} == {"pls"}
        if only_pls and not others and transform.axes is not None:
            axes = transform.axes[:, : member.width - transform.bypassed]
            yield results.name, transform, axes, study.cohort.annotation(by)


def _after(study: Study, own_steps: str) -> Array:
    """To look at only: here EMSC takes its reference from all rows."""
    features, steps = prepared_features(study.cohort, own_steps), json.loads(own_steps or "{}")
    if steps.get("normalise") != "emsc":
        return features
    axis = np.array(study.cohort.wavenumbers)
    return emsc.correct(features, axis, emsc.fit_reference(features, axis), steps)
