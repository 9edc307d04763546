"""Each format is written here from its layout, with simulated values."""

import struct
from pathlib import Path

import numpy as np
import pytest

import lesionflow
from lesionflow.config.data import DataConfig
from lesionflow.errors import InputError
from lesionflow.proposing import propose
from tests.reading.samples import read, reasons, write_spectrum

AXIS = np.arange(1000.0, 960, -2)
MAP = np.random.default_rng(0).integers(100, 900, (3, len(AXIS))) / 4
BY_NAME = {"path": "scans", "id": None, "label": None, "label_pattern": "^[a-z]+"}


def floats(values):
    return np.asarray(values, "<f4").tobytes()


def wdf(values):
    def block(name, content):
        return name + struct.pack("<IQ", 0, 16 + len(content)) + content

    counts = struct.pack("<IQQIII", len(AXIS), len(values), len(values), 1, 1, len(AXIS))
    header = block(b"WDF1", (bytes(44) + counts).ljust(496, b"\0"))
    return header + block(b"DATA", floats(values)) + block(b"XLST", struct.pack("<II", 19, 1) + floats(AXIS))


def spc(values, whole_numbers=False):
    """Times run backwards. Whole numbers are scaled by the main header's exponent alone."""
    flags, exponent = 0x14 * (len(values) > 1), 30 if whole_numbers else -128
    header = struct.pack("<BBBbIddIB", flags, 0x4B, 0, exponent, len(AXIS), AXIS[0], AXIS[-1], len(values), 13)
    content = header.ljust(512, b"\0")
    for place, spectrum in enumerate(values):
        content += struct.pack("<BbHf", 0, 0 if whole_numbers else -128, place, -place).ljust(32, b"\0")
        content += (spectrum * 4).astype("<i4").tobytes() if whole_numbers else floats(spectrum)
    return content


def spa(values):
    keys = struct.pack("<HII6xHII6x", 2, 400, 300, 3, 700, 4 * len(AXIS))
    header = struct.pack("<4xIB3xB3xff", len(AXIS), 1, 0x11, AXIS[0], AXIS[-1])
    return ((b"Spectral Data File".ljust(304, b"\0") + keys).ljust(400, b"\0") + header).ljust(700, b"\0") + floats(
        values
    )


