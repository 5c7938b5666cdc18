"""Finding phrases in a sentence, however either was split into words."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

type Pieces = tuple[str, ...]

# From Thai on, most scripts are split into words in many ways, so they go by character. The gap
# in that range is the accented letters of Latin and Greek.
_PIECE = re.compile(r"[^\W\u0e00-\u1dff\u2000-\U0010ffff]+|\S")


class Match(NamedTuple):
    """Some whole words of a sentence, that differ from `phrase` in letter case at most."""

    start: int
    end: int
    phrase: Pieces
    written: Pieces

    @property
    def is_exact(self) -> bool:
        return self.phrase == self.written


def pieces_of(text: str) -> Pieces:
    """The same for `St. Louis` and `St . Louis`, but not for `as a` and `asa`."""
    return tuple(_PIECE.findall(unicodedata.normalize("NFKC", text).replace("’", "'")))


class Phrases:
    def __init__(self, phrases: Iterable[Pieces]) -> None:
        self._spellings: dict[Pieces, list[Pieces]] = {}
        for phrase in phrases:
            self._spellings.setdefault(_folded(phrase), []).append(phrase)
        self._beginnings = {key[:n] for key in self._spellings for n in range(1, len(key) + 1)}

    def find(self, words: Sequence[str]) -> Iterator[Match]:
        """Every match, overlapping or not, from left to right."""
        pieces = [pieces_of(word) for word in words]
        for start in range(len(words)):
            written: Pieces = ()
            for last in range(start, len(words)):
                written += pieces[last]
                if (key := _folded(written)) not in self._beginnings:
                    break
                for phrase in self._spellings.get(key, ()) if pieces[last] else ():
                    yield Match(start, last + 1, phrase, written)


def _folded(pieces: Pieces) -> Pieces:
    return tuple(map(str.casefold, pieces))
