"""What the lines and paragraphs of plain text say of its sentences and documents."""

import re
from itertools import chain, pairwise
from typing import NamedTuple

from seqal.formats.tokenizing import SENTENCE_END

_LINE = re.compile(r"([^\r\n]*)(?:\r\n|\r|\n|$)")
_WRAP_WIDTHS = range(30, 133)


class Passage(NamedTuple):
    """A stretch of the text that no sentence crosses: a line, or lines that were wrapped."""

    start: int
    end: int


type Paragraphs = list[list[Passage]]


def passages_of(text: str) -> Paragraphs:
    """The passages of each document: a paragraph or, with no blank lines, a single passage."""
    paragraphs = paragraphs_of(text)
    return documents_among(text, paragraphs, wrap_width(text, paragraphs), len(paragraphs) > 1)


def paragraphs_of(text: str) -> Paragraphs:
    """The lines between blank ones."""
    paragraphs: list[list[Passage]] = [[]]
    for match in _LINE.finditer(text):
        if line := match[1].rstrip():
            paragraphs[-1].append(Passage(match.start(), match.start() + len(line)))
        elif paragraphs[-1]:
            paragraphs.append([])
    return [paragraph for paragraph in paragraphs if paragraph]


def documents_among(
    text: str, paragraphs: Paragraphs, width: int | None, has_blank_lines: bool
) -> Paragraphs:
    if width:
        paragraphs = [_unwrapped(text, paragraph, width) for paragraph in paragraphs]
    return paragraphs if has_blank_lines else [[one] for one in chain.from_iterable(paragraphs)]


def wrap_width(text: str, paragraphs: Paragraphs) -> int | None:
    """The width at which the text was wrapped, if its line ends fall inside sentences."""
    breaks = list(chain.from_iterable(map(pairwise, paragraphs)))
    if not breaks:
        return None
    lengths = sorted(line.end - line.start for line, _ in breaks)
    width = lengths[len(lengths) * 9 // 10]
    full = [(line, after) for line, after in breaks if _is_full(text, line, after, width)]
    unfinished = [after for line, after in full if not _ends_sentence(text, line)]
    lower_case = sum(text[after.start : after.end].lstrip()[0].islower() for after in unfinished)
    finished = sum(_ends_sentence(text, paragraph[-1]) for paragraph in paragraphs)
    is_wrapped = (
        width in _WRAP_WIDTHS
        and len(full) >= 0.7 * len(breaks)
        and len(unfinished) >= 0.5 * len(full)
        and lower_case >= 0.3 * len(unfinished)
        and finished >= 0.5 * len(paragraphs)
    )
    return width if is_wrapped else None


def _unwrapped(text: str, lines: list[Passage], width: int) -> list[Passage]:
    passages = lines[:1]
    for line, after in pairwise(lines):
        if _is_full(text, line, after, width):
            passages[-1] = passages[-1]._replace(end=after.end)
        else:
            passages.append(after)
    return passages


def _is_full(text: str, line: Passage, after: Passage, width: int) -> bool:
    """Whether the next line's first word would hardly have fitted on this one."""
    next_word = text[after.start : after.end].split(maxsplit=1)[0]
    return line.end - line.start + len(next_word) >= 0.85 * width


def _ends_sentence(text: str, line: Passage) -> bool:
    return SENTENCE_END.search(text[max(line.start, line.end - 20) : line.end]) is not None
