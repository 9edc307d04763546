"""What each study's last run rests on, so that cleaning knows what to keep."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from lesionflow.cache.layout import RESULTS, STUDIES, stage_of
from lesionflow.files import replacing


@dataclass(frozen=True)
class Usage:
    run: str
    packs: list[str]
    had_results: bool  # when that run began

    @classmethod
    def read(cls, study: str) -> Self | None:
        try:
            return cls(**json.loads(usage_path(study).read_bytes()))
        except (FileNotFoundError, TypeError, ValueError):
            return None

    def write(self, study: str) -> None:
        with replacing(usage_path(study)) as file:
            file.write(json.dumps(asdict(self)).encode())

    def ended(self, study: str) -> bool:
        """Whether the study has had results, and their folder was deleted."""
        published = any(stage_of(path) == "publish" and Path(path).exists() for path in self.packs)
        return (self.had_results or published) and not (RESULTS / study).exists()


def usage_path(study: str) -> Path:
    return STUDIES / f"{study}.json"


def known_studies() -> list[str]:
    return sorted(path.stem for path in STUDIES.glob("*.json"))
