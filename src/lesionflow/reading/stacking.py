"""Files with the same columns may be one a centre or one a sequence. Only the first kind can be stacked."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise, takewhile
from pathlib import Path

import numpy as np

from lesionflow.config.writing import as_yaml
from lesionflow.errors import InputError
from lesionflow.reading.records import Records
from lesionflow.reading.sources import stem
from lesionflow.reading.spelling import level_key

FEWEST_SHARED = 3
COLUMNS_COMPARED = 200


def shared_rows(records: Records, codes: Sequence[str]) -> list[tuple[int, int]]:
    """If the stacked files mostly have the same codes: for each such code, its first rows in two of them."""
    rows: dict[str, dict[str, int]] = defaultdict(dict)
    sizes: dict[str, set[str]] = defaultdict(set)
    for row, (code, part) in enumerate(zip(codes, records.parts, strict=True)):
        if code:
            rows[code].setdefault(part, row)
            sizes[part].add(code)
    pairs = [(first, second) for first, second, *_ in (own.values() for own in rows.values() if len(own) > 1)]
    return pairs if pairs and len(pairs) >= max(FEWEST_SHARED, min(map(len, sizes.values())) / 2) else []


def labels_differ(pairs: Sequence[tuple[int, int]], labels: Sequence[str]) -> bool:
    differing = sum(level_key(labels[first]) != level_key(labels[second]) for first, second in pairs)
    return differing > len(pairs) / 10


def seem_the_same(records: Records, pairs: Sequence[tuple[int, int]], labels: Sequence[str]) -> bool:
    """Whether these rows agree more than strangers with one number would. Sorted or alternating labels agree anyway."""
    if not pairs or labels_differ(pairs, labels):
        return False
    first, second = np.array(pairs).T
    classes = np.unique([level_key(labels[row]) for row in first], return_inverse=True)[1]
    if classes.max() < sum(before != after for before, after in pairwise(classes)) < len(pairs) - 1:
        return True
    sides = []
    for rows in first, second:
        ranks = records.table.numbers[rows, -COLUMNS_COMPARED:].argsort(axis=0, kind="stable").argsort(axis=0) * 1.0
        for label in range(classes.max() + 1):
            ranks[classes == label] -= ranks[classes == label].mean(axis=0)
        sides.append(np.delete(ranks, _whole_among_last(records), axis=1))
    likeness = sides[0] @ sides[1].T
    return bool(np.trace(likeness) > 4 * likeness.std() * np.sqrt(len(pairs)) > 0)  # four standard errors


def question(files: Sequence[Path], grouped: bool) -> InputError:
    """For files that mostly have the same codes."""
    names = table_names(files)
    tables = [{"path": str(file), "name": name} for file, name in zip(files, names, strict=True)][1:]
    lines = [
        "The files under data.path have the same ids. If each holds other measurements of the same cases, such as "
        "another sequence or phase, they belong side by side. Under `data:`, write",
        f"  path: {as_yaml(str(files[0]))}",
        f"  tables: {as_yaml(tables)}",
        "If each file numbers its own patients, as centres do, add `same_patients: false`.",
        f"If they are further lesions or visits of the same patients, add {'' if grouped else '`group` and '}"
        "`same_patients: true`.",
    ]
    return InputError("\n".join(lines if len(files) > 1 else ["The sheets have the same ids.", *lines[3:]]))


def table_names(files: Sequence[Path]) -> list[str]:
    """What tells each file's name from the others': T2 for seq_T2.csv beside seq_ADC.csv."""
    words = [re.findall(r"[^\W_]+", stem(str(file.absolute()))) for file in files]
    start, end = _alike(words), _alike([own[_alike(words) :][::-1] for own in words])
    return ["_".join(own[start : len(own) - end]) or f"table{number}" for number, own in enumerate(words, 1)]


def _alike(lists: Sequence[Sequence[str]]) -> int:
    """How many items they all start with."""
    return len(list(takewhile(lambda items: len(set(items)) == 1, zip(*lists, strict=False))))


def _whole_among_last(records: Records) -> list[int]:
    """Ids, counters and words would agree in any case."""
    skipped = max(records.table.numbers.shape[1] - COLUMNS_COMPARED, 0)
    return [column - skipped for column in records.table.whole_columns() if column >= skipped]
