"""A fitted estimator as arrays for the model file: skops' format, which holds no pickle, and a known answer."""

import io
import json
import warnings
import zipfile
from typing import Any

import numpy as np
import sklearn

from lesionflow.arrays import Arrays
from lesionflow.classifiers.scikit_learn.scores import scores_of
from lesionflow.errors import InputError

PROBE_ROWS = 16
SCHEMA = "schema.json"


def to_arrays(estimator: Any, columns: int) -> Arrays | None:
    """None unless `from_arrays` opens the result."""
    import skops.io  # it imports all of scikit-learn, which a search can do without
    from skops.io.exceptions import UnsupportedTypeException

    rows = np.random.default_rng(0).normal(size=(PROBE_ROWS, columns))
    try:
        arrays: Arrays = {
            "skops": np.frombuffer(_repeatable(skops.io.dumps(estimator)), np.uint8),
            "probe_rows": rows,
            "probe_scores": scores_of(estimator, rows),
        }
        from_arrays(arrays)
    except (InputError, UnsupportedTypeException, TypeError, RecursionError):
        return None
    return arrays


def from_arrays(arrays: Arrays) -> Any:
    """skops imports only the types on its list and ours, whatever the file names."""
    import skops.io

    from lesionflow.classifiers.scikit_learn.safety import FURTHER_TYPES, is_safe

    try:
        with warnings.catch_warnings(action="ignore"):  # of another version, which the known answer tests
            estimator = skops.io.loads(arrays["skops"].tobytes(), trusted=FURTHER_TYPES)
        safe = is_safe(estimator)
        found, expected = scores_of(estimator, arrays["probe_rows"]) if safe else None, arrays["probe_scores"]
    except Exception:  # a file can be wrong in any way
        found = None
    remedy = f"If you trust its source, use the scikit-learn that it was made with; this one is {sklearn.__version__}."
    if found is None:
        raise InputError(f"Its classifier is damaged, or has parts that are not safe to open. {remedy}")
    if found.shape != expected.shape or not np.allclose(found, expected, rtol=1e-6, atol=1e-6):
        raise InputError(f"Its classifier no longer gives the scores that it gave when it was saved. {remedy}")
    return estimator


def _repeatable(content: bytes) -> bytes:
    """skops names objects by their address and dates its files, but the same fit has to give the same bytes."""
    numbers: dict[int, int] = {}
    files: dict[str, str] = {}

    def renumber(node: dict[str, Any]) -> dict[str, Any]:
        if isinstance(node.get("__id__"), int):
            node["__id__"] = numbers.setdefault(node["__id__"], len(numbers) + 1)
        if isinstance(name := node.get("file"), str):
            node["file"] = files.setdefault(name, f"{len(files)}.{name.rpartition('.')[2]}")
        return node

    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(result, "w") as target:
        schema = json.dumps(json.loads(source.read(SCHEMA), object_hook=renumber)).encode()
        for name, data in [(SCHEMA, schema), *((new, source.read(old)) for old, new in files.items())]:
            target.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return result.getvalue()
