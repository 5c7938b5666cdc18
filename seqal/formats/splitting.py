"""Splitting raw text into words and sentences, in any script and with no model."""

from collections.abc import Sequence
from itertools import chain, pairwise

import regex

from seqal.formats.tokenizing import (
    ABBREVIATIONS,
    LONGEST_USUAL_SENTENCE,
    SENTENCE_END,
    Range,
    Sentence,
    spacy_tokenizer,
)

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
# Unlike that of `re`, this `\w` takes in combining marks, and `\X` is a whole emoji.
_LETTER = rf"[\w--[{_UNSPACED}]]"
_WORD = regex.compile(
    rf"""
      https?://[!-~]{{0,2000}}[\w/=&&\p{{ASCII}}]
    | (?:\p{{L}}\.){{2,9}} | (?:{ABBREVIATIONS}|[\p{{Lu}}\p{{Ll}}])\.(?=\s+\w)
    | (?i:[cdjlmnst]|qu|[dn]?[ae]ll)['’](?=\p{{L}}{{2}})      # l'Espagne
    | (?<=\w)['’][sS](?!\w)
    | [@\#]?{_LETTER}+
      (?: (?: [&@] | ['’](?![sS](?!\w)) | \.(?=[\p{{Ll}}\d]) | (?<=\d)[,:/](?=\d) ) {_LETTER}+ )*
    | \.{{2,50}} | -{{2,50}} | (?=\S)\X
    """,
    regex.VERBOSE | regex.VERSION1,
)
_CLOSERS = frozenset("\"'”’»)]」』）")
_WIDE_STOPS = frozenset("。！？")


def split_text(text: str, lang: str | None = None) -> list[Sentence]:
    """Punctuation is apart from words, and a script with no spaces goes by character.

    With `lang`, the words are those of spaCy's tokenizer for that language.
    """
    if not text.strip():
        return []
    if lang:
        return group_words(text, list(chain.from_iterable(spacy_tokenizer(lang)(text))))
    return group_words(text, [word.span() for word in _WORD.finditer(text) if word[0].strip()])


def group_words(text: str, words: Sequence[Range]) -> list[Sentence]:
    """A sentence ends at a blank line, or at a stop or a line break with no lower case after."""
    sentences = [[words[0]]] if words else []
    stop = ""
    for (start, end), following in pairwise(words):
        word, gap, after = text[start:end], text[end : following[0]], text[following[0]]
        if word not in _CLOSERS:
            stop = word if SENTENCE_END.match(word) else ""
        # In text that is all in lower case, a sentence would otherwise never end.
        may_open = not after.islower() or len(sentences[-1]) > LONGEST_USUAL_SENTENCE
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
