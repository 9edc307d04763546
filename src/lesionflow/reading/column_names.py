"""What a column's name suggests. A name is a reason to ask or to propose, and never to let a column through."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise
from statistics import median

from lesionflow.errors import InputError
from lesionflow.reading.heading import SHORTEST_AXIS, is_ordered
from lesionflow.reading.spelling import Header

_PERSON = r"patient\w*|pat|pt|subject|subj|participant|person|individual|donor|volunteer|animal|mouse|mrn|pid"
_CASE = r"case|sample|specimen|lesion|les|tumou?r|nodule|record"
_TAG = r"id|uid|identifier|no|nr|num|number|code|name|#"
_PERSON_ID = re.compile(rf"(.* )?({_PERSON}) ?({_TAG})|{_PERSON}")
_IDENTIFIER = re.compile(
    rf"{_PERSON_ID.pattern}|(({_PERSON}|{_CASE}) ?)+({_TAG})?|name|(.* )?(id|uid|mrn)|id .*|accession( ?({_TAG}))?"
)
_SURE_ID = re.compile(rf"{_PERSON_ID.pattern}|.*(id|mrn)|id .*")
_COUNTER = re.compile(r"unnamed( \d+)+|column1|index|idx|row|(row ?|sl? )?(no|nr|num|number)|level 0|#")
_DIAGNOSIS = r"label|diagnosis|class|target|outcome|status|dx|ground truth|histology|pathology"
_LABEL = re.compile(rf"(.* )?({_DIAGNOSIS})|y")
_SUSPECTS = {
    "an outcome": rf"^((true|final|binary|old|new|original) )?({_DIAGNOSIS}|response|censor)( (\d+|code|binary|num))?$"
    r"|\b(surviv\w*|death|dead\w*|died|deceased|alive|vital status|mortality|follow ?up|censor\w*|events?|outcome"
    r"|recurr\w*|relapse\w*|progression|os|pfs|dfs|rfs|dss|efs)\b|^(time|days|months)$|^(days|months) to ",
    "a date": r"\b(\w*datum|date|fecha|timestamp|datetime|dob|year)\b|^(study|scan|series|acquisition) ?(date|time)$",
    "a split": r"^((cv|outer|inner|k|data) ?)?(fold|split|set|subset|dataset|partition)( ?(\d+|id|no|number))?$"
    r"|^(is |in )?(train|training|test|testing|validation|holdout)( (test|set|split|flag|fold))*$",
    "an earlier prediction": r"\b(pred|preds|predict\w*|prob|proba|probs|probability|logit|y ?hat|oof|rad ?score)\b"
    r"|\b(model|risk|radiomics?) (score|output)\b",
    "a scan setting": r"\b(slice thickness|pixel spacing|voxel (size|spacing)|kvp|convolution kernel|field strength)\b",
}
_RUN_TOGETHER = re.compile(r"(?<=[A-Za-z])(?=\d)|(?<=[A-Z]{2})(?=[a-z]{3})")  # DFS5, OSmonths
_SPLIT = re.compile(r"\b(train(ing)?|test(ing)?|val(id(ation)?)?|hold ?out|dev|fold)\d*\b")
_AXIS = re.compile(r"(wave ?(number|length)s?|raman ?shift|wn)( .*)?|cm 1|x axis")
_NUMBER = r"-?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?"
_WAVENUMBER = re.compile(rf"({_NUMBER}) ?(?:cm.?-1|cm\u207b\u00b9|1/cm|nm)?")
_AXIS_PREFIX = re.compile(r"x|w|wn|wl|wave\w*|(raman ?)?(shift)?|cm( 1)?")  # R puts X before a number
FEWEST_TO_ASK = 30  # columns with another prefix
_NUMBERED = re.compile(rf"\D*?({_NUMBER})(?: ?cm.?-1|\D*)")


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def is_person(name: str) -> bool:
    return bool(_PERSON_ID.fullmatch(_words(name)))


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


def suspicion(name: str) -> str | None:
    """What it is named like, if that would not be known before the diagnosis or says nothing of the lesion."""
    spellings = {_words(name), _words(_RUN_TOGETHER.sub(" ", name))}
    return next((kind for kind, like in _SUSPECTS.items() if any(re.search(like, words) for words in spellings)), None)


def are_splits(levels: Collection[str]) -> bool:
    return all(_SPLIT.search(_words(level)) for level in levels)


def wavenumber_columns(
    header: Header, roles: Collection[int], spectra: bool | None, ask: bool = True
) -> dict[int, float]:
    """The wavenumber of each column that has one; none if the table does not hold spectra."""
    if spectra is False:
        return {}
    names = {column: name for column, name in enumerate(header.names) if column not in roles}
    axis, fewest = _numbers_in(names, _WAVENUMBER), max(SHORTEST_AXIS, len(names) / 2)
    prefix, numbered = _with_commonest_prefix(names) if len(axis) < fewest else ("", {})
    if spectra:
        axis = max(axis, numbered, key=len)
        if len(axis) < 2:
            raise InputError(f"The columns of {header.source} are not named by wavenumbers. Check data.layout.")
        return axis
    if len(axis) >= fewest:
        values = list(axis.values())
        return axis if (is_ordered(values) or is_evenly_spaced(values)) and not is_counting(values) else {}
    values = list(numbered.values())
    if len(values) < fewest or not is_evenly_spaced(values) or _are_positions(values, len(header.names)):
        return {}
    if _AXIS_PREFIX.fullmatch(_words(prefix)):
        return numbered
    if ask and len(values) >= FEWEST_TO_ASK:
        raise InputError(
            f"Are the columns of {header.source} such as {names[min(numbered)]!r} the wavenumbers of spectra? "
            "Add `spectra: true` under `data:` if so, and `spectra: false` if not."
        )
    return {}


def is_counting(values: Sequence[float]) -> bool:
    return sorted(values) in (list(range(len(values))), list(range(1, len(values) + 1)))


def is_evenly_spaced(values: Sequence[float]) -> bool:
    """Once sorted, and nearly: a spectrometer's steps drift, are rounded, and skip what was cut out."""
    steps = [after - before for before, after in pairwise(sorted(values))]
    usual = median(steps) if len(values) >= SHORTEST_AXIS else 0
    return usual > 0 and sum(usual / 2 <= step <= 2 * usual for step in steps) >= 0.9 * len(steps)


def _are_positions(values: Sequence[float], columns: int) -> bool:
    """As in V2, V3 and V5, where some columns were dropped."""
    whole = all(value.is_integer() for value in values)
    return whole and min(values) < min(columns, 50) and max(values) - min(values) < 2 * len(values) - 2


def _with_commonest_prefix(names: dict[int, str]) -> tuple[str, dict[int, float]]:
    """R writes -12.5 as X.12.5."""
    names = {column: re.sub(r"^X\.(?=\d)", "X-", name) for column, name in names.items()}
    numbers = _numbers_in(names, _NUMBERED)
    prefixes = {column: re.split(r"-?\d", names[column], maxsplit=1)[0] for column in numbers}
    prefix = max((counts := Counter(prefixes.values())), key=counts.__getitem__, default="")
    return prefix, {column: number for column, number in numbers.items() if prefixes[column] == prefix}


def _numbers_in(names: dict[int, str], pattern: re.Pattern[str]) -> dict[int, float]:
    found = {column: pattern.fullmatch(name) for column, name in names.items() if name != f"column{column + 1}"}
    return {column: float(match[1].replace(",", ".")) for column, match in found.items() if match}
