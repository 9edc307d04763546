"""The record of what reading did and left out."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from lesionflow.errors import counted, listing
from lesionflow.notes import note


@dataclass
class Account:
    """Sentences, cautions and reasons go into the report, so they name no case, patient or file."""

    notes: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)
    left_out: list[list[str]] = field(default_factory=list)

    def note(self, sentence: str, naming: str = "") -> None:
        self.add(note(sentence, naming))

    def add(self, *notes: str) -> None:
        self.notes += [text for text in dict.fromkeys(notes) if text not in self.notes]

    def leave_out(
        self, kind: str, names: Sequence[str], why: str, remedy: str = "", file: str = "", naming: str = ""
    ) -> None:
        if names:
            self.left_out += [[kind, name, why, file] for name in names]
            which = naming or f"{file}: " * bool(file) + listing(names, 5)
            self.note(f"Left out {counted(len(names), kind)} ({why}). {remedy}".strip(), which)
