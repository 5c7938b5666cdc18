"""Splitting raw text into sentences of words, in any script and with no model."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise

from seqal.formats.passages import Paragraphs, passages_of
from seqal.formats.tokenizing import SENTENCE_END, Range, Sentence, is_tokenised, split_words

_LONGEST_USUAL_SENTENCE = 120
_CLOSERS = frozenset("\"'”’»)]」』）")
_WIDE_STOPS = frozenset("。！？")


def split_text(text: str, lang: str | None = None) -> list[Sentence]:
    """The sentences of one document, such as a cell of a sheet."""
    return group_words(text, split_words(text, lang))


def split_plain_text(text: str, lang: str | None = None) -> Iterator[list[Sentence]]:
    """The documents of a text whose lines and paragraphs are all that marks them."""
    return group_plain_text(text, split_words(text, lang))


def group_plain_text(text: str, words: Sequence[Range]) -> Iterator[list[Sentence]]:
    """As `split_plain_text`, for words that are given."""
    return group_passages(text, words, passages_of(text), is_tokenised(text))


def group_passages(
    text: str, words: Sequence[Range], documents: Paragraphs, is_split: bool
) -> Iterator[list[Sentence]]:
    one_line = text.replace("\r", " ").replace("\n", " ")
    for passages in documents:
        sentences = []
        for start, end in passages:
            inside = words[bisect_left(words, (start, 0)) : bisect_left(words, (end, 0))]
            # Whoever split the words has most likely put one sentence on each line.
            is_one = is_split and 0 < len(inside) <= _LONGEST_USUAL_SENTENCE
            sentences += [list(inside)] if is_one else group_words(one_line, inside)
        if sentences:
            yield sentences


def group_words(text: str, words: Sequence[Range]) -> list[Sentence]:
    """A sentence ends at a blank line, or at a stop or a line break with no lower case after."""
    sentences = [[words[0]]] if words else []
    stop = ""
    for (start, end), following in pairwise(words):
        word, gap = text[start:end], text[end : following[0]]
        if gap == " " and word.isalnum():
            stop = ""
            sentences[-1].append(following)
            continue
        after = text[following[0]]
        if word not in _CLOSERS:
            stop = word if SENTENCE_END.match(word) else ""
        # In text that is all in lower case, a sentence would otherwise never end.
        may_open = not after.islower() or len(sentences[-1]) > _LONGEST_USUAL_SENTENCE
        if breaks := gap.count("\n") or gap.count("\r"):
            ends = breaks > 1 or bool(stop) or may_open
        elif gap:
            ends = bool(stop) and may_open and after not in ",;:.)"
        else:
            ends = stop in _WIDE_STOPS and after not in _CLOSERS and after not in _WIDE_STOPS
        if ends:
            sentences.append([])
            stop = ""
        sentences[-1].append(following)
    return sentences
