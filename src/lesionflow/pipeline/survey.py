"""Reading the data, once for each version of it, so that the planner knows the cohort's shape."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version

import numpy as np

from lesionflow.arrays import Array
from lesionflow.cohort import Cohort
from lesionflow.config.data import DataConfig
from lesionflow.config.study import StudyConfig
from lesionflow.errors import InputError
from lesionflow.features.scaling import varies
from lesionflow.files import digest, file_digest, source_digest
from lesionflow.jobs.cohorts import read_cohort, write_cohort
from lesionflow.jobs.packs import Pack, writing
from lesionflow.pipeline.layout import PARSED, pack_path
from lesionflow.reading.sources import input_files

READING_SOURCE = (
    "reading",
    "cohort",
    "config/data",
    "config/writing",
    "notes",
    "recipe",
    "features/scaling",
    "jobs/cohorts",
    "jobs/packs",
    "pipeline/survey",
    "pipeline/external",
)
LIBRARIES = ("lesionflow", "snakemake", "numpy", "numba", "scipy", "pandas", "scikit-learn", "pybaselines")
READING_LIBRARIES = ("pyarrow", "python-calamine", "charset-normalizer", "clevercsv", "liac-arff")


@cache
def versions() -> dict[str, str]:
    return {name: version(name) for name in LIBRARIES}


@dataclass(frozen=True)
class Survey:
    path: str  # of the pack with the whole cohort
    key: str
    cohort: Cohort  # without its feature values
    fitting_digest: str
    varying: Array  # by feature
    inputs: dict[str, str]  # the SHA-256 of each file read


def survey(config: StudyConfig) -> Survey:
    settings = config.subgroups(), config.not_features(), config.spectra.crop

    def read() -> Cohort:
        from lesionflow.reading import assemble  # its libraries are slow to import, and most runs do without

        return assemble.read_cohort(config.data, *settings)

    found = survey_files(config.data, settings, read)
    config.spectra.check_axis(found.cohort.wavenumbers)
    return found


def survey_files(data: DataConfig, settings: object, read: Callable[[], Cohort]) -> Survey:
    """`settings` are all that `read` depends on besides `data`."""
    inputs = _hash_inputs(data)
    libraries = versions(), [version(name) for name in READING_LIBRARIES]
    key = digest(inputs, data.model_dump(mode="json"), settings, source_digest(*READING_SOURCE), libraries)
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
    return Survey(str(pack.path), key, cohort, pack.header["fitting_digest"], np.array(pack["varying"]), inputs)


def _hash_inputs(data: DataConfig) -> dict[str, str]:
    try:
        return {str(path): file_digest(path) for path in input_files(data)}
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from None
