"""Features that say which of a gazetteer's phrases each word is in."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from seqal.formats.kind_lists import read_own_entries
from seqal.formats.phrase_lists import Entry
from seqal.models.kernels import Floats
from seqal.phrases import Phrases, Pieces, pieces_of

# For each kind of phrase: a match begins here, goes on here, ends here, and has the listed case.
_TRAITS = 4
# Far above the noise added in training, so that a few answers can find them.
_STRENGTH = 6


@dataclass(frozen=True)
class GazetteerFeatures:
    entries: tuple[Entry, ...] = ()

    @classmethod
    def read(cls, path: str) -> "GazetteerFeatures":
        return cls(tuple(dict.fromkeys(read_own_entries(Path(path)))) if path else ())

    @cached_property
    def width(self) -> int:
        return _TRAITS * len({kind for _, kind in self.entries})

    @cached_property
    def _index(self) -> tuple[Phrases, dict[Pieces, set[int]]]:
        numbers: dict[str, int] = {}
        kinds = defaultdict(set)
        for phrase, kind in self.entries:
            kinds[pieces_of(phrase)].add(numbers.setdefault(kind, len(numbers)))
        return Phrases(kinds), kinds

    def __call__(self, sentences: Sequence[Sequence[str]]) -> Floats:
        """(words, width)"""
        found = np.zeros((sum(map(len, sentences)), self.width // _TRAITS, _TRAITS), np.float32)
        (phrases, kinds), first = self._index, 0
        for words in sentences if self.entries else ():
            for match in phrases.find(words):
                for kind in kinds[match.phrase]:
                    traits = found[first + match.start : first + match.end, kind]
                    traits[0, 0] = traits[1:, 1] = traits[-1, 2] = _STRENGTH
                    if match.is_exact:
                        traits[:, 3] = _STRENGTH
            first += len(words)
        return found.reshape(len(found), self.width)
