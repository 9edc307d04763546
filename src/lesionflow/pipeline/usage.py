"""What each study's last run rests on, so that cleaning knows what to keep."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from lesionflow.files import replacing
from lesionflow.pipeline.layout import STUDIES


@dataclass(frozen=True)
class Usage:
    run: str
    packs: list[str]
    published: bool  # whether the study has had a folder

    @classmethod
    def read(cls, study: str) -> Self | None:
        try:
            return cls(**json.loads(usage_path(study).read_bytes()))
        except (FileNotFoundError, TypeError, ValueError):
            return None

    def write(self, study: str) -> None:
        with replacing(usage_path(study)) as file:
            file.write(json.dumps(asdict(self)).encode())


def usage_path(study: str) -> Path:
    return STUDIES / f"{study}.json"


def known_studies() -> list[str]:
    return sorted(path.stem for path in STUDIES.glob("*.json"))
