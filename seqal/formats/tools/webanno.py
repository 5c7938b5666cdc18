"""WebAnno TSV 3, which INCEpTION also writes. Its offsets count UTF-16 units."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, NoReturn

from seqal.errors import quote
from seqal.formats.gathering import Entry, Mark
from seqal.formats.reading import Reading
from seqal.formats.spans import Document, touched
from seqal.formats.tokenizing import Range, Sentence
from seqal.formats.tools.filesets import FileSet
from seqal.formats.utf16 import units_in

_SUFFIX = ".tsv"
_HEADER = re.compile(r'\s*"?#FORMAT=WebAnno TSV 3')
_LAYER = re.compile(r"#T_(SP|CH|RL)=(.*)")
_ROW = re.compile(r"(\d+)-\d+(\.\d+)?\t(\d{1,8})-(\d{1,8})\t([^\t]*)(?:\t(.*))?")
_VALUE = re.compile(r"((?:\\.|[^\\|\[])+)(?:\[(\d+)\])?")
_RESERVED = re.compile(r"[\\\[\]|_;*\t\n\r\f]|->")
_RESERVED_IN_TEXT = re.compile(r"[\\\t\r\f]")
_CONTROLS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f"}
_TEXT = "#Text="
_ENTITY_LAYER = "de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity"
_NEVER_ENTITIES = ("POS", "Lemma", "MorphologicalFeatures", "SurfaceForm")
_FIRST_COLUMN = 3


class _Feature(NamedTuple):
    kind: str
    layer: str
    name: str

    def __str__(self) -> str:
        return f"{self.layer.rpartition('.')[2]} {self.name}".strip()


@dataclass
class _Row:
    """`word` is the word itself or, for a part of a word, the whole."""

    line: int
    range: Range
    word: Range
    cells: list[str]


def has_header(text: str) -> bool:
    return _HEADER.match(text) is not None


def _parse(reading: Reading) -> Entry:
    if not has_header(reading.text):
        reading.refuse(1, "the file does not start with #FORMAT=WebAnno TSV 3; export it as that")
    features = [
        _Feature(layer[1], name, feature)
        for layer in filter(None, map(_LAYER.match, reading.lines))
        for name, *names in [layer[2].strip().split("|")]
        for feature in names or [""]
    ]
    text, sentences, rows = _Body(reading, len(features)).read()
    columns = [_marks(rows, place) for place in range(len(features))]
    chosen = _choose_column(reading, features, columns)
    entry = Entry(text, unmarked="unsure", sentences=sentences)
    for place, (feature, marks) in enumerate(zip(features, columns, strict=True)):
        if place != chosen:
            named = sum(mark.label is not None or not feature.name for mark in marks)
            reading.leave_out(f"{feature} in column {place + _FIRST_COLUMN + 1}", named)
            continue
        for mark in marks:
            entry.unmarked = "outside"
            if mark.label is None and feature.name:
                reading.count("read the words of spans that have no label as ?")
                entry.unknown.append(mark[:2])
            else:
                entry.marks.append(mark._replace(label=mark.label or str(feature)))
    return entry


class _Body:
    """Rebuilds the text from its sentences, and finds each row's word in it."""

    def __init__(self, reading: Reading, width: int) -> None:
        self._reading, self._width = reading, width
        self._pieces: list[str] = []
        self._sentences: list[Sentence] = []
        self._rows: list[_Row] = []
        # Where the last word ended, in the text and by the file's own count.
        self._length = self._offset = 0

    def read(self) -> tuple[str, list[Sentence], list[_Row]]:
        lines: list[str] = []
        sentence, reached, word_offset = "", 0, 0
        for number, line in enumerate(self._reading.lines, 1):
            if line.startswith(_TEXT):
                lines.append(_unescape(line.removeprefix(_TEXT).rstrip("\t")))
            elif line.startswith("#") or not line.strip():
                self._reading.leave_out("sentence ids", line.startswith("#Sentence.id"))
            elif not (row := _ROW.fullmatch(line)) or not (lines or self._rows):
                self._refuse(number, line, f"is not a row of a sentence under {_TEXT}")
            elif row[2] and self._rows:
                self._add_part(number, row, int(row[3]) - word_offset, int(row[4]) - word_offset)
            else:
                word_offset = int(row[3])
                if lines:
                    self._check_end(sentence[reached:])
                    sentence, reached, lines = "\n".join(lines).lstrip(), 0, []
                    self._sentences.append([])
                    self._append(" " * max(0, word_offset - self._offset))
                reached = self._add_word(number, row, sentence, reached)
        self._check_end(sentence[reached:])
        if lines:
            self._refuse(len(self._reading.lines), lines[0], "has no rows")
        return "".join(self._pieces), self._sentences, self._rows

    def _check_end(self, rest: str) -> None:
        if rest.strip():
            self._refuse(self._rows[-1].line, rest.strip(), "follows this word, and has no rows")

    def _add_word(self, number: int, row: re.Match[str], sentence: str, reached: int) -> int:
        written = row[5].strip(" ")
        # Not every program that writes this format escapes its words.
        for word in filter(None, (_unescape(written), written)):
            start = sentence.find(word, reached)
            if start >= 0 and not sentence[reached:start].strip():
                break
        else:
            self._refuse(number, row[5], f"is not the next word of its {_TEXT} line")
        self._append(sentence[reached : start + len(word)])
        self._offset = int(row[4])
        found = (self._length - len(word), self._length)
        self._sentences[-1].append(found)
        self._add_row(number, row, found, found)
        return start + len(word)

    def _add_part(self, number: int, row: re.Match[str], start: int, end: int) -> None:
        word = self._rows[-1].word
        units = self._pieces[-1][word[0] - word[1] :].encode("utf-16-le")
        if not 0 <= 2 * start <= 2 * end <= len(units):
            self._refuse(number, row[5], "lies outside its word")
        start, end = (len(units[: 2 * n].decode("utf-16-le", "ignore")) for n in (start, end))
        self._add_row(number, row, (word[0] + start, word[0] + end), word)

    def _add_row(self, number: int, row: re.Match[str], found: Range, word: Range) -> None:
        cells = row[6].rstrip().split("\t") if row[6] else []
        if self._width and len(cells) != self._width:
            self._refuse(number, row[0], f"has {len(cells)} values for {self._width} features")
        self._rows.append(_Row(number, found, word, cells))

    def _append(self, piece: str) -> None:
        self._pieces.append(piece)
        self._length += len(piece)

    def _refuse(self, number: int, value: str, problem: str) -> NoReturn:
        remedy = "export the file again, and do not save it from a spreadsheet"
        self._reading.refuse(number, f"{quote(value)} {problem}; {remedy}")


