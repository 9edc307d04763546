"""The final models as a paper prints them, and what the nested models relied on."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from lesionflow.errors import counted
from lesionflow.report.blocks import Table
from lesionflow.report.formatting import EN_DASH, MINUS, Row, spoken
from lesionflow.report.results import Results

TIMES = "\N{MULTIPLICATION SIGN}"
MOST_TERMS = 40  # a longer formula, or list of features, is left to its file
GROUPS_SHOWN = 10
LEAST_FALL = 5e-4  # in AUC: a smaller one would print as 0
ROUNDING = 5e-4  # the most that printed coefficients may move a score, over the training range


def by_class(results: Results, method: str) -> list[pd.DataFrame]:
    """Each scored class's lines of coefficients.csv. The first line is its intercept."""
    return [lines for _, lines in results.table("coefficients", method=method).groupby("class", sort=False)]


def leading_groups(results: Results, method: str, most: int = GROUPS_SHOWN) -> pd.DataFrame:
    """The most important feature of each group that the AUC rests on, with the number of `others` in its group."""
    table = results.table("importance", method=method)
    table = table.assign(others=table.groupby("group")["feature"].transform("size") - 1)
    return table[table["importance"] >= LEAST_FALL].drop_duplicates("group").head(most)


def final_features(results: Results) -> Iterator[Table]:
    lines = []
    for method in results.methods if results.has("final_features") else ():
        names = list(results.table("final_features", method=method)["feature"])
        if method in results.methods_in("coefficients"):
            used = {name for terms in by_class(results, method) for name in terms["feature"][1:]}
            names = [name for name in names if name in used]
        every = len(names) == results.facts["features"]
        long = "All the study's features" if every else "Listed in final_features.csv"
        lines.append([method, f"{len(names):,}", long if len(names) > MOST_TERMS else ", ".join(names) or "None"])
    if lines:
        yield Table("The features that each final model uses.", ["Method", "Count", "Features"], lines, 3)


def formulas(results: Results) -> list[str]:
    return [" ".join(_formula(results, method)) for method in results.methods_in("coefficients")]


def _formula(results: Results, method: str) -> Iterator[str]:
    parts, platt = by_class(results, method), results.rows("score_to_probability", method=method)
    if (count := _terms(parts)) > MOST_TERMS:
        yield f"The final model of {method} is linear, with {counted(count, 'term')}. They are in coefficients.csv."
        return
    units = "after the steps for each spectrum" if results.config["spectra"] and results.has("class_means") else ""
    yield f"The final model of {method}, with each feature {units or 'in its own units'}, is:"
    if results.two_classes:
        logit = f"{_number(platt[0]['slope'], 5)} {TIMES} score {_signed(_number(platt[0]['intercept'], 5))}"
        yield f"score = {_sum(parts[0])}."
        yield f"The probability of {spoken(results.positive)} is 1 / (1 + exp({MINUS}({logit})))."
    else:
        yield "; ".join(f"sum({lines['class'].iloc[0]}) = {_sum(lines)}" for lines in parts) + "."
        rivals = " less the logarithm of the total of exp(sum) over the other classes" * bool(platt[0]["logistic"])
        yield f"A class's score is its sum{rivals}."
    if any((lines["level"] != "").any() for lines in parts):
        yield "A term such as [sex=F] is 1 if it is true of the case, and 0 if not."


def coefficients(results: Results) -> Iterator[Table]:
    for method in results.methods_in("coefficients"):
        parts = by_class(results, method)
        if not 0 < _terms(parts) <= MOST_TERMS:
            continue
        table = pd.concat([lines.assign(printed=_printed(lines)) for lines in parts])
        columns = {} if results.two_classes else {"Class": list(table["class"])}
        columns |= {"Feature": list(table["feature"]), "Coefficient": list(table["printed"])}
        labels, notes = len(columns) - 1, []
        columns["If missing"] = ["" if pd.isna(value) else _number(value, 4) for value in table["if_missing"]]
        if results.two_classes:
            columns["Odds ratio"], columns["For"] = map(
                list, zip(*map(_odds_ratio, table.to_dict("records")), strict=True)
            )
            logistic = results.row("score_to_probability", method=method)["logistic"]
            source = "the model's own" if logistic else "those of the calibrated probability"
            notes.append(
                f"Odds ratios are {source}, with the other features held still. They have no intervals, since tuning "
                "and selection would make the usual ones too narrow."
            )
        if table["share_chosen"].notna().any():
            columns["Chosen"] = [f"{share:.0%}" if pd.notna(share) else "" for share in table["share_chosen"]]
            notes.append("Chosen is the share of splits whose own model had the feature.")
        lines = list(zip(*columns.values(), strict=True))
        yield Table(f"The terms of the final model of {method}.", list(columns), lines, labels, " ".join(notes))


def importance(results: Results) -> Iterator[Table]:
    for method in results.methods_in("importance")[:1]:
        plain, lines = results.numbers.plain, []
        for row in leading_groups(results, method).to_dict("records"):
            spread = f" ({plain(row['q1'])} to {plain(row['q3'])})" if pd.notna(row["q1"]) else ""
            direction = f"{spoken(row['class'])} ({row['agreement']:.0%})" if row["class"] else EN_DASH
            lines.append([row["feature"], direction, f"{row['others']:,}", plain(row["importance"]) + spread])
        if lines:
            header = ["Feature", "Higher values speak for", "Others like it", "Fall in AUC"]
            note = (
                "Like features were swapped together and share one fall. Brackets hold the share of splits with that "
                "direction, and the quartiles over splits, which are no confidence interval."
            )
            yield Table(f"What the held-out AUC of {method} rests on.", header, lines, 2, note)


def _odds_ratio(row: Row) -> tuple[str, str]:
    """And what it compares."""
    if not row["level"]:
        return (
            ("", "")
            if pd.isna(row["sd"])
            else (_number(row["odds_ratio_per_sd"], 3), f"1 SD = {_number(row['sd'], 3)}")
        )
    if row["level"] == row["versus"]:
        return "1", "reference"
    return _number(row["odds_ratio"], 3), f"against {row['versus'] or 'the rest'}"


def _terms(parts: list[pd.DataFrame]) -> int:
    return sum(len(lines) - 1 for lines in parts)


def _sum(lines: pd.DataFrame) -> str:
    intercept, *printed = _printed(lines)
    names = [f"[{row['feature']}]" if row["level"] else row["feature"] for row in lines.to_dict("records")[1:]]
    return " ".join(
        [intercept, *(f"{_signed(text)} {TIMES} {name}" for text, name in zip(printed, names, strict=True))]
    )


def _printed(lines: pd.DataFrame) -> list[str]:
    """With as many digits as it takes: a feature that is far from 0 for its spread needs more."""
    exact = lines["coefficient"].to_numpy()
    reach = lines[["low", "high"]].abs().max(axis=1).fillna(1).to_numpy()
    for digits in range(3, 18):
        if np.abs([float(f"{value:.{digits}g}") for value in exact] - exact) @ reach <= ROUNDING:
            break
    return [_number(value, digits) for value in exact]


def _number(value: float, digits: int) -> str:
    return f"{value:z#.{digits}g}".replace(".e", "e").removesuffix(".").replace("-", MINUS)


def _signed(text: str) -> str:
    return f"{MINUS} {text[1:]}" if text.startswith(MINUS) else f"+ {text}"
