"""From text to numbers, exactly, with a decimal point or a decimal comma."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lesionflow.arrays import Array
from lesionflow.errors import InputError
from lesionflow.reading.spelling import FINDINGS, MISSING, SPREADSHEET_ERROR

Strings = Any  # a pyarrow array of text

_PLAIN = r"^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)$"
_SPACED = r"^[-+]?\d{1,3}([ '\x{a0}\x{202f}\x{2009}\x{2019}]\d{3})+([.,]\d+)?$"
_EITHER = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_REAL = r"^\(?([-+]?[\d.]+(?:e[-+]?\d+)?)[-+]0(?:\.0*)?(?:e[-+]?\d+)?j\)?$"  # PyRadiomics can write (12.5+0j)
_USUAL_GAPS = ("", "NA", "N/A", "?", "NULL", "null", "#N/A")


class Notation(NamedTuple):
    decimal: str = "."
    grouped: bool = False  # whether the other mark may separate thousands

    @property
    def other(self) -> str:
        return "," if self.decimal == "." else "."


def notation_of(cells: Strings, decimal: str | None, source: str, others: Strings | None = None) -> Notation:
    """The mark that the config names, or that cells like 12,5 prove. 1,234 proves neither.

    `others` are the file's unused cells, which may be junk: they can raise a doubt but not settle one.
    """
    if decimal:
        return Notation(decimal, grouped=True)
    if not any(part is not None and _any_has(part, ",") for part in (cells, others)):
        return Notation()
    points, commas, either = _evidence(cells)
    if points or commas:
        return Notation("," if commas > points else ".", grouped=not (points and commas))
    doubtful = either.filter(pc.match_substring(either, ","))
    if len(either) and not len(doubtful) and others is not None:
        points, commas, _ = _evidence(others)
        doubtful = either if commas > points else doubtful
    if len(doubtful):
        raise InputError(
            f"{source}: the mark in {doubtful[0].as_py()!r} may be a decimal mark or a thousands separator. "
            'Set data.decimal to the decimal mark: "," or ".".'
        )
    return Notation()


def parse(cells: Strings, notation: Notation) -> tuple[Array, Array]:
    """The values, NaN where there is none, and which cells hold something that is neither a number nor a gap."""
    if not _any_has(cells, notation.other):
        try:
            gaps = pc.is_in(cells, pa.array(_USUAL_GAPS, cells.type))
            return _floats(_with_points(cells, notation), gaps), np.zeros(len(cells), bool)
        except pa.ArrowInvalid:
            pass
    cells = _normalised(cells)
    gaps = pc.is_in(cells, pa.array(sorted(MISSING - FINDINGS), cells.type))
    if _any_has(cells, "#") or _any_has(cells, "err:"):
        gaps = pc.or_(gaps, pc.match_substring_regex(cells, f"^({SPREADSHEET_ERROR})$"))
    if _any_has(cells, "j"):
        cells = pc.replace_substring_regex(cells, _REAL, r"\1")
    if notation.grouped:
        grouped = pc.match_substring_regex(cells, _grouped(notation))
        cells = pc.if_else(grouped, pc.replace_substring(cells, notation.other, ""), cells)
    foreign = pc.match_substring(cells, notation.other)
    cells = _with_points(cells, notation)
    unread = pc.or_(foreign, pc.invert(pc.match_substring_regex(cells, _PLAIN)))
    return _floats(cells, unread), np.array(pc.and_not(unread, gaps))


def thousands(cells: Strings, notation: Notation) -> tuple[Array, Array]:
    """The cells whose other mark can only separate thousands, as in 1,234.5, and those like 1,234."""
    if not notation.grouped or not _any_has(cells, notation.other):
        return np.zeros(len(cells), bool), np.zeros(len(cells), bool)
    cells = _normalised(cells)
    grouped, either = (np.array(pc.match_substring_regex(cells, kind)) for kind in (_grouped(notation), _EITHER))
    return grouped & ~either, grouped & either


def _floats(cells: Strings, skipped: Any) -> Array:
    if skipped.true_count:
        cells = pc.if_else(skipped, None, cells)
    return np.asarray(cells.cast(pa.float64()).to_numpy(zero_copy_only=False))


def _any_has(cells: Strings, mark: str) -> bool:
    content = cells.buffers()[2]
    return content is not None and mark.encode() in content.to_pybytes()


def _evidence(cells: Strings) -> tuple[int, int, Strings]:
    """How many cells need a decimal point, how many a decimal comma, and the cells that could have either."""
    cells = _normalised(cells)
    either = pc.match_substring_regex(cells, _EITHER)
    telling = cells.filter(pc.invert(either))
    points, commas = (pc.match_substring_regex(telling, _proof(Notation(mark))).true_count for mark in ".,")
    return points, commas, cells.filter(either)


def _with_points(cells: Strings, notation: Notation) -> Strings:
    return pc.replace_substring(cells, ",", ".") if notation.decimal == "," else cells


def _normalised(cells: Strings) -> Strings:
    cells = pc.replace_substring(pc.ascii_lower(pc.utf8_trim_whitespace(cells)), "\u2212", "-")
    spaced = pc.match_substring_regex(cells, _SPACED)
    if not spaced.true_count:
        return cells
    return pc.if_else(spaced, pc.replace_substring_regex(cells, r"[^-+\d.,]", ""), cells)


def _grouped(notation: Notation) -> str:
    return rf"^[-+]?[1-9]\d{{0,2}}([{notation.other}]\d{{3}})+([{notation.decimal}]\d*)?$"


def _proof(notation: Notation) -> str:
    return rf"^[-+]?\d*[{notation.decimal}]\d+(e[-+]?\d+)?$|{_grouped(notation)}"
