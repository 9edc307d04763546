"""`lesionflow init`: a commented study.yaml for some data."""

import argparse
import re
import shlex
import textwrap
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from lesionflow.commands.options import add_tables_option
from lesionflow.config.data import DataConfig, listed
from lesionflow.config.presets import PRESETS, default_presets
from lesionflow.config.section import explain
from lesionflow.config.writing import as_yaml
from lesionflow.errors import InputError
from lesionflow.images.settings import DEFAULTS
from lesionflow.proposing import propose
from lesionflow.proposing.columns import STOP
from lesionflow.proposing.proposal import Proposal, Question
from lesionflow.reading.sources import stem

LISTS = ("id", "features", "clinical", "exclude", "categorical", "keep")
KEYS = (
    *("path", "sheet", "encoding", "separator", "decimal", "header_row", "layout", "id", "tables", "labels", "images"),
    *("label", "label_from", "label_pattern", "blank_label", "positive"),
    *("group", "group_pattern", "independent_rows", "same_patients", *LISTS[1:]),
)
SUGGESTED = {
    "id": ("lesion", "the column that names each row"),
    "clinical": ("[age, sex]", "predictors that are not imaging features, from any of the tables"),
    "exclude": ('["note_*"]', "names or patterns of columns that are not predictors"),
    "classes": ("{cancer: [BCC, SCC], normal: [NO]}", "merge classes; those not listed are left out"),
}
REST = """
evaluation:
  scheme: holdout  # or kfold, leave_one_out
  intervals: bootstrap  # or quick: about five times faster and approximate, for exploring

# Left as it is, this runs these or, with data.clinical, a clinical, an imaging and a combined model.
# methods: [{methods}]  # any of {presets}
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", nargs="+", metavar="data", help="a table, several tables, or a folder of spectra")
    parser.add_argument("-o", "--output", type=Path, default=Path("study.yaml"), help="default: study.yaml")
    parser.add_argument("--force", action="store_true", help="overwrite it")
    add_tables_option(parser)
    parser.add_argument("--modality", choices=list(DEFAULTS), help="of the images that the table names")
    parser.set_defaults(images=None)
    for key in KEYS:
        if key not in ("path", "tables", "images"):
            form: dict[str, Any] = {"metavar": "true|false" if key == "same_patients" else "TEXT"}
            form = {"nargs": "+", "action": "extend", "metavar": "COLUMN"} if key in LISTS else form
            form = {"action": "store_true"} if key == "independent_rows" else form
            parser.add_argument(f"--{key.replace('_', '-')}", help=DataConfig.model_fields[key].description, **form)


def run(arguments: argparse.Namespace) -> None:
    output = arguments.output
    if output.exists() and not arguments.force:
        raise InputError(f"{output} exists. Choose another name with -o, or overwrite it with --force.")
    try:
        given = DataConfig.model_validate({key: getattr(arguments, key) for key in KEYS})
    except ValidationError as error:
        raise InputError(explain(error)) from None
    proposal = propose(given, arguments.modality)
    output.write_text(study_text(proposal), encoding="utf-8")
    print(f"Wrote {output}.")
    values = _values(proposal)
    for line in [*proposal.notes, *(f"{key}: {values[key]} ({why})" for key, why in proposal.remarks.items())]:
        print(f"  {line}")
    if proposal.questions:
        print("Only you can answer these. Do so in the file, or with the option of the same name:")
    for key, question in proposal.questions.items():
        print(textwrap.indent(question.text if key == STOP else f"data.{key}: {question.text}", "  "))
        print(*(f"      {line}" for line in _alternatives(question)), sep="\n", end="\n" * any(question.answers))
    print(f"Next: lesionflow check {shlex.quote(str(output))}")


def study_text(proposal: Proposal) -> str:
    values, first = _values(proposal), proposal.data.example or Path(listed(proposal.data.path)[0]).absolute().name
    name = re.sub(r"[\W_]+", "_", stem(first))[:24].strip("_") or "study"
    lines = [
        "# Written by `lesionflow init`. Relative paths start at the folder in which lesionflow is run.",
        "",
        f"study: {as_yaml(name)}  # results go to results/{name}/",
        "seed: 0",
        "",
        "data:",
    ]
    for key in (*KEYS, STOP):
        if key in values:
            lines.append(
                f"  {key}: {values[key]}" + (f"  # {proposal.remarks[key]}" if key in proposal.remarks else "")
            )
        if question := proposal.questions.get(key):
            how = " Remove the # before the lines that hold." * any(question.answers)
            for part in f"TO DECIDE: {question.text}{how}".splitlines():
                lines += [f"  # {line}" for line in textwrap.wrap(part, 110, break_on_hyphens=False)]
            lines += [f"  # {line}" for line in _alternatives(question)] if question.answers else [f"  {key}:"]
    asked = {*proposal.questions, *["clinical"] * ("exclude" in proposal.questions)}
    unused = SUGGESTED.keys() - values.keys() - asked
    lines += [f"  # {key}: {example}  # {purpose}" for key, (example, purpose) in SUGGESTED.items() if key in unused]
    methods = default_presets(proposal.spectra) + ("size_only",) * bool(proposal.data.images)
    return "\n".join([*lines, REST.format(methods=", ".join(methods), presets=", ".join(PRESETS))])


def _alternatives(question: Question) -> list[str]:
    return [line for answer in question.answers for line in ["or", *answer]][1:]


def _values(proposal: Proposal) -> dict[str, str]:
    def short(value: Any) -> Any:
        """A table that is only a path is written as that."""
        if isinstance(value, list):
            return list(map(short, value))
        return value["path"] if isinstance(value, dict) and value.keys() == {"path"} else value

    values = proposal.data.model_dump(exclude_defaults=True, exclude={"images"} & proposal.questions.keys())
    if len(values.get("images", ())) == 1:
        (values["images"],) = values["images"]
    return {key: as_yaml(short(value)) for key, value in values.items()}