def _marks(rows: list[_Row], place: int) -> list[Mark]:
    """A column's spans. One that marks part of a word may be on the whole word's row too."""
    values = [
        (row, value[1].strip(), value[2])
        for row in rows
        for value in _VALUE.finditer(row.cells[place])
        if value[1].strip() != "_"
    ]
    parts = {(row.word, label, link) for row, label, link in values if row.range != row.word}
    marks: dict[object, Mark] = {}
    for order, (row, label, link) in enumerate(values):
        if row.range != row.word or (row.word, label, link) not in parts:
            mark = Mark(*row.range, None if label == "*" else _unescape(label), None, row.line)
            key = link or order
            marks[key] = marks.get(key, mark)._replace(end=mark.end)
    return [mark for mark in marks.values() if mark.start < mark.end]


def _choose_column(
    reading: Reading, features: list[_Feature], columns: list[list[Mark]]
) -> int | None:
    """The named entity layer or, if that is empty, the one with most spans."""
    _, given = reading.given_columns(_FIRST_COLUMN + len(features), 1)
    if given is not None:
        if given < _FIRST_COLUMN:
            reading.refuse(1, f"column {given + 1} holds no labels; set --tag-column to 4 or more")
        return given - _FIRST_COLUMN
    candidates = [
        place
        for place, feature in enumerate(features)
        if feature.kind == "SP" and columns[place] and not feature.layer.endswith(_NEVER_ENTITIES)
    ]

    def merit(place: int) -> tuple[bool, int, bool]:
        labelled = sum(mark.label is not None for mark in columns[place])
        is_value = features[place].name == "value"
        return features[place].layer == _ENTITY_LAYER and is_value, labelled, is_value

    chosen = max(candidates, key=merit, default=None)
    if chosen is not None and sum(merit(place)[1] > 0 for place in candidates) > 1:
        reading.count(f"read {features[chosen]} as the labels; pass --tag-column for another")
    return chosen


def _unescape(text: str) -> str:
    return re.sub(r"\\([\\\[\]|_;*tnrf]|->)", lambda m: _CONTROLS.get(m[1], m[1]), text)


def _escape(text: str, reserved: re.Pattern[str] = _RESERVED) -> str:
    letters = {control: letter for letter, control in _CONTROLS.items()}
    return reserved.sub(lambda match: "\\" + letters.get(match[0], match[0]), text)


def _spell(document: Document) -> dict[str, str]:
    header = ["#FORMAT=WebAnno TSV 3.3", f"#T_SP={_ENTITY_LAYER}|value", ""]
    return {_SUFFIX: "\n".join([*header, *_lines(document)]) + "\n"}


def _lines(document: Document) -> Iterator[str]:
    text, words = document.text, document.words
    values: dict[Range, str] = {}
    for number, (start, end, label) in enumerate(document.spans, 1):
        first, last = touched(words, start, end)
        link = f"[{number}]" if last - first > 1 else ""
        values |= dict.fromkeys(words[first:last], _escape(label) + link)
    reached = offset = 0
    for number, sentence in enumerate(document.sentences, 1):
        yield ""
        for line in text[sentence[0][0] : sentence[-1][1]].split("\n"):
            yield _TEXT + _escape(line, _RESERVED_IN_TEXT)
        for place, (start, end) in enumerate(sentence, 1):
            begin = offset + units_in(text[reached:start])
            reached, offset = end, begin + units_in(text[start:end])
            word, value = _escape(text[start:end]), values.get((start, end), "_")
            yield f"{number}-{place}\t{begin}-{offset}\t{word}\t{value}\t"


def _respaced(document: Document) -> str:
    """The format has only the width of what lies between sentences."""
    pieces, reached = [], 0
    for sentence in document.sentences:
        start, end = sentence[0][0], sentence[-1][1]
        pieces.append(" " * (start - reached) + document.text[start:end])
        reached = end
    return "".join(pieces)


FILES = FileSet(_SUFFIX, _parse, _spell, respaced=_respaced)
