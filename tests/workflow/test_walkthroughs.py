"""The manual's walk-throughs, followed as a reader would: each config is saved and each command is run."""

import re
import shlex
from pathlib import Path

import pytest
import yaml

from tests.project import BIN, CHECKOUT

PAGES = sorted(CHECKOUT.glob("docs/walkthrough-*.md"))
SMALL = {"repeats": 2, "inner_folds": 2, "importance": False}
ONLY_AUTO = ["--config", "methods=[auto]"]  # for runs alone, so that `check` still shows the default methods


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_walkthrough_runs_and_prints_what_it_shows(project, page):
    text, printed = page.read_text(), ""
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", text, re.M | re.S):
        if language == "yaml":
            name = yaml.safe_load(block)["study"]
            assert Path(f"{name}.yaml").exists(), "`init` has written the file that the reader edits"
            Path(f"{name}.yaml").write_text(made_small(block))
        elif language == "sh":
            for program, *arguments in map(shlex.split, block.splitlines()):
                fewer = ONLY_AUTO if arguments[0] == "run" and "models/auto.json" in text else []
                printed = project.call([BIN / program, *arguments, *fewer])
        else:
            assert set(block.splitlines()) <= set(printed.splitlines())

    named = re.findall(r"`(results/[^`]+|\w+\.(?:yaml|html)|predictions\.csv)`", text)
    expected = [path for path in named if "/report." not in path]
    assert expected and [path for path in expected if not Path(path).exists()] == []


def made_small(block):
    config = yaml.safe_load(block)
    config["evaluation"] |= SMALL
    return yaml.safe_dump(config | {"report": False})  # tests/report covers it
