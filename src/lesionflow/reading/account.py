"""The record of what reading did and left out."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from lesionflow.errors import listing


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@dataclass
class Account:
    notes: list[str] = field(default_factory=list)
    left_out: list[list[str]] = field(default_factory=list)

    def note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)

    def leave_out(self, kind: str, names: Sequence[str], why: str, remedy: str = "") -> None:
        if names:
            self.left_out += [[kind, name, why] for name in names]
            self.note(f"Left out {counted(len(names), kind)} ({why}): {listing(names, 5)}. {remedy}".strip())
