"""One file being read: its text, the user's options, and what there is to tell the user."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NoReturn

from seqal.errors import Faults, InputError
from seqal.formats.source import split_lines


@dataclass
class Reading:
    """Lines and the two column options count from 1."""

    path: Path
    text: str
    lang: str | None = None
    word_column: int | None = None
    tag_column: int | None = None
    notes: list[str] = field(default_factory=list)
    faults: list[tuple[int, str]] = field(default_factory=list)

    @cached_property
    def lines(self) -> list[str]:
        return split_lines(self.text)

    def note(self, remark: str) -> None:
        self.notes.append(f"{self.path}: {remark}")

    def fault(self, line: int, problem: str) -> None:
        self.faults.append((line, problem))

    def raise_faults(self) -> None:
        """Several passes find faults, so they are put in the file's order here."""
        faults = Faults()
        for line, problem in sorted(self.faults):
            faults.add(f"{self.path}:{line}", problem)
        faults.raise_if_any()

    def refuse(self, line: int, problem: str) -> NoReturn:
        """Give up on the file. Faults found before come first, as they may be the cause."""
        self.raise_faults()
        raise InputError(f"{self.path}:{line}: {problem}")

    def refuse_as_empty(self) -> NoReturn:
        self.refuse(1, "the file has no words; give a file with at least one sentence")

    def given_columns(self, width: int, line: int) -> tuple[int | None, int | None]:
        """The word and tag columns that the user named, counted from 0."""
        word, tag = self.word_column, self.tag_column
        for option, number in (("--word-column", word), ("--tag-column", tag)):
            if number is not None and not 1 <= number <= width:
                self.refuse(line, f"there is no column {number}; set {option} from 1 to {width}")
        if word is not None and word == tag:
            self.refuse(line, f"--word-column and --tag-column are both {word}; change one")
        return (None if word is None else word - 1, None if tag is None else tag - 1)