def opus(values):
    """Absorbance, and twice that as the single channel."""
    numbers = {b"FXV": AXIS[0], b"LXV": AXIS[-1], b"CSF": 1}
    status = b"".join(key + struct.pack("<xHHd", 1, 4, value) for key, value in numbers.items())
    status += (
        b"NPT" + struct.pack("<xHHi", 0, 2, len(AXIS)) + b"DXU" + struct.pack("<xHH4s", 3, 2, b"WN") + b"END" + bytes(5)
    )
    blocks = {0x0407: floats(2 * values), 0x0417: status, 0x100F: floats(values), 0x101F: status}
    directory, start = struct.pack("<3i", 0x3400, 30, 24), 144
    for kind, content in blocks.items():
        directory += struct.pack("<3i", kind, len(content) // 4, start)
        start += len(content)
    return (
        b"\n\n\xfe\xfe"
        + struct.pack("<diii", 920622, 24, 10, 5)
        + directory.ljust(120, b"\0")
        + b"".join(blocks.values())
    )


def jcamp(values, lines=None, points=20, quantity="ABSORBANCE"):
    text = ""
    for spectrum in values:
        table = lines or [
            f"{AXIS[i] / 2:g} " + " ".join(f"{4 * y:g}" for y in spectrum[i : i + 5]) for i in range(0, 20, 5)
        ]
        text += (
            f"##TITLE=simulated\n$$ a remark\n##YUNITS={quantity}\n##XFACTOR=2\n##YFACTOR=0.25 $$ to whole numbers\n"
        )
        text += (
            f"##FIRSTX=1000\n##LASTX=962\n##N_POINTS={points}\n##XYDATA= (X++(Y..Y))\n"
            + "\n".join(table)
            + "\n##END=\n"
        )
    return (f"##TITLE=all\n##DATA TYPE=LINK\n{text}##END=\n" if len(values) > 1 else text).encode() + b"\x1a"


def text(rows, above="", separator="\t", decimal="."):
    lines = (
        separator.join(cell if isinstance(cell, str) else f"{cell:g}".replace(".", decimal) for cell in row)
        for row in rows
    )
    return (above + "\r\n".join(lines) + "\r\n").encode("cp1252")


def renishaw(values, above="#X\t\t#Y\t\t#Wave\t\t#Intensity\n"):
    return text(
        [(-4.5, at, x, y) for at, spectrum in enumerate(values) for x, y in zip(AXIS, spectrum, strict=True)], above
    )


def horiba(values):
    return text(
        [("", "", *AXIS), *((0.5, at, *spectrum) for at, spectrum in enumerate(values))], "#Detector (°C)=\t-50\n"
    )


def witec(values):
    names = "".join(f"\tSpec.Data 1({at}/0)" for at in range(len(values)))
    return text(zip(AXIS, *values, strict=True), f"X-Axis{names}\nrel. 1/cm" + "\tCCD cts" * len(values) + "\n")


def truematch(values):
    above = "\n[SpectrumHeader]\nSpectrumSize = 20\nXDataKind = 1/cm\n\n[SpectrumData]\n"
    return b"[WITEC_TRUEMATCH_ASCII_HEADER]\n" + b"".join(text(zip(AXIS, one, strict=True), above) for one in values)


def bwtek(values):
    rows = [
        (0, "  ", 7.5, 9.5, 2.0, ""),
        *((at, x, 7.5, y + 7.5, y, "") for at, (x, y) in enumerate(zip(AXIS, values[0], strict=True), 1)),
    ]
    return text(
        rows, "File Version;BWRam4\nlaser;532,02\nPixel;Raman Shift;Dark;Raw data #1;Dark Subtracted #1;\n", ";", ","
    )


FILES = {
    "map.wdf": (wdf, 3),
    "series.SPC": (spc, 3),
    "whole.spc": (lambda values: spc(values, whole_numbers=True), 1),
    "one.spa": (spa, 1),
    "one.0": (opus, 1),
    "one.jdx": (jcamp, 1),
    "linked.txt": (jcamp, 3),
    "renishaw.txt": (renishaw, 3),
    "bare.txt": (lambda values: renishaw(values, ""), 3),
    "horiba.txt": (horiba, 3),
    "witec.txt": (witec, 3),
    "truematch.txt": (truematch, 3),
    "bwtek.txt": (bwtek, 1),
}


def saved(name, content):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(content)
    return name


@pytest.mark.parametrize("name", FILES)
def test_every_spectrum_is_read_in_the_files_order(name):
    write, count = FILES[name]
    table = lesionflow.read_spectra(saved(name, write(MAP[:count])))
    assert (table.columns.tolist(), table.to_numpy().tolist()) == (AXIS.tolist(), MAP[:count].tolist())


@pytest.mark.parametrize("name", FILES)
def test_a_file_that_was_cut_short_is_refused_by_name(name):
    write, count = FILES[name]
    with pytest.raises(InputError, match=name):
        lesionflow.read_spectra(saved(name, write(MAP[:count])[:-16]))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("old.spc", b"\0\x4d" + bytes(600), "old SPC format"),
        ("map.l6m", b"\0", "LabSpec"),
        ("gap.csv", b"shift,counts\nn/a,5\n402,6\n404,7\n", "line 2"),
        ("zeros.wdf", bytes(900), "damaged"),
        ("short.jdx", jcamp(MAP[:1], points=21), "20 points and announces 21"),
        ("peaks.jdx", b"##TITLE=p\n##PEAK TABLE=(XY..XY)\n1,2\n3,4\n##END=", "no spectrum"),
        ("check.jdx", jcamp(MAP[:1], ["500AJJ", "498DJ"]), "check value"),
    ],
)
def test_what_cannot_be_read_is_named(name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        lesionflow.read_spectra(saved(name, content))


def test_a_named_axis_may_stand_second_and_remarks_may_follow():
    table = lesionflow.read_spectra(saved("a.csv", b"counts,Raman shift,note\n5,400,ok\n6,402,\n7,404,ok\n"))
    assert table.iloc[0].to_dict() == {400: 5, 402: 6, 404: 7}


def test_compressed_jcamp():
    lines = ["500A0JTk1B5U", "493+5-3@%S0", "481@L", "481C"]
    expected = [10, 11, 12, -9, 25, 25, 25, 5, -3, *[0] * 11, 3]
    table = lesionflow.read_spectra(saved("a.jdx", jcamp(MAP[:1], lines, points=21)))
    assert (4 * table.iloc[0]).tolist() == expected


def test_an_opus_block_can_be_chosen():
    assert lesionflow.read_spectra(saved("a.0", opus(MAP[0])), block="sm").iloc[0].tolist() == (2 * MAP[0]).tolist()
    with pytest.raises(InputError, match=r"no t block.*Absorbance"):
        lesionflow.read_spectra("a.0", block="t")


def write_maps(write=witec, suffix="txt"):
    for patient, label in enumerate(["benign", "malignant"] * 3):
        saved(f"scans/{label}{patient}.{suffix}", write(MAP + patient))


@pytest.mark.parametrize(
    ("write", "suffix", "keys"), [(wdf, "wdf", {}), (horiba, "txt", {}), (witec, "txt", {"spectrum_columns": [1, 2]})]
)
def test_a_map_is_one_patient_unless_the_config_says_otherwise(write, suffix, keys):
    write_maps(write, suffix)
    cohort = read(**BY_NAME | keys, independent_rows=False)
    assert (cohort.ids[:2], cohort.units.tolist()) == (["benign0 #1", "benign0 #2"], np.repeat(range(6), 3).tolist())
    assert cohort.features[:3].tolist() == MAP[:, ::-1].tolist()
    apart = read(**BY_NAME | keys)
    assert (len(set(apart.units)), "group: file" in apart.cautions[0]) == (18, True)


def test_maps_that_may_share_patients_are_asked_about():
    for patient, label in enumerate(["benign", "malignant"] * 6):
        for site in "ab":
            saved(f"scans/{label}_P{patient:02}_{site}.wdf", wdf(MAP + patient + ord(site) / 64))
    with pytest.raises(InputError, match=r"group_pattern: .* 12 patients in 72 rows"):
        read(**BY_NAME, independent_rows=False)


def test_a_label_table_names_maps_and_init_finds_it():
    write_maps(wdf, "wdf")
    Path("labels.csv").write_text(
        "file,diagnosis\n" + "".join(f"{p.name},{p.stem[:-1]}\n" for p in Path("scans").iterdir())
    )
    proposal = propose(DataConfig(path="scans", positive="malignant"))
    assert proposal.questions["group"].answers[0][0].startswith("group: file")
    cohort = read(**proposal.data.model_dump() | {"group": "file"})
    assert cohort.labels.tolist() == [0] * 9 + [1] * 9


def test_maps_read_as_tables_lose_their_stage_positions():
    write_maps(lambda values: horiba(values).partition(b"\n")[2])
    cohort = read(**BY_NAME, layout="rows", label_from="file", group="file")
    assert (cohort.features.shape, len(set(cohort.units))) == ((18, 20), 6)


def test_in_a_folder_of_mixed_formats_each_file_is_read_or_listed():
    for place, (suffix, write) in enumerate({"wdf": wdf, "spc": spc, "spa": spa, "jdx": jcamp, "0": opus}.items()):
        saved(f"scans/{('benign', 'malignant')[place % 2]}{place}.{suffix}", write(MAP[:1] + place))
    write_spectrum("scans/malignant5.txt", AXIS, MAP[1])
    saved("scans/malignant5.l6s", b"\0"), saved("scans/benign6.abc", b"1 2\n3 4\n")
    cohort = read(**BY_NAME)
    assert (len(cohort.ids), set(reasons(cohort))) == (6, {"malignant5.l6s", "benign6.abc"})
    saved("scans/benign8.jdx", jcamp(MAP[:1], quantity="TRANSMITTANCE"))
    with pytest.raises(InputError, match=r"benign8\.jdx is in transmittance"):
        read(**BY_NAME)
    saved("scans/malignant5.spc", spc(MAP[1:2]))
    with pytest.raises(InputError, match="one measurement in several formats"):
        read(**BY_NAME)
