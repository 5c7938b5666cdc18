"""What a word's spelling says outright, which a few answers cannot tease out of its vector."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

# Each trait is given several times, so that it stands out from the noise added in training.
_COPIES = 4
_STRENGTH = 2
# Most words of a text have been met before, so work on this many is kept.
REMEMBERED_WORDS = 2**16


@lru_cache(REMEMBERED_WORDS)
def _traits(word: str) -> bytes:
    traits = (
        word[0].isupper(),
        word.isupper(),
        word.islower(),
        any(map(str.isupper, word[1:])) and not word.isupper(),
        any(map(str.isdigit, word)),
        not any(map(str.isalnum, word)),
        len(word) < 3,
        len(word) > 8,
    )
    return bytes(traits)


WIDTH = _COPIES * len(_traits("a"))


def features(words: Sequence[str]) -> NDArray[np.float32]:
    """(words, WIDTH)"""
    traits = np.frombuffer(b"".join(map(_traits, words)), np.uint8).reshape(-1, WIDTH // _COPIES)
    return np.tile(traits.astype(np.float32) * _STRENGTH, _COPIES)
