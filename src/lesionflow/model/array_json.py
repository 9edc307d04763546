"""JSON with arrays in it, bit for bit, and no pickle."""

import base64
import json
from typing import Any

import numpy as np

ARRAY_KINDS = "biuf"  # booleans and numbers only


def encode(values: Any) -> bytes:
    return json.dumps(values, default=_from_array, ensure_ascii=False, indent=1, sort_keys=True).encode()


def decode(content: bytes) -> Any:
    return json.loads(content, object_hook=_to_array)


def _from_array(array: np.ndarray | np.generic) -> Any:
    if isinstance(array, np.generic):
        return array.item()
    return {"dtype": array.dtype.str, "shape": array.shape, "base64": base64.b64encode(array.tobytes()).decode()}


def _to_array(values: dict[str, Any]) -> Any:
    if values.keys() != {"dtype", "shape", "base64"}:
        return values
    if np.dtype(values["dtype"]).kind not in ARRAY_KINDS:
        raise ValueError(f"an array of type {values['dtype']}")
    return (
        np.frombuffer(base64.b64decode(values["base64"], validate=True), values["dtype"])
        .reshape(values["shape"])
        .copy()
    )
