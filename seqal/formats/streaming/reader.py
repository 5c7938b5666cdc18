"""Reading a file a part at a time, with the readers that read it whole."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import IO

from seqal.errors import MAX_FAULTS, InputError
from seqal.formats import whole
from seqal.formats.detect import detect, format_of_bytes, json_format
from seqal.formats.reading import EmptyError, Notes, Piece, Reading, RefusalError
from seqal.formats.registry import FORMATS
from seqal.formats.source import decoded_blocks, line_ends
from seqal.formats.streaming.cutting import pieces
from seqal.formats.streaming.parts import Part, Parts
from seqal.formats.survey import Survey

PART_SIZE = 250_000
# The format and the layout are judged from this many parts' worth at the start. A file that is no
# longer is read whole.
_HEAD_PARTS = 4
# One decision may rest on another, as a scheme does on its column, so each may take a pass.
_MOST_PASSES = 6


class _NeedsWholeError(Exception):
    """The file cannot be read in parts."""


def read_stream(reading: Reading, file: IO[bytes], name: str | None) -> Parts:
    """Every fault is raised before any part is given. `file` must be able to seek."""
    with whole.without_collection():
        with suppress(_NeedsWholeError):
            return _surveyed(reading, file, name)
        file.seek(0)
        return Parts([Part(whole.read_file(replace(reading, data=file.read()), name))])


def _surveyed(reading: Reading, file: IO[bytes], given: str | None) -> Parts:
    head, name = _head(reading, file, given)
    survey = None
    for _ in range(_MOST_PASSES):
        survey, head.notes = Survey(survey), Notes()
        faults: list[str] = []
        parts = Parts(_one_pass(head, file, name, given is None, survey, faults))
        if survey.is_settled:
            break
    else:
        raise _NeedsWholeError
    if faults:
        raise InputError(*faults)
    if not len(parts):
        reading.refuse_as_empty()
    reading.notes = head.notes
    return parts


def _head(reading: Reading, file: IO[bytes], name: str | None) -> tuple[Reading, str]:
    """The first lines of a long file, and its format."""
    file.seek(0)
    data = file.read(_HEAD_PARTS * PART_SIZE)
    name = name or format_of_bytes(reading.path, data)
    if not file.read(1) or (name and not FORMATS[name].cuts):
        raise _NeedsWholeError
    text = "".join(islice(_blocks(reading, file), _HEAD_PARTS))
    head = reading.with_text(text[: max(text.rfind("\n"), text.rfind("\r")) + 1])
    if not head.text.strip():
        raise _NeedsWholeError
    try:
        name = name or detect(head)
    except InputError:
        # JSON that is one value cannot be judged by its start.
        raise _NeedsWholeError from None
    if not FORMATS[name].cuts or FORMATS[name].is_one_piece(head):
        raise _NeedsWholeError
    return head, name


def _blocks(reading: Reading, file: IO[bytes]) -> Iterator[str]:
    file.seek(0)
    yield from decoded_blocks(file, reading.path, reading.encoding, PART_SIZE)


def _one_pass(
    head: Reading, file: IO[bytes], name: str, is_guess: bool, survey: Survey, faults: list[str]
) -> Iterator[Part]:
    lines_before, notes = 0, head.notes
    for text, ahead in pieces(_blocks(head, file), FORMATS[name].cuts, PART_SIZE):
        piece = Piece(survey, head, lines_before, ahead)
        reading = head.with_text(text, piece)
        lines_before += line_ends(text)
        # Each part remarks on all that is known so far, so the last one's remarks are the file's.
        earlier, notes.remarks = notes.remarks, []
        try:
            if is_guess and name == "jsonl" and json_format(reading) != name:
                raise _NeedsWholeError
            yield Part(FORMATS[name].read(reading), piece.continues)
        except EmptyError:
            notes.remarks = earlier
        except InputError as error:
            faults += error.faults[: MAX_FAULTS - len(faults)]
            if isinstance(error, RefusalError):
                return
