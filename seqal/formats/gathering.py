"""Checking the texts and spans that a file holds, and making a corpus of them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from seqal.corpus import NO_METADATA, Metadata
from seqal.errors import quote
from seqal.formats.draft import Draft
from seqal.formats.overlaps import separate
from seqal.formats.reading import Reading
from seqal.formats.spans import Document, tag_document, touched
from seqal.formats.splitting import split_text
from seqal.formats.tokenizing import Range, Sentence, is_tokenised
from seqal.tagged import TaggedCorpus
from seqal.tagset import Span

# What the words outside any span are. "unsure" is for a file that does not say whether anyone
# has looked at them.
type Unmarked = Literal["outside", "unknown", "unsure"]


class Mark(NamedTuple):
    """A span as a file gave it, with the text that the file quotes for it, and its own line."""

    start: Any
    end: Any
    label: Any
    quoted: Any = None
    line: int | None = None


@dataclass
class Entry:
    """A document as a file gave it. `sentences` is None unless the file has its own words."""

    text: str
    marks: list[Mark] = field(default_factory=list)
    unmarked: Unmarked = "unknown"
    metadata: Metadata = NO_METADATA
    sentences: list[Sentence] | None = None
    unknown: list[Range] = field(default_factory=list)
    line: int = 1
    predicted: bool = False


def gather(reading: Reading, entries: Iterable[Entry]) -> TaggedCorpus:
    draft, raw_words = Draft(), 0
    for entry in entries:
        sentences = entry.sentences or split_text(entry.text, reading.lang)
        document = Document(entry.text, sentences, unknown=_unknown(reading, entry))
        document.spans = _spans(reading, entry, document.words)
        if not sentences:
            reading.leave_out("empty texts")
            continue
        if not (entry.sentences or is_tokenised(entry.text)):
            raw_words += sum(map(len, sentences))
        draft.predicted |= entry.predicted
        draft.start_document(entry.metadata)
        for source, tags in tag_document(document):
            words = [source.text[start:end] for start, end in source.offsets]
            draft.add_sentence(words, tags, [entry.line] * len(words), source)
    draft.is_raw = 2 * raw_words > len(draft.words)
    return draft.finish(reading, "spans")


def is_as_quoted(marked: str, quoted: object) -> bool:
    """White space is not compared: tools trim it, and some spell a line break as `\\n`."""
    if not isinstance(quoted, str):
        return True
    return len({"".join(side.replace("\\n", "").split()) for side in (marked, quoted)}) == 1


def _unknown(reading: Reading, entry: Entry) -> list[Range]:
    if entry.unmarked == "outside" or (entry.unmarked == "unsure" and reading.complete):
        return entry.unknown
    if entry.unmarked == "unsure":
        reading.count(
            "unmarked words are read as ? in texts that may not have been annotated in full; "
            "pass --complete if they were"
        )
    return [(0, len(entry.text))]


def _spans(reading: Reading, entry: Entry, words: list[Range]) -> list[Span]:
    lines: dict[Span, int] = {}
    for given in entry.marks:
        mark = given._replace(start=as_whole(given.start), end=as_whole(given.end))
        line = mark.line or entry.line
        if problem := mark_fault(entry.text, mark):
            reading.fault(line, problem)
        elif span := _on_words(reading, mark, words):
            reading.leave_out("second copies of a span", span in lines)
            lines.setdefault(span, line)
    kept, losses = separate(lines, reading.overlaps or "longest")
    for lost, winner in losses:
        shown = shown_mark(entry.text, lost)
        example = f"{shown} at {reading.place(lines[lost])}"
        if reading.overlaps:
            reading.count(f"left out spans by --overlaps {reading.overlaps}", example)
        elif entry.sentences and _is_inside_a_word(lost, winner, words):
            reading.count("left out spans that mark only part of a word of an entity", example)
        else:
            reading.fault(
                lines[lost],
                f"{shown} overlaps {shown_mark(entry.text, winner)}; "
                "remove one, or pass --overlaps longest, shortest or first",
            )
    return kept


def as_whole(offset: Any) -> Any:
    """pandas writes 6 as 6.0."""
    return int(offset) if isinstance(offset, float) and offset.is_integer() else offset


def mark_fault(text: str, mark: Mark) -> str | None:
    start, end, label, *_ = mark
    if type(start) is not int or type(end) is not int or not 0 <= start < end:
        return (
            f"{quote(start)} to {quote(end)} is not a span; "
            "give two whole numbers from 0 up, with the start before the end"
        )
    if end > len(text):
        return (
            f"the span {start} to {end} runs past the text of {len(text)} characters; "
            "count offsets in code points"
        )
    if not isinstance(label, str) or not label.strip():
        return f"the span {start} to {end} has the label {quote(label)}; give it a name"
    if not is_as_quoted(text[start:end], mark.quoted):
        return (
            f"the span {start} to {end} is {quote(text[start:end])}, not {quote(mark.quoted)}; "
            "restore the text that was annotated, or count offsets in code points"
        )
    return None


def _on_words(reading: Reading, mark: Mark, words: list[Range]) -> Span | None:
    """The span without the white space at its edges, or in its label."""
    first, last = touched(words, mark.start, mark.end)
    if first == last:
        reading.leave_out("spans of white space alone")
        return None
    start, end = max(mark.start, words[first][0]), min(mark.end, words[last - 1][1])
    if (start, end) != mark[:2]:
        reading.count("trimmed white space from the edges of spans")
    label = "_".join(mark.label.split())
    if label != mark.label:
        reading.count(f"read the label {quote(mark.label)} as {label}")
    return Span(start, end, label)


def _is_inside_a_word(inner: Span, outer: Span, words: list[Range]) -> bool:
    """Whether a span is part of one word, the whole of which is in another span."""
    start, end = words[touched(words, inner.start, inner.end)[0]]
    nested = outer.start <= start <= inner.start and inner.end <= end <= outer.end
    return nested and inner[:2] != (start, end)


def shown_mark(text: str, span: Span) -> str:
    return f"{span.label} {quote(text[span.start : span.end])} ({span.start} to {span.end})"
