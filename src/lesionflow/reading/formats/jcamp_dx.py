"""JCAMP-DX. The `jcamp` library gets one block at a time, without comments and with its numbers written out.

Its own unpacking takes a difference before a plain value for a plain value, and repeats the wrong one.
"""

import contextlib
import io
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal

import jcamp

from lesionflow.errors import InputError
from lesionflow.reading import limits
from lesionflow.reading.formats.traces import WAVENUMBERS, Traces, quantity_of

EVEN = "(X++(Y..Y))"
UNITS = {"1/CM": WAVENUMBERS, "CM-1": WAVENUMBERS, "NANOMETERS": "nm", "MICROMETERS": "µm"}
_KEPT = ("XUNITS", "YUNITS", "XFACTOR", "YFACTOR", "FIRSTX", "LASTX", "NPOINTS")
_PLAIN = r"[-+]?(?:\d+\.?\d*|\.\d+)"
_TOKEN = re.compile(rf"{_PLAIN}(?:[Ee][-+]\d+)?|[@%A-Za-s]\d*\.?\d*|[^\s,;]")
_SPACED = re.compile(rf"\s*({_PLAIN}([Ee][-+]?\d+)?\s+){{2,}}")
_VALUE, _DIFFERENCE, _REPEAT = "ihgfedcba@ABCDEFGHI", "rqponmlkj%JKLMNOPQR", " STUVWXYZs"


def read_jcamp(name: str, lines: Iterable[str]) -> list[Traces]:
    traces = []
    for block in _blocks(lines):
        if "NTUPLES" in block:
            raise InputError(f"{name} is JCAMP-DX with NTUPLES, which cannot be read. Export it as XYDATA or as text.")
        if table := block.get("XYDATA") or block.get("XYPOINTS"):
            traces.append(_spectrum(block, table[0].replace(" ", ""), table[1:]))
    if not traces:
        raise InputError(f"{name} holds no spectrum (XYDATA or XYPOINTS). A table of peaks is none.")
    return traces


def _blocks(lines: Iterable[str]) -> list[dict[str, list[str]]]:
    """Each label's lines. Labels match regardless of case, spaces, dashes and underscores."""
    blocks: list[dict[str, list[str]]] = [{}]
    record, unclosed = list[str](), 0
    for line in filter(None, (line.partition("$$")[0].strip(" \t\n\x1a") for line in lines)):
        if not line.startswith("##"):
            record.append(line)
            continue
        label, _, value = line[2:].partition("=")
        label, record = re.sub(r"[\s/_-]", "", label).upper(), [value.strip()]
        if label == "TITLE" or (label in ("XYDATA", "XYPOINTS") and label in blocks[-1]):
            blocks.append({})
        blocks[-1][label] = record
        unclosed += (label == "TITLE") - (label == "END")
    if unclosed > 0 or "END" not in blocks[-1]:
        raise EOFError("it lacks an ##END")
    return blocks


def _spectrum(block: dict[str, list[str]], form: str, lines: list[str]) -> Traces:
    header = [f"##{label}={block[label][0]}" for label in _KEPT if label in block]
    with contextlib.redirect_stdout(io.StringIO()):  # it prints its doubts; the count is checked below
        found = jcamp.read([*header, f"##XYDATA={form}", *(_unpacked(lines) if form == EVEN else lines)])
    if not len(found["y"]) == len(found["x"]) == found.get("npoints", len(found["x"])):
        raise ValueError(f"it has {len(found['y'])} points and announces {found.get('npoints')}")
    unit, quantity = (str(found.get(key, "")).upper() for key in ("xunits", "yunits"))
    return Traces(found["x"], found["y"][None], UNITS.get(unit, ""), quantity_of(quantity))


def _unpacked(lines: list[str]) -> Iterator[str]:
    """A line that ends in a difference has its last value again at the start of the next, as a check."""
    check: Decimal | None = None
    for line in lines:
        position, *tokens = line.split() if _SPACED.fullmatch(line + " ") else _TOKEN.findall(line)
        values: list[Decimal] = []
        step: Decimal | None = None
        for token in tokens:
            if token[0] in _REPEAT:
                count = int(f"{_REPEAT.index(token[0])}{token[1:]}")
                limits.check("A JCAMP-DX line", len(values) + count, limits.MOST_FEATURES, "points")
                values += [values[-1] + (step or 0) * place for place in range(1, count)]
            elif token[0] in _DIFFERENCE:
                step = _number(token, _DIFFERENCE)
                values.append(values[-1] + step)
            else:
                step = None
                values.append(_number(token, _VALUE) if token[0] in _VALUE else Decimal(token))
        if check is not None and values.pop(0) != check:
            raise ValueError(f"the check value at {position} is wrong")
        check = None if step is None else values[-1]
        yield " ".join(f"{value:f}" for value in [Decimal(position), *values])


def _number(token: str, letters: str) -> Decimal:
    """The first letter stands for the sign and the first digit."""
    return Decimal(f"{letters.index(token[0]) - 9}{token[1:]}")
