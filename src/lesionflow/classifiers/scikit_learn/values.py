"""An estimator's parameters as text, and back.

To scikit-learn 1, 1.0 and true are three settings, but to Python they are equal, and None sorts with nothing. As text
they stay apart in the cache and in the tables.
"""

import json
import re
from typing import Any

WORDS = {"null": None, "None": None, "true": True, "false": False}
_WHOLE_NUMBER = re.compile(r"[-+]?\d+")
_NUMBER = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|\.?inf)")


def typed(written: Any) -> Any:
    """What a config's value means. Its loader leaves every scalar but null as text."""
    if isinstance(written, list | tuple):
        return tuple(map(typed, written))
    if not isinstance(written, str):
        return written
    if written.startswith("["):
        return typed(json.loads(written))
    if (word := written if written == "None" else written.lower()) in WORDS:
        return WORDS[word]
    if _WHOLE_NUMBER.fullmatch(written):
        return int(written)
    return float(written.replace(".inf", "inf")) if _NUMBER.fullmatch(written) else written


def spelled(value: Any) -> str:
    """The one spelling of a typed value, which `typed` reads back."""
    return str(value) if isinstance(value, str | float) else json.dumps(value)
