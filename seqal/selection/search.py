"""Finding the sentences that hold some text, whatever its case and spacing."""

import re
import unicodedata
from functools import lru_cache

import numpy as np

from seqal.corpus import Corpus, Indices, bounds_of

_IDLE_SPACE = re.compile(
    r" (?=[\W\u0e00-\u0eff\u3040-\u9fff])|(?<=[\W\u0e00-\u0eff\u3040-\u9fff]) "
)


def sentences_with(pool: Corpus, text: str) -> Indices:
    (joined, bounds), wanted = _searchable(pool), _folded(text)
    starts = [found.start() for found in re.finditer(re.escape(wanted), joined)] if wanted else []
    return np.unique(np.searchsorted(bounds, starts, "right") - 1)


def _folded(text: str) -> str:
    """With a space only between letters or digits of a spaced script, however words were split."""
    words = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return _IDLE_SPACE.sub("", words)


@lru_cache(1)
def _searchable(pool: Corpus) -> tuple[str, Indices]:
    lines = [_folded(" ".join(words)) + "\n" for words in pool]
    return "".join(lines), bounds_of(map(len, lines))
