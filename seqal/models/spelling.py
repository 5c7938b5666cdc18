"""What a word's spelling says outright, which a few answers cannot tease out of its vector."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

# Each trait is given several times, so that it stands out from the noise added in training.
_COPIES = 4
_STRENGTH = 2


def _traits(word: str) -> tuple[bool, ...]:
    return (
        word[0].isupper(),
        word.isupper(),
        word.islower(),
        any(map(str.isupper, word[1:])) and not word.isupper(),
        any(map(str.isdigit, word)),
        not any(map(str.isalnum, word)),
        len(word) < 3,
        len(word) > 8,
    )


WIDTH = _COPIES * len(_traits("a"))


def features(words: Sequence[str]) -> NDArray[np.float32]:
    """(words, WIDTH)"""
    traits = {word: _traits(word) for word in set(words)}
    return np.tile(np.array([traits[word] for word in words], np.float32) * _STRENGTH, _COPIES)
