import csv
import gzip
import io
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lesionflow.errors import InputError
from tests.reading.samples import clinic, essence, noise, read

CLEAN = clinic().to_csv(index=False)
LINES = CLEAN.splitlines()


def test_the_clean_file_is_read_exactly():
    table, cohort = clinic(), read(CLEAN)
    assert cohort.ids[:2] == ["001", "002"]
    assert cohort.feature_names == ["größe", "mean hu", "count", "sex=Féminin", "sex=Male"]
    assert cohort.features[:, :3].tolist() == table[["größe", "mean hu", "count"]].to_numpy().tolist()
    assert cohort.features[:, 4].tolist() == (table.sex == "Male").tolist()


AS_SAVED = {
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "unicode text": clinic().to_csv(index=False, sep="\t").encode("utf-16"),
    "bom": CLEAN.encode("utf-8-sig"),
    "old mac": CLEAN.replace("\n", "\r"),
    "decimal comma": clinic().to_csv(index=False, sep=";", decimal=","),
    "quoted decimal comma": clinic().to_csv(index=False, decimal=","),
    "thousands": clinic().assign(count=clinic()["count"].map("{:,}".format)).to_csv(index=False),
    "thousands points": clinic()
    .assign(count=clinic()["count"].map(lambda count: f"{count:,}".replace(",", ".")))
    .to_csv(index=False, sep=";", decimal=","),
    "title": "Lesions, 2024\nExported by,someone\n\n" + CLEAN,
    "padded title": "Diagnosis,,,,,\n,,,,,\n" + CLEAN,
    "group names": ",,Shape,,Clinical,\n" + CLEAN,
    "separator hint": "sep=,\n" + CLEAN,
    "empty rows": "\n".join([*LINES[:3], "", "  ", ",,,,,", *LINES[3:], ",,,,,", ""]),
    "empty columns": "\n".join(f",{line},," for line in LINES),
    "trailing separator below the header": "\n".join([LINES[0], *(line + "," for line in LINES[1:])]),
    "trailing separator in the header": "\n".join([LINES[0] + ",", *LINES[1:]]),
    "index": clinic().to_csv(),
    "index saved twice": clinic().rename_axis("Unnamed: 0").reset_index().to_csv(),
    "row names from R": "\n".join([LINES[0], *(f'"{row}",{line}' for row, line in enumerate(LINES[1:], 1))]),
    "spaces": CLEAN.replace(",", " , "),
    "spaces and quotes": clinic().to_csv(index=False, quoting=csv.QUOTE_ALL).replace(",", ", "),
    "letter case": CLEAN.replace("diagnosis", "Diagnosis").replace("malignant", "MALIGNANT", 2),
    "full stop": CLEAN.replace("benign", "benign.", 1),
    "typographic minus": CLEAN.replace("-", "\u2212"),
    "decomposed accents": CLEAN.replace("é", "e\u0301", 3),
    "note over two lines": clinic().assign(note=[f"seen,\nagain {row}" for row in range(24)]).to_csv(index=False),
    "appended": "\n".join([*LINES[:10], *LINES[:1], *LINES[10:]]),
    "merged header": "lesion,diagnosis,Shape,,Other,\n,,größe,mean hu,count,sex\n" + "\n".join(LINES[1:]),
    "totals": CLEAN + "Total,,1,2,3,\n",
}


@pytest.mark.parametrize("name", AS_SAVED)
def test_a_file_as_people_save_it_gives_the_clean_result(name):
    assert essence(read(AS_SAVED[name])) == essence(read(CLEAN))


def write_zip(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("export/t.csv", CLEAN)
        archive.writestr("__MACOSX/export/._t.csv", "\0")


def write_workbook(path):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About": ["Prose", "and more"]}).to_excel(book, sheet_name="Read me", index=False)
        clinic().to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)


def write_arff(path):
    kinds = ["string", "{benign,malignant}", "integer", "real", "numeric", "{Féminin,Male}"]
    attributes = [f"@attribute '{name}' {kind}" for name, kind in zip(clinic().columns, kinds, strict=True)]
    Path(path).write_text("\n".join(["% simulated", "@relation t", *attributes, "@data", *LINES[1:]]), "utf-8")


WRITERS = {
    "t.CSV.GZ": lambda path: Path(path).write_bytes(gzip.compress(CLEAN.encode("cp1252"))),
    "t.zip": write_zip,
    "t.xlsx": write_workbook,
    "t.parquet": lambda path: clinic().set_index("lesion").astype({"sex": "category"}).to_parquet(path),
    "t.arff": write_arff,
}


@pytest.mark.parametrize("decimal", [None, ","])
@pytest.mark.parametrize("path", ["t.xlsx", "t.parquet", "t.arff"])
def test_typed_numbers_do_not_depend_on_the_decimal_mark(path, decimal):
    WRITERS[path](path)
    np.testing.assert_allclose(read(path=path, decimal=decimal).features, read(CLEAN).features, rtol=1e-15)


