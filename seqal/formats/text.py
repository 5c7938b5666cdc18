"""Plain text, with no tags."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import NamedTuple

from seqal.errors import quote
from seqal.formats.draft import Draft
from seqal.formats.offsets import sources_of
from seqal.formats.reading import Reading
from seqal.formats.tokenizing import (
    SENTENCE_END,
    is_unspaced,
    spacy_tokenizer,
    split_at_white_space,
)
from seqal.formats.writing import document_openers
from seqal.tagged import TaggedCorpus

_LINE = re.compile(r"([^\r\n]*)(?:\r\n|\r|\n|$)")
_WRAP_WIDTHS = range(30, 133)


class _Passage(NamedTuple):
    """A stretch of the text that no sentence crosses, and the line on which it starts."""

    start: int
    end: int
    line: int


def read(reading: Reading) -> TaggedCorpus:
    text = reading.text
    tokenize = spacy_tokenizer(reading.lang) if reading.lang else split_at_white_space
    sentences = [
        (index, passage.line, [(passage.start + a, passage.start + b) for a, b in sentence])
        for index, document in enumerate(_documents(text))
        for passage in document
        for sentence in tokenize(text[passage.start : passage.end])
    ]
    if not sentences:
        reading.refuse_as_empty()
    sources = sources_of(text, [ranges for _, _, ranges in sentences])
    draft = Draft()
    current = -1
    for (document, line, ranges), source in zip(sentences, sources, strict=True):
        if document != current:
            draft.start_document()
            current = document
        draft.add_sentence([text[a:b] for a, b in ranges], None, [line] * len(ranges), source)
    if is_unspaced(draft.words):
        first = next(n for n, word in enumerate(draft.words) if is_unspaced([word]))
        reading.refuse(
            draft.lines[first],
            f"{quote(draft.words[first])} has no spaces between its words; "
            "name its language with --lang, such as zh, ja or th",
        )
    return draft.finish(reading)


def _documents(text: str) -> list[list[_Passage]]:
    """Paragraphs are documents; in a text with no blank lines, each passage is."""
    paragraphs: list[list[_Passage]] = [[]]
    for number, match in enumerate(_LINE.finditer(text), 1):
        if line := match[1].rstrip():
            paragraphs[-1].append(_Passage(match.start(), match.start() + len(line), number))
        elif paragraphs[-1]:
            paragraphs.append([])
    paragraphs = [paragraph for paragraph in paragraphs if paragraph]
    if width := _wrap_width(text, paragraphs):
        paragraphs = [_unwrapped(text, paragraph, width) for paragraph in paragraphs]
    return [[passage] for passage in paragraphs[0]] if len(paragraphs) == 1 else paragraphs


def _wrap_width(text: str, paragraphs: list[list[_Passage]]) -> int | None:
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


def _unwrapped(text: str, lines: list[_Passage], width: int) -> list[_Passage]:
    passages = lines[:1]
    for line, after in pairwise(lines):
        if _is_full(text, line, after, width):
            passages[-1] = passages[-1]._replace(end=after.end)
        else:
            passages.append(after)
    return passages


def _is_full(text: str, line: _Passage, after: _Passage, width: int) -> bool:
    """Whether the next line's first word would hardly have fitted on this one."""
    next_word = text[after.start : after.end].split(maxsplit=1)[0]
    return line.end - line.start + len(next_word) >= 0.85 * width


def _ends_sentence(text: str, line: _Passage) -> bool:
    return SENTENCE_END.search(text[max(line.start, line.end - 20) : line.end]) is not None


def render(tagged: TaggedCorpus) -> Iterator[str]:
    """The original text where it was kept; then, in case that splits otherwise, the words."""
    corpus = tagged.corpus
    if all(corpus.sources):
        yield "".join(corpus.source(index).text for index in range(len(corpus)))
    openers = document_openers(corpus) - {0}
    yield "".join(
        ("\n" if index in openers else "") + " ".join(words) + "\n"
        for index, words in enumerate(corpus)
    )
