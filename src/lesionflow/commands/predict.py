"""`lesionflow predict`."""

import argparse
import sys
import tempfile
from pathlib import Path
from typing import Any

import pandas as pd

from lesionflow.cohort import Cohort
from lesionflow.commands.options import add_tables_option, refuse_overwriting
from lesionflow.csv_writer import csv_bytes
from lesionflow.errors import InputError
from lesionflow.files import replacing
from lesionflow.images.cases import format_of
from lesionflow.model.file import Model, load_model
from lesionflow.model.predicting import predict, read_new_cases

READING_KEYS = ("id", "layout", "sheet", "encoding", "separator", "decimal", "header_row", "block")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="a file from results/<study>/models/")
    parser.add_argument("data", nargs="+", help="the new cases, in any format that a study reads; no label is needed")
    add_tables_option(parser)
    parser.add_argument("-o", "--output", type=Path, help="the CSV to write (default: standard output)")
    for key in READING_KEYS:
        parser.add_argument(f"--{key.replace('_', '-')}", help=f"as data.{key} in a study")
    parser.add_argument("--mask", nargs="+", help="if the new cases are images and not a table: each one's mask")
    parser.add_argument("--region", nargs="+", help="the masks' label or structure name, if it is not the study's")
    parser.add_argument("--spectrum-columns", nargs=2, metavar="N", help="as data.spectrum_columns in a study")


def run(arguments: argparse.Namespace) -> None:
    output = arguments.output
    tables = [table | {"decimal": arguments.decimal} for table in arguments.tables]
    if output:
        refuse_overwriting(
            output, [arguments.model, *arguments.data, *(arguments.mask or ()), *(table["path"] for table in tables)]
        )
    model = load_model(arguments.model)
    keys = {key: value for key in (*READING_KEYS, "spectrum_columns") if (value := getattr(arguments, key)) is not None}
    if (arguments.region or arguments.mask) and not model.schema.images:
        raise InputError("--mask and --region need a model that was trained on images.")
    if arguments.region:
        keys["images"] = [entry | {"region": arguments.region, "region_column": None} for entry in model.schema.images]
    if arguments.mask or (model.schema.images and format_of(arguments.data[0]) != "dicom"):
        cases = _read_images(model, arguments.data, arguments.mask or [], keys)
    else:
        cases = read_new_cases(model, arguments.data, tables=tables, **keys)
    predictions = predict(model, cases)
    content = csv_bytes(pd.DataFrame(predictions.columns))
    for note in cases.notes + predictions.notes:
        print(note, file=sys.stderr)
    if output is None:
        sys.stdout.buffer.write(content)
        return
    with replacing(output) as file:
        file.write(content)
    print(f"Wrote {len(cases.ids)} predictions of {model.method} to {output}.", file=sys.stderr)


def _read_images(model: Model, images: list[str], masks: list[str], keys: dict[str, Any]) -> Cohort:
    """As the table that would name them."""
    entry, *others = model.schema.images
    if others or not set(model.schema.feature_names) <= set(model.schema.extracted):
        raise InputError("This model needs more than one image of a case. Give a table with the study's columns.")
    if len(masks) != len(images):
        raise InputError("Give each image's mask after --mask, in the same order. Or give a table that names both.")
    paths = {
        entry[role]: [Path(path).absolute() for path in given] for role, given in (("image", images), ("mask", masks))
    }
    with tempfile.TemporaryDirectory() as folder:
        pd.DataFrame({"case": masks} | paths).to_csv(table := Path(folder, "images.csv"), index=False)
        return read_new_cases(model, [table], **keys | {"id": "case", "separator": ",", "header_row": 1})
