"""`lesionflow predict`."""

import argparse
import sys
from pathlib import Path

import pandas as pd

from lesionflow.calibration import WHY_NOT_HALF
from lesionflow.commands.options import add_tables_option, refuse_overwriting
from lesionflow.csv_writer import csv_bytes
from lesionflow.files import replacing
from lesionflow.model.file import load_model
from lesionflow.model.predicting import predict, read_new_cases

READING_KEYS = ("id", "layout", "sheet", "encoding", "separator", "decimal", "header_row", "block")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="a file from results/<study>/models/")
    parser.add_argument("data", nargs="+", help="the new cases, in any format that a study reads; no label is needed")
    add_tables_option(parser)
    parser.add_argument("-o", "--output", type=Path, help="the CSV to write (default: standard output)")
    for key in READING_KEYS:
        parser.add_argument(f"--{key.replace('_', '-')}", help=f"as data.{key} in a study")
    parser.add_argument("--spectrum-columns", nargs=2, metavar="N", help="as data.spectrum_columns in a study")


def run(arguments: argparse.Namespace) -> None:
    output = arguments.output
    tables = [table | {"decimal": arguments.decimal} for table in arguments.tables]
    if output:
        refuse_overwriting(output, [arguments.model, *arguments.data, *(table["path"] for table in tables)])
    model = load_model(arguments.model)
    keys = {key: value for key in (*READING_KEYS, "spectrum_columns") if (value := getattr(arguments, key)) is not None}
    cases = read_new_cases(model, arguments.data, tables=tables, **keys)
    predictions = predict(model, cases)
    content = csv_bytes(pd.DataFrame(predictions.columns))
    for note in cases.notes + predictions.notes:
        print(note, file=sys.stderr)
    if len(model.classes) == 2:
        print(
            f"A case is called {model.classes[1]!r} when its probability is above "
            f"{model.calibration.cutoff_probability:.2f}. {WHY_NOT_HALF}",
            file=sys.stderr,
        )
    if output is None:
        sys.stdout.buffer.write(content)
        return
    with replacing(output) as file:
        file.write(content)
    print(f"Wrote {len(cases.ids)} predictions of {model.method} to {output}.", file=sys.stderr)
