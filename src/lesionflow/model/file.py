"""A final model with all its preprocessing, and the file that holds it. docs/models.md describes the format."""

import hashlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from lesionflow.calibration import Calibration
from lesionflow.cohort import Schema
from lesionflow.errors import InputError
from lesionflow.model.array_json import decode, encode
from lesionflow.model.coverage import Coverage
from lesionflow.model.opening import open_predictor
from lesionflow.model.predictor import Predictor

FORMAT = "lesionflow model"
FORMAT_VERSION = 3  # earlier formats lack keys of the schema that have defaults, and format 1 estimators


@dataclass(frozen=True)
class Model:
    method: str
    classes: list[str]  # of two, the negative and then the positive
    reading: dict[str, Any]  # the keys of the study's `data` that new files are likely to share
    spectra: dict[str, Any]  # the steps for each spectrum
    schema: Schema
    calibration: Calibration
    coverage: Coverage
    predictor: Predictor

    @property
    def site_columns(self) -> list[str]:
        return list(dict.fromkeys(view.harmonise_by for view in self.predictor.views if view.harmonise_by))


def model_bytes(model: Model) -> bytes:
    content = vars(model) | {
        "schema": asdict(model.schema),
        "calibration": model.calibration._asdict(),
        "coverage": model.coverage._asdict(),
        "predictor": model.predictor.to_values(),
    }
    return encode({"format": FORMAT, "format_version": FORMAT_VERSION, "sha256": _checksum(content), "model": content})


def load_model(path: Path | str) -> Model:
    try:
        saved = decode(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror}.") from None
    except (ValueError, TypeError, RecursionError):
        raise InputError(
            f"{path} is damaged, or is not a lesionflow model: it is not the JSON that one holds."
        ) from None
    if not isinstance(saved, dict) or saved.get("format") != FORMAT or not isinstance(saved.get("format_version"), int):
        raise InputError(f"{path} is not a lesionflow model. A study writes them to results/<study>/models/.")
    if saved["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{path} was written by a newer lesionflow: its format is {saved['format_version']}, "
            f"and this one reads up to {FORMAT_VERSION}. Upgrade lesionflow."
        )
    content = saved.get("model")
    if not isinstance(content, dict) or saved.get("sha256") != _checksum(content):
        raise InputError(f"{path} is damaged or was edited: its checksum does not match. Take a fresh copy.")
    try:
        predictor = open_predictor(Predictor.from_values(content["predictor"]))
    except InputError as error:
        raise InputError(f"{path} cannot be used. {error}") from None
    content["schema"], content["predictor"] = Schema(**content["schema"]), predictor
    content["calibration"], content["coverage"] = Calibration(**content["calibration"]), Coverage(**content["coverage"])
    return Model(**content)


def _checksum(content: dict[str, Any]) -> str:
    """Of the values, so that line ends and indentation may change on the file's way."""
    return hashlib.sha256(encode(content)).hexdigest()
