"""Reading the external cohorts, and making sure that they are external."""

import re

import numpy as np

from lesionflow.cohort import Cohort
from lesionflow.config.external import ExternalConfig
from lesionflow.config.study import StudyConfig
from lesionflow.errors import InputError, listing
from lesionflow.features import scaling
from lesionflow.jobs.cohorts import read_cohort
from lesionflow.jobs.packs import Pack
from lesionflow.pipeline.survey import Survey, survey_files

SAME_ROW = 1e-4  # root mean square distance in SDs: a copy that was saved with fewer digits is still a copy
ROWS_AT_ONCE = 500


def survey_external(config: StudyConfig, external: ExternalConfig, training: Survey) -> Survey:
    sites = [method.harmonise_by for method in config.methods if method.harmonise_by]

    def read() -> Cohort:
        from lesionflow.reading.assemble import read_cases  # slow to import

        cohort = read_cases(external, training.cohort.schema(), sites, training.cohort.classes)
        _refuse_shared_rows(cohort, read_cohort(Pack(training.path)))
        return cohort

    try:
        found = survey_files(external, (training.key, sites), read)
        if not external.separate_patient_ids:
            _refuse_shared_patients(found.cohort, training.cohort)
    except InputError as error:
        raise InputError(f"External cohort {external.name!r}: {error}") from None
    return found


def _refuse_shared_patients(external: Cohort, training: Cohort) -> None:
    def names(cohort: Cohort) -> dict[str, str]:
        given = cohort.patients or [name for name in cohort.ids if not re.fullmatch(r"row\d+", name)]
        return {name.casefold(): name for name in given}

    known = names(training)
    if shared := [name for folded, name in names(external).items() if folded in known]:
        raise InputError(
            f"the patients {listing(shared)} are in the training cohort too. Remove them or, if the cohorts "
            "number their patients separately, set `separate_patient_ids: true`."
        )


def _refuse_shared_rows(external: Cohort, training: Cohort) -> None:
    columns = scaling.varies(training.features)
    train = training.features[:, columns]
    learnt = {"median": scaling.fit_filling(train, every_column=True)}
    learnt["standard"] = scaling.fit_standard(scaling.fill(train, learnt["median"]))
    train, shared = scaling.prepare(train, learnt, None), []
    lengths = np.einsum("ij,ij->i", train, train)
    for start in range(0, len(external.ids), ROWS_AT_ONCE):
        rows = scaling.prepare(external.features[start : start + ROWS_AT_ONCE, columns], learnt, None)
        nearest = (lengths - 2 * rows @ train.T).argmin(axis=1)
        for row in np.flatnonzero(np.mean((rows - train[nearest]) ** 2, axis=1) < SAME_ROW**2):
            shared.append(f"{external.ids[start + row]} = {training.ids[nearest[row]]}")
    if shared:
        raise InputError(f"some rows have the features of a training row, so they are not external: {listing(shared)}.")
