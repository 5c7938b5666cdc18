"""One file being read: its text, the user's options, and what there is to tell the user."""

import logging
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn, TypedDict, Unpack

from seqal.errors import Faults, InputError
from seqal.formats.cells import Column
from seqal.formats.overlaps import known_rule
from seqal.formats.source import decode, read_bytes, split_lines
from seqal.formats.survey import Survey


class ReadOptions(TypedDict, total=False):
    """What a user may say about a file. `seqal.read` explains each."""

    encoding: str
    lang: str | None
    word_column: int | None
    tag_column: int | None
    text_column: str | None
    overlaps: str | None
    complete: bool
    predictions: bool


class RefusalError(InputError):
    """A fault after which there is no use in reading on."""


class EmptyError(RefusalError):
    """There are no words."""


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
class Piece:
    """Where a reading stands in a longer file. `ahead` is some of the text after it.

    The reader sets `continues` if the first sentence is in the document of the piece before.
    """

    survey: Survey
    head: Reading
    lines_before: int
    ahead: str
    continues: bool = False


@dataclass
class Reading:
    """Lines and the two column options count from 1.

    In a file whose places are not lines, `unit` says what is counted instead, such as "row".
    The text may be one `piece` of a file, so whatever a reader judges from the content goes
    through `head`, `choose`, `total` or `anywhere`. With `is_read_back`, a writer is checking its
    own output.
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
    piece: Piece | None = None
    is_read_back: bool = False

    @classmethod
    def start(cls, path: Path, **options: Unpack[ReadOptions]) -> Reading:
        return replace(cls(path, **options), overlaps=known_rule(options.get("overlaps")))

    @cached_property
    def text(self) -> str:
        return decode(self.data, self.path, self.encoding)

    @cached_property
    def lines(self) -> list[str]:
        return split_lines(self.text)

    def of(self, path: Path) -> Reading:
        """Another file, with the same options and notes."""
        return replace(self, path=path, data=read_bytes(path), unit=None, faults=[])

    def with_text(self, text: str, piece: Piece | None = None) -> Reading:
        reading = replace(self, faults=[], piece=piece)
        vars(reading)["text"] = text
        return reading

    @property
    def head(self) -> Reading:
        """The start of the file, if not all of it."""
        return self.piece.head if self.piece else self

    @property
    def is_first(self) -> bool:
        return not (self.piece and self.piece.lines_before)

    @property
    def ahead(self) -> str:
        return self.piece.ahead if self.piece else ""

    @property
    def carried(self) -> dict[str, Any]:
        """What a reader leaves for itself, from one piece to the next."""
        return self.piece.survey.carried if self.piece else {}

    def choose[T](self, name: str, choice: Callable[[], T]) -> T:
        """What the first piece to ask chose, with what it remarked."""
        if not self.piece:
            return choice()
        choices, remarks = self.piece.survey.choices, self.notes.remarks
        said = len(remarks)
        if name not in choices:
            choices[name] = choice(), remarks[said:]
        chosen: T = choices[name][0]
        remarks[said:] = choices[name][1]
        return chosen

    def total(self, name: str, counts: Mapping[Any, int]) -> Counter[Any]:
        """The whole file's counts, given these. What follows from them goes through `agreed`."""
        return self.piece.survey.total(name, counts) if self.piece else Counter(counts)

    def whole(self, name: str, column: Column) -> Column:
        """The column to judge by: with the whole file's counts, if not its cells."""
        return Column.counted(self.total(name, column.counts)) if self.piece else column

    def agreed[T](self, name: str, verdict: T) -> T:
        """A verdict that every piece must share. The file is read again until they do."""
        if self.piece:
            self.piece.survey.record(name, verdict)
        return verdict

    def anywhere(self, name: str, is_here: bool) -> bool:
        return self.agreed(name, self.total(name, {name: is_here})[name] > 0)

    def place(self, line: int) -> str:
        line += self.piece.lines_before if self.piece else 0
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

    def refuse(self, line: int, problem: str, kind: type[InputError] = RefusalError) -> NoReturn:
        """Give up on the file. Faults found before come first, as they may be the cause."""
        self.raise_faults()
        raise kind(f"{self.place(line)}: {problem}")

    def refuse_as_empty(self) -> NoReturn:
        self.refuse(1, "the file has no words; give a file with at least one sentence", EmptyError)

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
