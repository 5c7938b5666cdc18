"""Features that say which of a gazetteer's phrases each word is in."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from seqal.errors import ConfigError
from seqal.formats.phrase_lists import Entry
from seqal.models.kernels import Floats
from seqal.models.named_files import read_gazetteer
from seqal.phrases import Phrases, Pieces, pieces_of

# For each kind of phrase: a match begins here, goes on here, ends here, and has the listed case.
_TRAITS = 4
# Far above the noise added in training, so that a few answers can find them.
_STRENGTH = 6


@dataclass(frozen=True)
class GazetteerFeatures:
    entries: tuple[Entry, ...] = ()

    @classmethod
    def read(cls, path: str) -> GazetteerFeatures:
        return cls(read_gazetteer(path) if path else ())

    def require_same(self, path: str) -> None:
        """Weights fit the list that they learned from. The copy serves if the file has gone."""
        if path and Path(path).exists() and set(read_gazetteer(path)) != set(self.entries):
            raise ConfigError(
                f"head.gazetteer: {path} has changed since the model that training starts from "
                "learned it; rename the file, and that model's own copy is used, or give the new "
                "name as head.gazetteer to `seqal init` or `seqal train` to learn the new list"
            )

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
