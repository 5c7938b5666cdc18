"""Finding a sentence's words in its original text."""

from collections.abc import Sequence

from seqal.corpus import Source


def align(text: str, words: Sequence[str]) -> Source | None:
    """None unless the text is just these words, with or without white space between."""
    offsets = []
    end = 0
    for word in words:
        start = text.find(word, end)
        if start < 0 or text[end:start].strip():
            return None
        end = start + len(word)
        offsets.append((start, end))
    return None if text[end:].strip() else Source(text, tuple(offsets))