@pytest.mark.parametrize("path", WRITERS)
def test_every_format_gives_the_same_cohort(path):
    WRITERS[path](path)
    cohort, clean = read(path=path), read(CLEAN)
    assert essence(cohort)[:4] == essence(clean)[:4]
    np.testing.assert_allclose(cohort.features, clean.features, rtol=1e-15 if path == "t.xlsx" else 0)


@pytest.mark.parametrize("path", WRITERS)
def test_a_file_that_is_cut_short_is_refused(path):
    WRITERS[path](path)
    content = Path(path).read_bytes()
    with pytest.raises(InputError, match=f"Cannot read {path}"):
        read(content[: len(content) - 30], path=path)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    values=st.lists(st.floats(allow_infinity=False), min_size=12, max_size=12),
    separator=st.sampled_from(",;\t|"),
    decimal=st.sampled_from(".,"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    gap=st.sampled_from(["", "NA", "n/a", "NaN", "?", "#N/A", "NULL"]),
    title=st.sampled_from([[], [["Export"]], [["Study 12, µCT"], []]]),
    name=st.text("aé;,\"' =<>/{}$", min_size=1, max_size=8),
)
def test_any_dialect_gives_the_same_values_back(
    values, separator, decimal, encoding, line_end, quoting, gap, title, name
):
    features = np.vstack([np.reshape(values, (4, 3)), [[0.25, 0.5, 0.75], [-1e9, 1e9, 2.5]]])
    features = np.column_stack([features, [1.5, 2.5, 0.5, 4.5, 3.5, 7.5]])
    ids = [f"0{row}{name}x" for row in range(6)]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=line_end, quoting=quoting)
    writer.writerows([*title, ["lesion", "diagnosis", "a", "b µm", "c", "d"]])
    for row, numbers in enumerate(features.tolist()):
        cells = [gap if np.isnan(value) else repr(value).replace(".", decimal) for value in numbers]
        writer.writerow([ids[row], ["benign", "malignant"][row % 2], *cells])
    cohort = read(text.getvalue().encode(encoding), keep=["a", "b µm", "c"])  # their gaps may tell the class
    assert (cohort.ids, cohort.feature_names) == (ids, ["a", "b µm", "c", "d"])
    np.testing.assert_array_equal(cohort.features, features)


def test_a_file_of_many_blocks_is_read_like_a_small_one(monkeypatch):
    content = AS_SAVED["note over two lines"].replace(LINES[-1].split(",")[4], "NA")
    whole = read(content)
    monkeypatch.setattr("lesionflow.reading.formats.delimited.BLOCK_CHARACTERS", 100)
    assert essence(read(content)) == essence(whole)


def test_an_accent_far_into_the_file_decides_the_encoding(monkeypatch):
    monkeypatch.setattr("lesionflow.reading.formats.text.SAMPLE_BYTES", 64)
    content = CLEAN.replace("größe", "size").replace("é", "e").replace("024,", "0é4,")
    assert read(content.encode("cp1252")).ids[-1] == read(content).ids[-1] == "0é4"


def test_a_table_without_a_header_keeps_its_first_row():
    cohort = read("\n".join(LINES[1:]), id="column1", label="column2")
    assert cohort.feature_names[:3] == ["column3", "column4", "column5"]
    assert cohort.features.tolist() == read(CLEAN).features.tolist()


def test_a_comma_that_could_be_either_is_asked_about():
    content = "lesion;diagnosis;x\na;benign;1,234\nb;malignant;17\nc;benign;2,500\n"
    with pytest.raises(InputError, match=r"'1,234'.*data\.decimal"):
        read(content)
    assert read(content, decimal=",").features[:, 0].tolist() == [1.234, 17, 2.5]
    assert read(content, decimal=".").features[:, 0].tolist() == [1234, 17, 2500]


def test_a_point_is_asked_about_when_unused_columns_have_decimal_commas():
    with pytest.raises(InputError, match=r"'1\.234'.*data\.decimal"):
        read("lesion;diagnosis;x;y\na;benign;1.234;0,5\nb;malignant;17;2,25\n", exclude="y")


def test_a_column_with_the_other_decimal_mark_is_not_taken_for_text():
    table = clinic().assign(tiny=[f"1.{row}e-05" for row in range(24)])
    with pytest.raises(InputError, match=r"'tiny' has the text '1\.0e-05'"):
        read(table.to_csv(index=False, sep=";", decimal=","))


def test_the_config_overrules_what_is_detected():
    table = clinic().assign(lesion=lambda table: "病" + table.lesion).drop(columns=["sex", "größe"])
    content = ("lesion:diagnosis:x:y\n" + table.to_csv(index=False, sep=":")).encode("shift_jis")
    assert read(table).ids[0] == "病001"
    assert essence(read(content, encoding="shift_jis", separator=":", header_row=2)) == essence(read(table))


