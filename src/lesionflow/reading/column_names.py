"""What a column's name says about it."""

import re
from collections.abc import Collection

from lesionflow.errors import InputError
from lesionflow.reading.heading import SHORTEST_AXIS, is_ordered
from lesionflow.reading.spelling import Header

_PERSON = r"patient|pat|pt|subject|subj|participant|person|individual|donor|volunteer|animal|mouse|mrn|pid"
_CASE = r"case|sample|specimen|lesion|les|tumou?r|nodule|record"
_TAG = r"id|uid|identifier|no|nr|num|number|code|name|#"
_PATIENT_ID = re.compile(rf"(.* )?({_PERSON}) ?id|(({_PERSON}|{_CASE}) ?)+({_TAG})?|id|name")
_IDENTIFIER = re.compile(rf"{_PATIENT_ID.pattern}|(.* )?(id|uid|mrn)|id .*|accession( ?({_TAG}))?")
_SURE_ID = re.compile(rf"({_PERSON}) ?({_TAG})?|.*(id|mrn)|id .*")
_COUNTER = re.compile(r"unnamed \d+|column1|index|idx|row|(row ?|sl? )?(no|nr|num|number)|level 0|#")
_LABEL = re.compile(r"(.* )?(label|diagnosis|class|target|outcome|status|dx|ground truth)|y")
_AXIS = re.compile(r"(wave ?(number|length)s?|raman ?shift|wn)( .*)?|cm 1")
_BOOKKEEPING = re.compile(r"(^|[_. ])(diagnostics|general_info)_", re.IGNORECASE)
_NUMBER = r"-?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?"
_WAVENUMBER = re.compile(rf"({_NUMBER}) ?(?:cm.?-1|cm\u207b\u00b9|1/cm|nm)?")
_NUMBERED = re.compile(rf"\D*?({_NUMBER})(?: ?cm.?-1|\D*)")


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def is_patient_id(name: str) -> bool:
    return bool(_PATIENT_ID.fullmatch(_words(name)))


def is_person(name: str) -> bool:
    return bool(re.fullmatch(rf"({_PERSON}) ?({_TAG})?", _words(name)))


def is_identifier(name: str) -> bool:
    """PyRadiomics has a texture feature called Id, so the values have to agree."""
    return bool(_IDENTIFIER.fullmatch(_words(name)))


def has_enough_codes(name: str, distinct: int, rows: int) -> bool:
    """To be the id that its name suggests. With few values, `lesion` is a kind of lesion or a count of them."""
    return distinct >= (3 if _SURE_ID.fullmatch(_words(name)) else max(8, rows / 20))


def is_label(name: str) -> bool:
    return bool(_LABEL.fullmatch(_words(name)))


def is_axis(name: str) -> bool:
    return bool(_AXIS.fullmatch(_words(name)))


def is_counter(name: str) -> bool:
    return bool(_COUNTER.fullmatch(_words(name)))


def is_bookkeeping(name: str) -> bool:
    return bool(_BOOKKEEPING.search(name))


def wavenumber_columns(header: Header, roles: Collection[int], spectra: bool | None) -> dict[int, float]:
    """The wavenumber of each column that has one; none if the table does not hold spectra."""
    if spectra is False:
        return {}
    names = {column: name for column, name in enumerate(header.names) if column not in roles}
    axis = _numbers_in(names, _WAVENUMBER)
    if spectra:
        axis = axis if len(axis) > 1 else _numbers_in(names, _NUMBERED)
        if len(axis) < 2:
            raise InputError(f"The columns of {header.source} are not named by wavenumbers. Check data.layout.")
        return axis
    values = list(axis.values())
    counting = values in (list(range(len(values))), list(range(1, len(values) + 1)))
    return axis if len(axis) >= max(SHORTEST_AXIS, len(names) / 2) and is_ordered(values) and not counting else {}


def _numbers_in(names: dict[int, str], pattern: re.Pattern[str]) -> dict[int, float]:
    found = {column: pattern.fullmatch(name) for column, name in names.items() if name != f"column{column + 1}"}
    return {column: float(match[1].replace(",", ".")) for column, match in found.items() if match}
