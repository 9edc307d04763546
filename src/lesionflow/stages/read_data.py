"""Reading the data, once for each version of it, so that the planner knows the cohort's shape."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from lesionflow.arrays import Array
from lesionflow.cache.cohorts import read_cohort, write_cohort
from lesionflow.cache.layout import PARSED, pack_path
from lesionflow.cache.packs import Pack, writing
from lesionflow.cohort import Cohort
from lesionflow.config.data import DataConfig
from lesionflow.config.reproducibility import ReproducibilityConfig
from lesionflow.errors import InputError
from lesionflow.features.scaling import varies
from lesionflow.files import digest, file_digest
from lesionflow.reading.sources import input_files, passed_over
from lesionflow.sources import code_digest
from lesionflow.stages.read_retest import with_retest, with_second_masks

if TYPE_CHECKING:
    from lesionflow.config.study import StudyConfig
    from lesionflow.stages.read_images import ImagesRead


@dataclass(frozen=True)
class DataRead:
    path: str  # of the pack with the whole cohort
    key: str
    cohort: Cohort  # without its feature values
    fitting_digest: str
    varying: Array  # by feature
    inputs: dict[str, str]  # the SHA-256 of each file read


def read_data(config: "StudyConfig", images: "ImagesRead | None" = None) -> DataRead:
    settings, test_set = (config.subgroups(), config.not_features()), config.evaluation.test_set

    def read() -> Cohort:
        from lesionflow.reading import assemble  # its libraries are slow to import, and most runs do without

        cohort = assemble.read_cohort(
            config.data, *settings, config.spectra.screening, images.measure if images else None, test_set
        )
        return with_second_masks(cohort, images) if images else cohort

    screening = config.spectra.screening.model_dump(mode="json")
    found = read_files(
        config.data, (*settings, screening, images and images.key, test_set and test_set.model_dump()), read
    )
    config.spectra.check_cohort(found.cohort)
    return _add_retest(found, config.reproducibility, config.data) if config.reproducibility else found


def _add_retest(first: DataRead, config: ReproducibilityConfig, study: DataConfig) -> DataRead:
    data = config.as_data(study)
    try:
        found = read_files(
            data,
            (first.key, config.model_dump(mode="json")),
            lambda: with_retest(read_cohort(Pack(first.path)), config, data),
        )
    except InputError as error:
        raise InputError(f"reproducibility: {str(error).replace('data.path: ', '')}") from None
    return replace(found, inputs=first.inputs | found.inputs)


def read_files(data: DataConfig, settings: object, read: Callable[[], Cohort]) -> DataRead:
    """`settings` are all that `read` depends on besides `data`."""
    inputs = _hash_inputs(data)
    unread = [str(path) for path in passed_over(data)]
    key = digest(inputs, unread, data.model_dump(mode="json"), settings, code_digest(read.__module__))
    pack = Pack(pack_path(PARSED, key, "cohort", "0"))
    if not pack.intact(thoroughly=True):
        cohort = read()
        if _hash_inputs(data) != inputs:
            raise InputError(f"{data.where} changed while it was being read. Run again.")
        with writing(pack.path) as output:
            write_cohort(output, cohort)
            output.add("varying", varies(cohort.features))
            output.header["fitting_digest"] = cohort.fitting_digest()
        pack = Pack(pack.path)
    cohort = read_cohort(pack, features=False)
    return DataRead(str(pack.path), key, cohort, pack.header["fitting_digest"], np.array(pack["varying"]), inputs)


def _hash_inputs(data: DataConfig) -> dict[str, str]:
    try:
        return {str(path): file_digest(path) for path in input_files(data)}
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from None
