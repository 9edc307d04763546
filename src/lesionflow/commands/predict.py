"""`lesionflow predict`."""

import argparse
import sys
from pathlib import Path

import pandas as pd

from lesionflow.csv_writer import csv_bytes
from lesionflow.errors import InputError
from lesionflow.files import replacing
from lesionflow.model.file import load_model
from lesionflow.model.predicting import predict, read_new_cases

READING_KEYS = ("id", "layout", "sheet", "encoding", "separator", "decimal", "header_row")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="a file from results/<study>/models/")
    parser.add_argument("data", help="the new cases, in any format that a study reads; no label is needed")
    parser.add_argument("-o", "--output", type=Path, help="the CSV to write (default: standard output)")
    for key in READING_KEYS:
        parser.add_argument(f"--{key.replace('_', '-')}", help=f"as data.{key} in a study")
    parser.add_argument("--spectrum-columns", nargs=2, metavar="N", help="as data.spectrum_columns in a study")


def run(arguments: argparse.Namespace) -> None:
    output = arguments.output
    if output and output.resolve() in (arguments.model.resolve(), Path(arguments.data).resolve()):
        raise InputError(f"{output} is one of the inputs. Write the predictions to another file.")
    model = load_model(arguments.model)
    keys = {key: value for key in (*READING_KEYS, "spectrum_columns") if (value := getattr(arguments, key)) is not None}
    cases = read_new_cases(model, arguments.data, **keys)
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
