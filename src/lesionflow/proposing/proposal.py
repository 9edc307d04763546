"""A config in the making."""

from dataclasses import dataclass, field
from typing import NamedTuple

from lesionflow.config.data import DataConfig


class Question(NamedTuple):
    text: str
    answers: tuple[list[str], ...] = ()  # each is lines to paste; with none, the key is left blank to be filled in


@dataclass
class Proposal:
    data: DataConfig
    remarks: dict[str, str] = field(default_factory=dict)  # by key: why it has its value
    questions: dict[str, Question] = field(default_factory=dict)  # by key: what only a person can say
    notes: list[str] = field(default_factory=list)
    spectra: bool = False  # whether the cases are spectra

    def decide(self, key: str, value: object, why: str) -> None:
        self.data = self.data.model_copy(update={key: value})
        self.remarks[key] = why

    def ask(self, key: str, text: str, *answers: list[str]) -> None:
        self.questions[key] = Question(text, answers)
