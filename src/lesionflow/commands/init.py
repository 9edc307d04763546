"""`lesionflow init`: a commented study.yaml for some data."""

import argparse
import json
import re
import shlex
import textwrap
from pathlib import Path

from pydantic import ValidationError

from lesionflow.config.data import DataConfig
from lesionflow.config.presets import DEFAULT_METHODS, PRESETS
from lesionflow.config.section import explain
from lesionflow.errors import InputError
from lesionflow.reading.proposal import Proposal, propose
from lesionflow.reading.sources import EXAMPLE, stem

OPTIONS = (
    *("sheet", "encoding", "separator", "decimal", "header_row", "layout"),
    *("id", "labels", "label", "label_from", "label_pattern", "positive", "group", "group_pattern"),
)
SUGGESTED = {
    "id": ("lesion", "the column that names each row"),
    "group": ("patient", "if a patient has several rows, they stay on one side of every split"),
    "exclude": ('["note_*"]', "names or patterns of columns that are not features"),
    "classes": ("{cancer: [BCC, SCC], normal: [NO]}", "merge classes; those not listed are left out"),
}
REST = f"""
evaluation:
  scheme: holdout  # or kfold, leave_one_out

methods: [{", ".join(DEFAULT_METHODS)}]  # any of {", ".join(PRESETS)}
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", help="a table, or a folder of spectra")
    parser.add_argument("-o", "--output", type=Path, default=Path("study.yaml"), help="default: study.yaml")
    parser.add_argument("--force", action="store_true", help="overwrite it")
    for key in OPTIONS:
        parser.add_argument(f"--{key.replace('_', '-')}", metavar="TEXT", help=DataConfig.model_fields[key].description)


def run(arguments: argparse.Namespace) -> None:
    output = arguments.output
    if output.exists() and not arguments.force:
        raise InputError(f"{output} exists. Choose another name with -o, or overwrite it with --force.")
    try:
        given = DataConfig.model_validate({"path": arguments.data} | {key: getattr(arguments, key) for key in OPTIONS})
    except ValidationError as error:
        raise InputError(explain(error)) from None
    proposal = propose(given)
    output.write_text(study_text(proposal), encoding="utf-8")
    print(f"Wrote {output}.")
    values = _values(proposal)
    for line in [*proposal.notes, *(f"{key}: {values[key]} ({why})" for key, why in proposal.remarks.items())]:
        print(f"  {line}")
    if proposal.questions:
        print("Could not decide; answer these in the file:")
        for key, question in proposal.questions.items():
            print(textwrap.indent(f"data.{key}: {question}", "  "))
    print(f"Next: lesionflow check {shlex.quote(str(output))}")


def study_text(proposal: Proposal) -> str:
    path, values = proposal.data.path, _values(proposal)
    name = re.sub(r"[\W_]+", "_", stem(Path(path.removeprefix(EXAMPLE)).absolute().name))[:24].strip("_") or "study"
    lines = [
        "# Written by `lesionflow init`. Relative paths start at the folder in which lesionflow is run.",
        "",
        f"study: {_scalar(name)}  # results go to results/{name}/",
        "seed: 0",
        "",
        "data:",
    ]
    for key in ("path", *OPTIONS):
        if key in proposal.questions:
            for part in f"TO DECIDE: {proposal.questions[key]}".split("\n"):
                lines += [f"  # {line}" for line in textwrap.wrap(part, 110, break_on_hyphens=False)]
            lines.append(f"  {key}:")
        elif key in values:
            lines.append(
                f"  {key}: {values[key]}" + (f"  # {proposal.remarks[key]}" if key in proposal.remarks else "")
            )
    unused = SUGGESTED.keys() - values.keys() - proposal.questions.keys()
    lines += [f"  # {key}: {example}  # {purpose}" for key, (example, purpose) in SUGGESTED.items() if key in unused]
    return "\n".join([*lines, REST])


def _values(proposal: Proposal) -> dict[str, str]:
    values = proposal.data.model_dump(exclude_defaults=True)
    return {key: _scalar(value["path"] if key == "labels" else str(value)) for key, value in values.items()}


def _scalar(text: str) -> str:
    """As YAML that gives the same text back."""
    if re.fullmatch(r"[\w/][\w./-]*", text) and text.lower() != "null":
        return text
    return "'{}'".format(text.replace("'", "''")) if text.isprintable() else json.dumps(text)
