"""One file being read: its text, the user's options, and what there is to tell the user."""

import logging
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NoReturn

from seqal.errors import Faults, InputError
from seqal.formats.source import decode, read_bytes, split_lines


@dataclass
class Notes:
    """What to tell the user. Things that may happen often are counted, and told once."""

    remarks: list[str] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    examples: dict[str, str] = field(default_factory=dict)
    left_out: Counter[str] = field(default_factory=Counter)

    def lines(self, path: Path) -> list[str]:
        counted = [
            f"{remark} ({count:,}{self.examples.get(remark, '')})"
            for remark, count in self.counts.items()
        ]
        if things := [f"{thing} ({count:,})" for thing, count in self.left_out.items() if count]:
            counted.append(f"not kept: {', '.join(things)}")
        return self.remarks + [f"{path}: {remark}" for remark in counted]


@dataclass
class Reading:
    """Lines and the two column options count from 1.

    In a file whose places are not lines, `unit` says what is counted instead, such as "row".
    """

    path: Path
    data: bytes = b""
    encoding: str = "utf-8"
    lang: str | None = None
    word_column: int | None = None
    tag_column: int | None = None
    text_column: str | None = None
    overlaps: str | None = None
    complete: bool = False
    predictions: bool = False
    unit: str | None = None
    notes: Notes = field(default_factory=Notes)
    faults: list[tuple[int, str]] = field(default_factory=list)

    @cached_property
    def text(self) -> str:
        return decode(self.data, self.path, self.encoding)

    @cached_property
    def lines(self) -> list[str]:
        return split_lines(self.text)

    def of(self, path: Path) -> "Reading":
        """Another file, with the same options and notes."""
        return replace(self, path=path, data=read_bytes(path), unit=None, faults=[])

    def place(self, line: int) -> str:
        return f"{self.path}, {self.unit} {line}" if self.unit else f"{self.path}:{line}"

    def note(self, remark: str) -> None:
        self.notes.remarks.append(f"{self.path}: {remark}")

    def count(self, remark: str, example: str | None = None) -> None:
        self.notes.counts[remark] += 1
        if example:
            self.notes.examples.setdefault(remark, f", such as {example}")

    def leave_out(self, things: str, count: int = 1) -> None:
        self.notes.left_out[things] += count

    def takes_prediction(self) -> bool:
        """Whether to read a task's prediction that nobody has answered. If not, a note says so."""
        if not self.predictions:
            self.count("tasks with only predictions are read as ?; --predictions reads their tags")
        return self.predictions

    def fault(self, line: int, problem: str) -> None:
        self.faults.append((line, problem))

    def raise_faults(self) -> None:
        """Several passes find faults, so they are put in the file's order here."""
        faults = Faults()
        for line, problem in sorted(self.faults):
            faults.add(self.place(line), problem)
        faults.raise_if_any()

    def refuse(self, line: int, problem: str) -> NoReturn:
        """Give up on the file. Faults found before come first, as they may be the cause."""
        self.raise_faults()
        raise InputError(f"{self.place(line)}: {problem}")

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


def tell(notes: list[str]) -> None:
    for note in notes:
        logging.getLogger("seqal").warning("%s", note)
