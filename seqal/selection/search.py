"""Finding the sentences that hold some text, whatever its case and spacing."""

import re
import unicodedata

import numpy as np

from seqal.corpus import Corpus, Indices, distinct

# Punctuation, and the scripts that are written without spaces.
_UNSPACED = r"\W\u0e00-\u0eff\u3040-\u9fff"
_IDLE_SPACE = re.compile(f" (?=[{_UNSPACED}])|(?<=[{_UNSPACED}]) ")
_WITHIN_A_WORD = re.compile(rf"[^{_UNSPACED}]+|\S")


def sentences_with(pool: Corpus, text: str) -> Indices:
    """Only the sentences with the text's longest piece in one of their words are read."""
    wanted = _folded(text)
    if not wanted:
        return np.zeros(0, np.int64)
    piece = max(_WITHIN_A_WORD.findall(wanted), key=len)
    found = distinct(pool.sentence_of_word[pool.words_where(lambda word: piece in _plain(word))])
    if piece == wanted:
        return found
    return found[[wanted in _folded(" ".join(pool.sentence(one))) for one in found.tolist()]]


def _folded(text: str) -> str:
    """With a space only between letters or digits of a spaced script, however words were split."""
    return _IDLE_SPACE.sub("", " ".join(_plain(text).split()))


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
