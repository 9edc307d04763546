"""How PyRadiomics (and 3D Slicer, which runs it), LIFEx and MIRP name their features and their bookkeeping."""

import re
from collections.abc import Sequence

from lesionflow.reading.column_names import suspicion
from lesionflow.reading.spelling import is_word
from lesionflow.reading.table import Table

FEATURE = "feature"
FEWEST_TAGGED = 5  # to be MIRP's features among another extractor's
_CLASS = r"firstorder|shape(2d)?|glcm|glrlm|glszm|gldm|ngtdm"
_FILTER = r"original|wavelet|log|logarithm|square|squareroot|exponential|gradient|lbp"
_FEATURE = re.compile(
    rf"(?i:(^|[\W_])({_FILTER})([\W_].*)?[\W_]({_CLASS})[\W_])|(^|_)({_CLASS})_[A-Z\d][a-z\d]"  # PyRadiomics
    r"|IBSI|(^|_)(CONVENTIONAL|DISCRETIZED|HISTO|SHAPE|GLCM|GLRLM|NGLDM|GLZLM)_[A-Z][A-Za-z]"  # LIFEx 7, and earlier
)
# These two also fit a clinic's columns, such as log_time_OS and loc_recurrence.
_ADDED_CLASS = re.compile(rf"(^|_)({_FILTER})[^_]*_[a-z]+_[A-Z]")  # in some versions of PyRadiomics
_MIRP = re.compile(r"(^|_)(morph|loc(?=_peak)|stat|ih|ivh|cm|rlm|szm|dzm|ngt|ngl)_[a-z]")  # IBSI's tags
_BOOKKEEPING = {
    "PyRadiomics": re.compile(r"(^|[_. ])(diagnostics|general_info)_", re.IGNORECASE),
    "LIFEx": re.compile(
        r"(^|_)((INFO|PARAMS|CHECK)_[A-Z]|TimePosition$|zLocation|FEATURE.?RESULTS)"
        r"|(Coor|Coordinates|Centroid|CenterOfMass)\W?IBSI"  # where in the scan the lesion lies
    ),
    "MIRP": re.compile(
        r"(^|_)(sample_name$|id_subject$|id_cohort$|img_data_|image_(file_name|directory|study_|series_|modality"
        r"|measurement_unit|pet_suv|mask_|settings_id|voxel_size|noise_|rotation_angle|translation_))"
    ),
}
_BATCH_COLUMNS = ("Image", "Mask", "Label", "Label_channel")  # PyRadiomics copies them from its list of cases
# The columns that tell an export's rows apart, the shortest sets first.
ROW_NAMES = (
    *(["Image"], ["Mask"], ["Mask", "Label"], ["Image", "Mask", "Label"]),
    *(["INFO_PatientName"], ["INFO_PatientName", "INFO_NameOfRoi"]),
    *(["sample_name"], ["sample_name", "image_mask_label"]),
)


def kinds_of(table: Table) -> list[str]:
    """For each column: FEATURE, whose bookkeeping it is, or nothing."""
    header, kinds = table.header, kinds_by_name(table.header.names)
    if "Image" in header and "Mask" in header:
        for column, name in enumerate(header.names):
            diagnoses = name == "Label" and any(map(is_word, table.cells(column)))  # a mask value is a number
            if name in _BATCH_COLUMNS and not diagnoses:
                kinds[column] = "PyRadiomics bookkeeping"
    return kinds


def kinds_by_name(names: Sequence[str]) -> list[str]:
    kinds = [_kind(name) for name in names]
    tagged = [column for column, name in enumerate(names) if not kinds[column] and _MIRP.search(name)]
    if len(tagged) >= min(FEWEST_TAGGED, kinds.count(FEATURE)):
        for column in tagged:
            kinds[column] = "" if suspicion(names[column]) else FEATURE
    return kinds


def _kind(name: str) -> str:
    for extractor, pattern in _BOOKKEEPING.items():
        if pattern.search(name):
            return f"{extractor} bookkeeping"
    return FEATURE if _FEATURE.search(name) or (_ADDED_CLASS.search(name) and not suspicion(name)) else ""
