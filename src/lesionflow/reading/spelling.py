"""When two pieces of text mean the same."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from lesionflow.errors import InputError, listing, suggestion

MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "-nan", "null", "none", "<na>", "?", "-", "--", "\u2013", "\u2014", ".", "missing"}
)
# As in any language: #N/A, #DIV/0!, #NV, #WERT!, Err:502. Both Python's and Arrow's engines read this pattern.
SPREADSHEET_ERROR = r"#[^\d\s#,;][^\d\s#,;]+(/0)?[!?]?|err:\d{3}"
FINDINGS = frozenset({"none", "-"})  # gaps among numbers, but among words they say that something is absent
_INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\ufeff"))
_WHOLE = re.compile(r"\+?(-?\d+)(?:[.,]0+)?")
_FULL_STOP = re.compile(r"(?<=[^\W\d])\.$")
_NUMBER = re.compile(r"[-+\u2212]?((\d[\d.,\s]*|[.,]\d+)(e[-+]?\d+)?|inf(inity)?)", re.IGNORECASE)


def tidy(text: str) -> str:
    """Without what cannot be seen."""
    return text.strip() if text.isascii() else unicodedata.normalize("NFC", text).translate(_INVISIBLE).strip()


def fold(text: str) -> str:
    """Without letter case and extra spaces too."""
    return " ".join(unicodedata.normalize("NFKC", tidy(text)).casefold().split())


def plain(value: str) -> str:
    """A class or a level as it is shown: 1.0 is 1."""
    whole = _WHOLE.fullmatch(value)
    return whole[1] if whole else value


def level_key(value: str) -> str:
    return _FULL_STOP.sub("", plain(fold(value)))


def is_missing(value: str) -> bool:
    """Of a cell in a column of numbers."""
    return (folded := fold(value)) in MISSING or re.fullmatch(SPREADSHEET_ERROR, folded) is not None


def is_blank(value: str) -> bool:
    """Of a cell in a column of text."""
    return is_missing(value) and fold(value) not in FINDINGS


def is_number(cell: str) -> bool:
    """In any notation."""
    return bool(_NUMBER.fullmatch(cell.strip()))


def is_word(cell: str) -> bool:
    return not is_number(cell) and not is_missing(cell)


def unify(values: Iterable[str]) -> list[str]:
    """Each class or level in its commonest spelling."""
    values = [plain(value) for value in values]
    counts = Counter(values)
    spelling: dict[str, str] = {}
    for value in sorted(counts, key=lambda value: (-counts[value], value)):
        spelling.setdefault(level_key(value), value)
    unified = {value: spelling[level_key(value)] for value in counts}
    return [unified[value] for value in values]


def name_key(name: str) -> str:
    return fold(name).replace(" ", "")


class NoSuchColumn(InputError):
    def __init__(self, message: str, name: str) -> None:
        super().__init__(message)
        self.name = name


class Header:
    """Finds columns by name: as written, or else regardless of case and spaces."""

    def __init__(self, source: str, names: Sequence[str]) -> None:
        self.source, self.names = source, list(names)
        self._places: dict[str, list[int]] = {}
        for place, name in enumerate(names):
            self._places.setdefault(name_key(name), []).append(place)

    def __contains__(self, name: str | None) -> bool:
        return name is not None and name_key(name) in self._places

    def find(self, name: str, key: str = "") -> int:
        """`key` is the config key that asks for the column."""
        places = self._places.get(name_key(name), [])
        places = [place for place in places if self.names[place] == name] or places
        prefix = f"{key}: {self.source}" if key else self.source
        if not places:
            hint = suggestion(name, self.names)
            if hint.startswith("Known"):
                hint += " If these are not its column names, set header_row or separator."
            raise NoSuchColumn(f"{prefix} has no column {name!r}. {hint}", name)
        if len(places) > 1:
            raise InputError(
                f"{prefix} has several columns called {name!r}: numbers {listing(p + 1 for p in places)}. Rename them."
            )
        return places[0]
