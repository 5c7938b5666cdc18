"""CoNLL-U, and CoNLL-U Plus, which declares its columns on its first line."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, pairwise, takewhile

from seqal.corpus import NO_METADATA, Metadata
from seqal.errors import quote
from seqal.formats import formulas
from seqal.formats.cells import Column
from seqal.formats.draft import Draft
from seqal.formats.layout import choose_span_column
from seqal.formats.offsets import align
from seqal.formats.reading import Reading
from seqal.formats.source import split_lines
from seqal.formats.table import new_document
from seqal.formats.writing import Place
from seqal.tagged import TaggedCorpus
from seqal.tagset import OUTSIDE, UNKNOWN, Scheme

DECLARATION = "# global.columns ="
DOCUMENT_COMMENT = "# newdoc\n"
SPAN_COLUMN = "NER"
PLAIN_COLUMN = "TAG"
STANDARD_COLUMNS = (
    "ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC",
)  # fmt: skip
WORD_ID = re.compile(r"\d+([-.]\d+)?")

_DECLARED = re.compile(r"\s*# *global\.columns *=([^\r\n]*)")
_TEXT = re.compile(r"#\s*text\s*= ?(.*)")
_ENTITY = re.compile(r"\|(?:NER?|ner?|name)=([^|]*)")
_ENTITY_COLUMN = re.compile(r"(.*:)?(NER?|NAMEDENTITY)")
_PLAIN_COLUMNS = (PLAIN_COLUMN, "UPOS", "XPOS")
_NEVER_ENTITIES = ("ID", "LEMMA", *_PLAIN_COLUMNS)
_NO_SPACE = "SpaceAfter=No"


@dataclass
class _Sentence:
    """`cells` has its rows end to end, so that a column is a slice."""

    cells: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    text: str | None = None
    opens: Metadata | None = None


def declares_columns(reading: Reading) -> bool:
    return _DECLARED.match(reading.text) is not None


def read(reading: Reading) -> TaggedCorpus:
    declared = _DECLARED.match(reading.head.text)
    names = declared[1].upper().split() if declared else _undeclared_names(reading.head)
    sentences = _sentences(reading, names)
    if not sentences:
        reading.refuse_as_empty()
    word, tag = reading.given_columns(len(names), sentences[0].lines[0])
    if word is None:
        if "FORM" not in names:
            reading.refuse(1, "no column is called FORM; name the words with --word-column")
        word = names.index("FORM")
    width = len(names)
    if declared and formulas.is_sheet(reading.path):
        for sentence in sentences:
            sentence.cells = list(map(formulas.unescaped, sentence.cells))
    cells = list(chain.from_iterable(sentence.cells for sentence in sentences))
    columns = {n: Column(cells[n::width]) for n in range(width) if n != word}
    tags, scheme = _tags(reading, names, columns, tag)

    draft = Draft()
    has_documents = reading.anywhere("newdoc", any(one.opens is not None for one in sentences))
    for sentence, following in pairwise([*sentences, _Sentence(opens=_next_opens(reading.ahead))]):
        if sentence.opens is not None:
            draft.start_document(sentence.opens)
        words = sentence.cells[word::width]
        # A document's texts, joined, must keep its sentences apart.
        spaced = has_documents and following.opens is None
        gap = " " if spaced and _NO_SPACE not in "\t".join(sentence.cells[-width:]) else ""
        source = align(sentence.text + gap, words) if sentence.text else None
        start = len(draft.words)
        draft.add_sentence(words, tags[start : start + len(words)], sentence.lines, source)
    return draft.finish(reading, scheme)


def _next_opens(ahead: str) -> Metadata | None:
    """The document that the text after a piece opens. The end of a file counts as one."""
    if not ahead:
        return NO_METADATA
    comments = takewhile(lambda line: line[:1] == "#" or not line.strip(), split_lines(ahead))
    return next((found for found in map(new_document, comments) if found is not None), None)


def _undeclared_names(reading: Reading) -> list[str]:
    """The standard columns, and any that the first row adds after them."""
    first = next((line for line in reading.lines if WORD_ID.match(line)), "")
    extra = len(first.rstrip().split("\t")) - len(STANDARD_COLUMNS)
    return [*STANDARD_COLUMNS, *[""] * extra]


def _sentences(reading: Reading, names: list[str]) -> list[_Sentence]:
    numbered = names[:1] == ["ID"]
    sentences = [_Sentence()]
    sentence, width = sentences[0], len(names)
    for number, line in enumerate(reading.lines, 1):
        cells = line.split("\t")
        # Most lines are a word in the middle of a sentence, which needs none of the checks below.
        if len(cells) == width and cells[0].isdecimal() and cells[0] != "1":
            sentence.cells += cells
            sentence.lines.append(number)
        elif not line.strip():
            if sentence.cells:
                sentences.append(sentence := _Sentence())
        elif line[0] == "#" and (numbered or "\t" not in line):
            if (metadata := new_document(line)) is not None:
                sentence.opens = metadata
            if text := _TEXT.match(line):
                sentence.text = text[1].rstrip(" \t")
        elif len(cells := _cells(line, len(names))) != len(names):
            reading.fault(
                number,
                f"{quote(line)} does not have {len(names)} columns with tabs between; "
                "write _ for an empty one, or pass --format conll if this is not CoNLL-U",
            )
        elif numbered and not WORD_ID.fullmatch(cells[0]):
            reading.fault(number, f"{quote(cells[0])} is not an ID; write one like 3, 3-4 or 3.1")
        elif numbered and cells[0] == "1" and sentence.cells[:1] == ["1"]:
            reading.fault(number, "the ID '1' comes twice; put a blank line between sentences")
        elif not numbered or cells[0].isdecimal():
            sentence.cells += cells
            sentence.lines.append(number)
    return [sentence for sentence in sentences if sentence.cells]


def _cells(line: str, width: int) -> list[str]:
    cells = line.split("\t")
    if len(cells) == 1:
        return line.split()
    return cells if "".join(cells[width:]).strip() else cells[:width]


def _tags(
    reading: Reading, names: list[str], columns: dict[int, Column], given: int | None
) -> tuple[list[str], Scheme]:
    """Entities from a column of their own or from MISC, or else parts of speech."""

    def called(*wanted: str) -> list[int]:
        return [n for n in columns if names[n] in wanted and given in (None, n)]

    place = _entity_column(reading, names, columns) if given is None else given
    for misc in called("MISC") if place in (None, given) else []:
        found = {cell: _ENTITY.search("|" + cell) for cell in columns[misc].counts}
        if reading.anywhere("entities in MISC", any(found.values())):
            tags = {cell: m[1] if m and m[1] != "_" else OUTSIDE for cell, m in found.items()}
            return [tags[cell] for cell in columns[misc].cells], "spans"
    plain = [
        n
        for n in called(*_PLAIN_COLUMNS)
        if reading.anywhere(f"filled {n}", any(cell != "_" for cell in columns[n].cells))
    ]
    if place is None and not plain:
        return [], "spans"
    column = columns[plain[0] if place is None else place]
    whole = reading.whole("tag column", column)
    is_spans = place is not None and (_ENTITY_COLUMN.fullmatch(names[place]) or whole.holds_spans)
    scheme: Scheme = "spans" if is_spans else "plain" if plain else whole.scheme
    meanings = reading.agreed("fillers", _meanings(whole, scheme))
    return [meanings.get(cell, cell) for cell in column.cells], scheme


def _entity_column(reading: Reading, names: list[str], columns: dict[int, Column]) -> int | None:
    named = {n: column for n, column in columns.items() if _ENTITY_COLUMN.fullmatch(names[n])}
    others = {n: column for n, column in columns.items() if names[n] not in _NEVER_ENTITIES}
    place = choose_span_column(reading, named or others)
    if place is None:
        # A column named for entities is read even if its tags are wrong, so that they get reported.
        filled = (n for n in named if reading.anywhere(f"entities {n}", not named[n].is_blank))
        return next(filled, None)
    return place


def _meanings(column: Column, scheme: Scheme) -> dict[str, str]:
    """`_` is unknown, unless it is the only way in which a column of entities says `O`."""
    says_outside = scheme == "plain" or column.is_blank or {OUTSIDE, "*"} & column.counts.keys()
    meanings = {"_": UNKNOWN if says_outside else OUTSIDE}
    if scheme == "spans":
        meanings["*"] = OUTSIDE
    return meanings


def render(tagged: TaggedCorpus, place: Place | None = None) -> Iterator[str]:
    corpus = tagged.corpus
    place = place or Place.of(corpus)
    starts = corpus.document_bounds[:-1].tolist()
    ids = {start: about.id for start, about in zip(starts, corpus.metadata, strict=True)}
    is_marked = place.has_documents or place.has_ids
    openers = set(starts[place.continues :]) if is_marked else set()
    lines = []
    for index, (words, tags) in enumerate(tagged):
        source = tagged.corpus.source(index)
        starts = [start for start, _ in source.offsets[1:]]
        # The last word touches the next sentence only if its document goes on.
        touches = (
            tagged.corpus.sources[index]
            and is_marked
            and (index + 1 < len(tagged) or place.goes_on)
        )
        starts.append(len(source.text) if touches and index + 1 not in openers else -1)
        if index in openers:
            name = "" if ids[index] is None else " ".join(str(ids[index]).split())
            lines.append(f"# newdoc id = {name}\n" if name else DOCUMENT_COMMENT)
        text = re.sub(r"\s*[\r\n]\s*", " ", source.text.strip())
        lines.append(f"# sent_id = {place.sentences + index + 1}\n# text = {text}\n")
        for at, (word, tag) in enumerate(zip(words, tags, strict=True)):
            misc = [f"NE={tag}"] if tagged.scheme == "spans" else []
            if source.offsets[at][1] == starts[at]:
                misc.append(_NO_SPACE)
            upos = tag if tagged.scheme == "plain" and tag != UNKNOWN else "_"
            cells = [str(at + 1), word, "_", upos, *"_____", "|".join(misc) or "_"]
            lines.append("\t".join(cells) + "\n")
        lines.append("\n")
    yield "".join(lines)
