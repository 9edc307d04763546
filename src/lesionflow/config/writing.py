"""Settings as YAML that a user can paste, and that gives the same text back."""

import json
import re
from typing import Any


def as_yaml(value: Any) -> str:
    """On one line."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{as_yaml(key)}: {as_yaml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(as_yaml, value))}]"
    if value is None or isinstance(value, float):
        return json.dumps(value)
    text = str(value).lower() if isinstance(value, bool) else str(value)
    if re.fullmatch(r"[\w/][\w./-]*", text) and text.lower() != "null":
        return text
    return "'{}'".format(text.replace("'", "''")) if text.isprintable() else json.dumps(text)
