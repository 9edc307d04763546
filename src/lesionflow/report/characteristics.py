"""Table 1 as a journal prints it, and how it was made."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from lesionflow.report.blocks import Table
from lesionflow.report.formatting import EN_DASH, MINUS, Row, capital, joined, p_value, spoken
from lesionflow.report.results import Results
from lesionflow.statistics import balance
from lesionflow.tables.characteristics import CLASS, MIXED, UNSEEN

INDENT = "\N{EM SPACE}"
CLASSES_A_TABLE, COHORTS_A_TABLE = 4, 2
TESTS = {
    balance.MANN_WHITNEY: ("ᵃ", "the Mann-Whitney U test"),
    balance.KRUSKAL_WALLIS: ("ᵇ", "the Kruskal-Wallis test"),
    balance.CHI_SQUARED: ("ᶜ", "Pearson's chi-squared test"),
    balance.FISHER: ("ᵈ", "Fisher's exact test"),
    balance.SIMULATED_FISHER: ("ᵉ", f"Fisher's exact test from {balance.RANDOM_TABLES:,} random tables"),
}
_MEDIAN = re.compile(r"(\S+) (\(.* to .*\))")


class Column(NamedTuple):
    title: str
    lines: pd.DataFrame  # of characteristics.csv
    compared: bool = False  # whether its standardised difference and p follow it


def characteristics(results: Results) -> Iterator[Table]:
    if not results.has("characteristics"):
        return
    lines = {results.training_title: results.table("characteristics", role="training")} | {
        other.title: results.table("characteristics", role=other.role, cohort=other.name) for other in results.others
    }
    for title, table in lines.items():
        table = table[table["variable"] != CLASS]
        columns = [Column(name, table[table["class"] == name], name == results.classes[-1]) for name in results.classes]
        caption = f"The {results.unit}s of {title}, by class."
        yield from _tables(results, caption, Column("All", table[table["class"] == ""]), columns, CLASSES_A_TABLE)
    titles = ["Training", *(other.heading for other in results.others)]
    training, *others = (
        Column(title, table[table["class"] == ""], table is not lines[results.training_title])
        for title, table in zip(titles, lines.values(), strict=True)
    )
    caption = f"The {results.unit}s of each cohort, compared with those that the models were trained on."
    yield from _tables(results, caption, training, others, COHORTS_A_TABLE)


def describe_characteristics(results: Results) -> list[str]:
    used = results.distinct("characteristics", "test")
    if not (tests := [words for test, (_, words) in TESTS.items() if test in used]):
        return []
    rule = f" (Fisher's where an expected count was under {balance.LEAST_EXPECTED})"
    return [
        f"Characteristics are given by {results.unit}, as medians with quartiles or as counts with percentages of "
        "those with a known value.",
        *_merging(results),
        f"Groups were compared by standardised differences and by {joined(tests, 'or')}"
        f"{rule * any('Fisher' in test for test in used)}, two-sided and with no adjustment for multiple tests.",
    ]


def _merging(results: Results) -> list[str]:
    if (results.patients() or results.cases) == results.cases:
        return []
    label = (
        f"as {spoken(results.positive)} if any case was"
        if results.two_classes
        else "in no class if their diagnoses differed"
    )
    return [
        f"A patient with several cases counted once: {label}, with the median of their values, and as "
        f"{MIXED.strip('()')} where their categories differed."
    ]


def _tables(results: Results, caption: str, first: Column, others: list[Column], most: int) -> Iterator[Table]:
    for start in range(0, len(others) if len(first.lines) else 0, most):
        columns = [first, *others[start : start + most]]
        header = ["Characteristic"]
        for title, table, compared in columns:
            header += [f"{title}\n(n = {table['patients'].iloc[0]:,})", *["SMD", "p"] * compared]
        lines = [line for variable in first.lines["variable"].unique() for line in _lines(variable, columns)]
        if len(columns) > 3 or len(header) > 6:  # no room for quartiles beside their median
            lines = [[name, *(_MEDIAN.sub(r"\1\n\2", cell) for cell in cells)] for name, *cells in lines]
        used = {test for column in columns if column.compared for test in column.lines["test"]}
        several = "; with more than two classes, the largest between any two" * (len(results.classes) > 2)
        notes = [
            "Figures are the median (quartiles) or n (% of those with a value).",
            *_merging(results),
            *[f"{UNSEEN} is a value that no training case had."] * any(INDENT + UNSEEN in line for line in lines),
            f"SMD is the size of the standardised difference{several}.",
            *(
                f"{mark}\N{NO-BREAK SPACE}{capital(words.removeprefix('the '))}."
                for test, (mark, words) in TESTS.items()
                if test in used
            ),
        ]
        yield Table(caption + " Continued." * (start > 0), header, lines, 1, " ".join(notes))


def _lines(variable: str, columns: list[Column]) -> Iterator[list[str]]:
    found = [
        {row["level"]: row for row in table[table["variable"] == variable].to_dict("records")}
        for _, table, _ in columns
    ]

    def line(name: str, cells: list[str], tested: bool = False) -> list[str]:
        texts = [name]
        for column, cell, rows in zip(columns, cells, found, strict=True):
            test = _test(next(iter(rows.values()), {})) if tested else ["", ""]
            texts += [cell if rows or not tested else "not given", *test * column.compared]
        return texts

    quartiles = [_quartiles(rows[""], found[0][""]) if "" in rows else "" for rows in found]
    yield line("Class" if variable == CLASS else variable, quartiles, tested=True)
    for level in filter(None, found[0]):
        if any(rows[level]["count"] for rows in found if rows):
            yield line(INDENT + level, [_count(rows[level]) if rows else "" for rows in found])
    missing = [next(iter(rows.values()))["missing"] if rows else None for rows in found]
    if any(missing):
        yield line(INDENT + "Missing", ["" if count is None else f"{count:,}" for count in missing])


def _quartiles(row: Row, whole: Row) -> str:
    """Every group has the decimals that give the whole cohort's quartiles three digits, and two of their distance."""
    if math.isnan(row["median"]):
        return EN_DASH
    sizes = max(abs(whole["q1"]), abs(whole["q3"])), 10 * (whole["q3"] - whole["q1"])
    decimals = max(0, *(2 - math.floor(math.log10(size)) if size > 0 else 0 for size in sizes))
    median, low, high = (f"{row[key]:z,.{min(decimals, 8)}f}".replace("-", MINUS) for key in ("median", "q1", "q3"))
    return f"{median} ({low} to {high})"


def _count(row: Row) -> str:
    return f"{row['count']:,.0f} ({row['share']:.1%})" if math.isfinite(row["share"]) else EN_DASH


def _test(row: Row) -> list[str]:
    if not row.get("test"):
        return [EN_DASH, EN_DASH]
    smd = EN_DASH if math.isnan(row["smd"]) else f"{row['smd']:.2f}".replace("inf", "∞")
    return [smd, p_value(row["p"]) + TESTS[row["test"]][0]]
