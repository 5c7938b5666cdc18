"""Writing a corpus a part at a time, as the same bytes that writing it whole would give."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import count, islice, zip_longest
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import numpy as np

from seqal.corpus import Metadata
from seqal.errors import InputError
from seqal.formats import formulas, writer
from seqal.formats.reading import Reading
from seqal.formats.registry import FORMATS
from seqal.formats.streaming.parts import Part, Parts, in_documents, joined
from seqal.formats.streaming.reader import read_stream
from seqal.formats.whole import without_collection
from seqal.formats.writing import Place, has_tags, lost_metadata, normalized, sentences_that_fit

_Placed = tuple[Parts, list[Place]]


def write_stream(parts: Iterable[Part], path: Path, name: str) -> list[str]:
    """Nothing reaches `path` until all of it has read back. Returns notes on what is left out."""
    given = parts if isinstance(parts, Parts) else Parts(parts)
    if len(given) == 1 or not FORMATS[name].cuts:
        return writer.write(joined(given), path, name)
    notes: list[str] = []
    with without_collection(), TemporaryFile() as file:
        kept, places = _placed(in_documents(_what_fits(given, path, name, notes)), path)
        back = _render_faithfully((kept, places), file, path, name, notes)
        notes += writer.notes_on_lost(lost_metadata(_metadata(kept), _metadata(back)), name)
        writer.save(file, path)
    return [f"{path}: {note}" for note in notes]


def _what_fits(parts: Parts, path: Path, name: str, notes: list[str]) -> Iterator[Part]:
    sentences, kept, is_open = 0, 0, False
    for tagged, continues in parts:
        tagged, said = writer.in_scheme(normalized(tagged), path, name)
        notes += [note for note in said if note not in notes]
        fitting = sentences_that_fit(tagged, FORMATS[name].holds)
        sentences, kept = sentences + len(tagged), kept + len(fitting)
        # A document stays open only while some of its sentences have been written.
        is_open &= continues
        documents = tagged.corpus.document_of_sentence
        if len(fitting):
            chosen = tagged if len(fitting) == len(tagged) else tagged.select(fitting)
            yield Part(chosen, is_open and not documents[fitting[0]])
            is_open = bool(documents[fitting[-1]] == documents[-1])
        else:
            is_open &= not documents[-1]
    notes += writer.notes_on_left_out(sentences, kept, path, name)


def _placed(parts: Iterable[Part], path: Path) -> _Placed:
    alone: list[Place] = []

    def measured() -> Iterator[Part]:
        sentences = documents = 0
        for part in parts:
            corpus = part.tagged.corpus
            documents -= part.continues
            alone.append(Place.of(corpus, sentences, documents, part.continues))
            sentences, documents = sentences + len(corpus), documents + len(corpus.metadata)
            yield part

    kept = Parts(measured())
    whole = {
        "has_documents": any(one.has_documents or one.continues for one in alone),
        "has_ids": any(one.has_ids for one in alone),
        "has_sources": all(one.has_sources for one in alone),
        "is_sheet": formulas.is_sheet(path),
    }
    goes_on = [*(one.continues for one in alone[1:]), False]
    return kept, [replace(one, goes_on=on, **whole) for one, on in zip(alone, goes_on, strict=True)]


def _render_faithfully(
    placed: _Placed, file: IO[bytes], path: Path, name: str, notes: list[str]
) -> Parts:
    """Leave in `file` the format's first way of writing that reads back, and return that."""
    kept, back = placed[0], None
    reader = name if writer.overrides_extension(path, name) else None
    with suppress(UnicodeEncodeError):
        for way in count():
            if not _render(placed, name, way, file):
                break
            back = None
            with suppress(InputError):
                back = read_stream(Reading(path, predictions=True, is_read_back=True), file, reader)
            if back and _is_same(kept, back):
                return back
    if name == "text" and back and all(writer.has_plain_words(one.tagged) for one in kept):
        notes.append(writer.TEXT_LOSES_MARKS)
        return back
    suspects = (one.tagged for one in kept if not writer.fits(one.tagged, path, name))
    raise writer.unwritable(next(suspects, next(iter(kept)).tagged), path, name)


def _render(placed: _Placed, name: str, way: int, file: IO[bytes]) -> bool:
    """Returns whether the format has that many ways."""
    render = FORMATS[name].render
    assert render
    for part, place in zip(*placed, strict=True):
        text = next(islice(render(part.tagged, place=place), way, None), None)
        if text is None:
            return False
        if not place.sentences:
            file.seek(0)
            file.truncate()
        file.write(writer.encoded(text))
    return True


def _is_same(written: Parts, read: Parts) -> bool:
    return all(a == b for a, b in zip_longest(_sentences(written), _sentences(read)))


def _sentences(parts: Parts) -> Iterator[object]:
    """Each one's words and tags, and whether it opens a document. Last, the scheme of any tags."""
    schemes = set()
    for tagged, continues in parts:
        opens = np.diff(tagged.corpus.document_of_sentence, prepend=continues - 1) > 0
        yield from zip(tagged, opens.tolist(), strict=True)
        if has_tags(tagged):
            schemes.add(tagged.scheme)
    yield schemes


def _metadata(parts: Parts) -> Iterator[Metadata]:
    for tagged, continues in parts:
        yield from tagged.corpus.metadata[continues:]
