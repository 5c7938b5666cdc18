"""Reading the tags that a person typed, in any letter case or scheme, as the project's labels."""

from itertools import accumulate

from seqal.errors import quote, suggest
from seqal.labels import LabelBook
from seqal.questions import Cells
from seqal.tagset import OUTSIDE, UNKNOWN, is_span_tag, label_of, to_iob2

_UNREADABLE = "!"


class TagReader:
    """It turns cells into numbered tags, which give each label by its id, as in `B-3`."""

    def __init__(self, labels: LabelBook) -> None:
        self._labels = labels
        self._numbered: dict[str | None, str] = {None: UNKNOWN, UNKNOWN: UNKNOWN}
        self._named: dict[str, str] = {}

    def numbered(self, cells: Cells) -> list[str]:
        for cell in set(cells).difference(self._numbered):
            self._numbered[cell] = self._number(cell or "")
        tags = map(self._numbered.__getitem__, cells)
        return list(tags) if self._labels.scheme == "plain" else to_iob2(tags)

    def named(self, tag: str) -> str:
        """A numbered tag as it now reads. A removed label reads as none."""
        if tag not in self._named:
            prefix, dash, number = tag.rpartition("-")
            if not number.isdigit():
                self._named[tag] = tag
            elif name := self._labels.name_now(int(number)):
                self._named[tag] = prefix + dash + name
            else:
                self._named[tag] = OUTSIDE if dash else UNKNOWN
        return self._named[tag]

    def problem(self, cell: str | None, tag: str) -> str | None:
        """Why a cell, which reads as this numbered tag, cannot be taken, if it cannot."""
        labels = self._labels
        if tag in (OUTSIDE, UNKNOWN) or self.named(tag) not in (OUTSIDE, UNKNOWN, _UNREADABLE):
            return None
        if tag != _UNREADABLE:
            problem = "has a label that was removed; add the label again, or give another tag"
        elif labels.scheme == "spans" and not is_span_tag(cell or ""):
            starts = [tag for tag in labels.tagset.tags if not tag.startswith("I-")]
            problem = f"is not O, ?, or B- or I- and a label; {suggest(cell or '', starts)}"
        else:
            nearest = suggest(label_of(cell or "", labels.scheme) or "", labels.in_force)
            problem = f"is not one of the project's labels; {nearest} If it is new, add it first."
        return f"{quote(cell)} {problem}"

    def reuse(self, cell: str, earlier: LabelBook) -> str | None:
        """Why a cell is ambiguous, if its label's name meant another label in an earlier book."""
        labels = self._labels
        name = cell[2:] if labels.scheme == "spans" and is_span_tag(cell) else cell
        was, now = earlier.find(name), labels.find(name)
        if was is None or now is None or labels.heir(was) == labels.heir(now):
            return None
        return (
            f"{quote(name)} is a new label, and the one that had that name when this batch was "
            f"written is now {quote(labels.entries[labels.heir(was)].name)}; write that name, "
            "or pass --force to mean the new label"
        )

    def _number(self, cell: str) -> str:
        if self._labels.scheme == "plain":
            prefix, name = "", cell
        elif is_span_tag(cell):
            prefix, name = cell[:2], cell[2:]
        else:
            return OUTSIDE if cell in ("O", "o") else _UNREADABLE
        number = self._labels.find(name)
        return _UNREADABLE if number is None else f"{prefix}{number}"


def widened_to_entities(words: set[int], old: list[str], new: list[str]) -> set[int]:
    """These words, and the others of any entity, old or new, that they are in."""
    starts = (a[:2] != "I-" != b[:2] for a, b in zip(old, new, strict=True))
    groups = list(accumulate(starts))
    touched = {groups[word] for word in words}
    return {word for word, group in enumerate(groups) if group in touched}
