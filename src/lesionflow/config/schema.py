"""The config's JSON schema. `make schema` writes it to config/schema.json."""

import json
from typing import Any

from lesionflow.classifiers import built_in
from lesionflow.config.classifier_keys import all_keys_models
from lesionflow.config.presets import PRESETS
from lesionflow.config.study import StudyConfig


def json_schema() -> str:
    """The models' own schema, widened by the short forms that their validators take."""
    schema = StudyConfig.model_json_schema()
    schema["required"].remove("study")
    for key, model, short in (
        ("methods", "MethodConfig", {"enum": [*PRESETS]}),
        ("external", "ExternalConfig", {"type": "string"}),
    ):
        schema["$defs"][model]["required"].remove("name")
        schema["properties"][key]["items"] = {"anyOf": [short, schema["properties"][key]["items"]]}
    _complete_method(schema["$defs"]["MethodConfig"])
    schema["properties"]["methods"]["default"] = [
        method["preset"] for method in schema["properties"]["methods"]["default"]
    ]
    return json.dumps({"$schema": "https://json-schema.org/draft/2020-12/schema"} | _with_bare_text(schema), indent=1)


def _complete_method(method: dict[str, Any]) -> None:
    """With what the classifiers bring. A key that they define differently takes any of their forms."""
    forms: dict[str, list[Any]] = {}
    for model in all_keys_models():
        for key, form in model.model_json_schema()["properties"].items():
            if form not in forms.setdefault(key, []):
                forms[key].append(form)
    method["properties"] |= {key: some[0] if len(some) == 1 else {"anyOf": some} for key, some in forms.items()}
    method["properties"]["classifier"]["anyOf"][0]["enum"] = built_in()
    method |= {"additionalProperties": False, "oneOf": [{"required": ["preset"]}, {"required": ["estimator"]}]}


def _with_bare_text(node: Any) -> Any:
    """To an editor the class 1 or true is no string, though lesionflow reads it as one."""
    if isinstance(node, list):
        return [_with_bare_text(item) for item in node]
    if not isinstance(node, dict):
        return node
    widened = {"type": ["string", "number", "boolean"]} if node == {"type": "string"} else {}
    return {key: _with_bare_text(value) for key, value in node.items()} | widened


if __name__ == "__main__":
    print(json_schema())