def test_the_sheet_is_chosen_or_asked_for():
    with pd.ExcelWriter("t.xlsx") as book:
        clinic().to_excel(book, sheet_name="2023", index=False)
        clinic(10).to_excel(book, sheet_name="Later", index=False)
    with pytest.raises(InputError, match=r"'2023', 'Later'.*data\.sheet"):
        read(path="t.xlsx")
    assert [len(read(path="t.xlsx", sheet=sheet).ids) for sheet in ("2023", "later", 2)] == [24, 10, 10]
    with pytest.raises(InputError, match="Did you mean 'Later'"):
        read(path="t.xlsx", sheet="Latter")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (LINES[0], "no rows"),
        (CLEAN + "025,benign,1\n", "line 26 .* has 3 cells, and the header has 6"),
        (CLEAN.replace(",Male", ',"Male', 1), "quotation mark"),
        (CLEAN.replace("count", "mean hu"), "several columns called 'mean hu'"),
        (CLEAN.replace("diagnosis", "diagnoses"), "Did you mean 'diagnoses'"),
        (CLEAN.replace(",", " "), r"data\.separator"),
        (bytes(range(256)) * 4, r"data\.encoding"),
        ("\n".join([LINES[0], ",,mm,HU,,", *LINES[1:]]).replace(",,mm", "unit,benign,mm"), "'größe' has the text 'mm'"),
    ],
    ids=range(9),
)
def test_a_broken_file_gets_its_cause_named(content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("rows", "columns", "message"), [(20_200, 2, "20,000 cases"), (2, 100_200, "100,000 features")]
)
def test_a_table_past_the_limits_is_refused_unread(monkeypatch, rows, columns, message):
    monkeypatch.delattr("lesionflow.reading.layouts.read_table")
    header = "lesion,diagnosis" + "".join(f",f{column}" for column in range(columns))
    with pytest.raises(InputError, match=message):
        read(header + ("\na,benign" + ",1" * columns) * rows)


@pytest.mark.parametrize(
    ("limit", "path", "what"),
    [
        ("MOST_BYTES", "t.zip", "bytes"),
        ("MOST_UNPACKED_BYTES", "t.zip", "unpacked bytes"),
        ("MOST_UNPACKED_BYTES", "t.CSV.GZ", "unpacked bytes"),
        ("MOST_UNPACKED_BYTES", "t.parquet", "unpacked bytes"),
        ("MOST_HELD_BYTES", "t.xlsx", "unpacked bytes"),
        ("MOST_HELD_CELLS", "t.arff", "cells"),
        ("MOST_CELLS", "t.parquet", "cells"),
        ("MOST_CASES", "t.xlsx", "cases"),
    ],
)
def test_each_limit_holds(monkeypatch, limit, path, what):
    WRITERS[path](path)
    monkeypatch.setattr(f"lesionflow.reading.limits.{limit}", 23)
    with pytest.raises(InputError, match=f"too large: the limit is 23 {what}"):
        read(path=path)


def test_a_workbook_is_refused_for_a_far_value_but_not_for_far_formatting():
    clinic().to_excel("t.xlsx", index=False)
    book = openpyxl.load_workbook("t.xlsx")
    book.active["XFD90000"].number_format = "0.00"
    book.save("t.xlsx")
    assert len(read(path="t.xlsx").ids) == 24
    book.active["XFD90000"] = 1
    book.save("t.xlsx")
    with pytest.raises(InputError, match="cells in a sheet"):
        read(path="t.xlsx")


def test_a_workbook_is_read_whatever_it_is_called():
    write_workbook("t.xlsx")
    assert essence(read(Path("t.xlsx").read_bytes())) == essence(read(path="t.xlsx"))


def test_names_that_repeat_under_merged_titles_are_told_apart():
    content = "lesion,diagnosis,T1,,T2,\n,,mean,sd,mean,sd\n" + noise(columns=4).iloc[:, [4, 5, 0, 1, 2, 3]].to_csv(
        index=False, header=False
    )
    assert read(content).feature_names == ["T1_mean", "T1_sd", "T2_mean", "T2_sd"]


@pytest.mark.parametrize("path", ["t.csv", "t.xlsx"])
def test_an_appended_block_with_its_columns_in_another_order_is_refused_by_its_line(path):
    table = noise()
    other = table[["f1", "f0", *table.columns[2:]]]
    rows = [[*table], *table[:10].to_numpy(), [None] * 8, [*other], *other[10:].to_numpy()]
    getattr(pd.DataFrame(rows), "to_csv" if path == "t.csv" else "to_excel")(path, index=False, header=False)
    with pytest.raises(InputError, match="line 13 is a second header"):
        read(path=path, classes=["benign", "malignant"])


def test_a_decimal_comma_among_points_is_not_taken_for_thousands():
    with pytest.raises(InputError, match="'f1' has the text '2,253' in row 2"):
        read(noise().astype({"f1": str}).assign(f1=lambda table: table.f1.mask(table.index == 1, "2,253")))
