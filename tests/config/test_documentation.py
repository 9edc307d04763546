import json
import re

import jsonschema
import pytest
import yaml

from lesionflow.config.loading import load_config
from lesionflow.config.schema import json_schema
from tests.project import CHECKOUT

SCHEMA = json.loads(json_schema())
PAGES = [*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/*.md"), CHECKOUT / "config/README.md"]


def test_the_schema_file_is_current():
    assert json.loads((CHECKOUT / "config/schema.json").read_text()) == SCHEMA, "run `make schema`"


@pytest.mark.parametrize("path", sorted(CHECKOUT.glob("config/*.yaml")), ids=lambda path: path.name)
def test_the_examples_fit_the_models_and_the_schema(path):
    assert load_config([path]).methods
    jsonschema.validate(yaml.safe_load(path.read_text()), SCHEMA)


def test_the_schema_refuses_an_unknown_key():
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"data": {"path": "a.csv"}, "methods": [{"preset": "auto", "gama": 1}]}, SCHEMA)


def test_every_key_is_in_the_manual():
    words = set(re.findall(r"\w+", " ".join(re.findall(r"`[^`\n]+`", " ".join(page.read_text() for page in PAGES)))))
    keys = {key for model in [SCHEMA, *SCHEMA["$defs"].values()] for key in model.get("properties", {})}
    assert keys - words == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
