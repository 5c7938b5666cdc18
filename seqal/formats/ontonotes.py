"""OntoNotes in the columns of CoNLL-2012, where brackets mark the entities."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, pairwise
from pathlib import Path

from seqal.errors import listed, quote
from seqal.formats.draft import Draft
from seqal.formats.folders import read_files
from seqal.formats.reading import Reading
from seqal.formats.separators import space_splitter, split_at_spaces
from seqal.formats.writing import Place
from seqal.tagged import TaggedCorpus
from seqal.tagset import OUTSIDE, spans_of

_WORD, _ENTITY = 3, 10
_BEGIN = re.compile(r"#\s*begin document\s*\(?(.*?)\)?(?:;\s*part\s*(\S+))?[\s;]*")
_BRACKETS = re.compile(r"(?:\(([^()*]+)\*?|\*|-)(\))?")
# Without this comment, a part that has no entities would look as if nobody had annotated it.
_NO_ENTITIES = "# entities = none"


@dataclass
class _Sentence:
    words: list[str] = field(default_factory=list)
    marks: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)


@dataclass
class _Part:
    name: str
    sentences: list[_Sentence] = field(default_factory=list)
    annotated: bool = False
    # Where it starts, which tells it from others of its name. It may be in an earlier piece.
    place: str = ""
    continues: bool = False


def is_row(line: str) -> bool:
    cells = split_at_spaces(line)
    if len(cells) <= _ENTITY or not (cells[1] + cells[2]).isdecimal():
        return False
    return _BRACKETS.fullmatch(cells[_ENTITY]) is not None


def read(reading: Reading) -> TaggedCorpus:
    tagged, bare_parts = _read_file(reading)
    so_far = reading.carried.setdefault("bare parts", [])
    so_far += bare_parts
    _note_bare_parts(reading, so_far)
    return tagged


def read_folder(folder: Reading, files: list[Path]) -> TaggedCorpus:
    bare_parts: list[str] = []

    def read_file(reading: Reading) -> TaggedCorpus:
        tagged, bare = _read_file(reading)
        bare_parts.extend(bare)
        return tagged

    whole = read_files(folder, files, read_file)
    _note_bare_parts(folder, bare_parts)
    return whole


def _note_bare_parts(reading: Reading, names: list[str]) -> None:
    if names:
        count = "1 part has" if len(names) == 1 else f"{len(names):,} parts have"
        reading.note(f"{count} no entity annotation, read as ? and not as O: {listed(names)}")


def _read_file(reading: Reading) -> tuple[TaggedCorpus, list[str]]:
    """The file's corpus, and the names of its parts that have no entity annotation."""
    first = next((line for line in reading.head.lines if line.strip() and line[0] != "#"), "")
    word, tag = reading.given_columns(max(_ENTITY + 1, len(split_at_spaces(first))), 1)
    word, tag = _WORD if word is None else word, _ENTITY if tag is None else tag
    parts = _parts(reading, word, tag)
    cells = (mark for part in parts for sentence in part.sentences for mark in sentence.marks)
    bracketed = tag == _ENTITY or not reading.anywhere(
        "unbracketed", not all(map(_BRACKETS.fullmatch, cells))
    )
    draft = Draft()
    bare_parts = []
    for part in parts:
        if not part.continues:
            draft.start_document()
        marks = set(chain.from_iterable(sentence.marks for sentence in part.sentences))
        annotated = part.annotated or not marks <= {"*", "-"}
        if part.continues or part is parts[-1]:
            annotated = reading.anywhere(f"entities from {part.place}", annotated)
        bare = bracketed and not annotated
        if bare and part.sentences and not part.continues:
            bare_parts.append(part.name)
        for one in part.sentences:
            tags = _from_brackets(reading, one.marks, one.lines) if bracketed else one.marks
            draft.add_sentence(one.words, None if bare else tags, one.lines)
    return draft.finish(reading, "spans" if bracketed else None), bare_parts


def _parts(reading: Reading, word: int, tag: int) -> list[_Part]:
    is_marked, last = reading.carried.get("part", (False, None))
    parts = [_Part(last.name, place=last.place, continues=True)] if last else []
    split, width = space_splitter(reading.text), max(word, tag) + 1
    sentence = None
    for number, line in enumerate(reading.lines, 1):
        if not line.strip() or line[0] == "#":
            sentence = None
            if begin := _BEGIN.fullmatch(line):
                name = begin[1] + (f" part {begin[2]}" if begin[2] else "")
                parts.append(_Part(name, place=reading.place(number)))
                is_marked = True
            elif parts and line.strip() == _NO_ENTITIES:
                parts[-1].annotated = True
        elif len(row := split(line)) < width:
            reading.fault(
                number,
                f"{quote(line)} has {len(row)} of the {width} columns needed; "
                "fill in the rest, or pass --format conll if this is not CoNLL-2012",
            )
        else:
            if not is_marked:
                name = " part ".join(row[:2])
                if not (parts and parts[-1].name == name):
                    parts.append(_Part(name, place=reading.place(number)))
                    sentence = None
            if sentence is None:
                parts[-1].sentences.append(sentence := _Sentence())
            sentence.words.append(row[word])
            sentence.marks.append(row[tag])
            sentence.lines.append(number)
    if parts:
        reading.carried["part"] = is_marked, parts[-1]
    return parts


def _from_brackets(reading: Reading, cells: list[str], lines: list[int]) -> list[str]:
    tags = []
    label, opened_at = None, 0
    for cell, line in zip(cells, lines, strict=True):
        if cell == "*" and not label:
            tags.append(OUTSIDE)
            continue
        match = _BRACKETS.fullmatch(cell)
        opens, closes = match.groups() if match else (None, None)
        if not match:
            reading.fault(line, f"{quote(cell)} is not an entity mark; write (X*, *, *) or (X)")
        elif opens and label:
            reading.fault(line, f"{quote(cell)} is inside {quote(label)}; close that with *) first")
        elif closes and not (opens or label):
            reading.fault(line, f"{quote(cell)} closes no entity; open one with (X*, or write *")
        if opens:
            label, opened_at = opens, line
        tags.append(f"{'B' if opens else 'I'}-{label}" if label else OUTSIDE)
        if closes:
            label = None
    if label:
        reading.fault(opened_at, f"{quote(f'({label}*')} is never closed; end it with *)")
    return tags


def render(tagged: TaggedCorpus, place: Place | None = None) -> Iterator[str]:
    place = place or Place.of(tagged.corpus)
    sentences = list(tagged)
    lines = []
    bounds = pairwise(tagged.corpus.document_bounds.tolist())
    for number, (first, end) in enumerate(bounds, place.documents):
        name = f"doc{number:04}"
        if first or not place.continues:
            lines.append(f"#begin document ({name}); part 000")
            if all(set(tags) == {OUTSIDE} for _, tags in sentences[first:end]):
                lines.append(_NO_ENTITIES)
        for words, tags in sentences[first:end]:
            for at, (word, mark) in enumerate(zip(words, _to_brackets(tags), strict=True)):
                lines.append(f"{name}\t0\t{at}\t{word}\t-\t*\t-\t-\t-\t-\t{mark}\t-")
            lines.append("")
        if end < len(tagged) or not place.goes_on:
            lines.append("#end document")
    yield "\n".join(lines) + "\n"


def _to_brackets(tags: list[str]) -> list[str]:
    marks = ["*"] * len(tags)
    for start, end, label in spans_of(tags):
        marks[end - 1] = "*)"
        marks[start] = f"({label})" if end - start == 1 else f"({label}*"
    return marks
