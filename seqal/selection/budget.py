"""Budgets, and what a question costs in each of their units."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from seqal.config import EffortConfig
from seqal.corpus import Corpus, Indices
from seqal.errors import ConfigError, quote
from seqal.tagset import UNKNOWN, Scheme, spans_of

type Unit = Literal["words", "questions", "seconds"]

_UNITS: dict[str, tuple[Unit, int]] = {
    **dict.fromkeys(("w", "word", "words"), ("words", 1)),
    **dict.fromkeys(("q", "question", "questions"), ("questions", 1)),
    **dict.fromkeys(("s", "sec", "second", "seconds"), ("seconds", 1)),
    **dict.fromkeys(("min", "mins", "minute", "minutes"), ("seconds", 60)),
    **dict.fromkeys(("h", "hour", "hours"), ("seconds", 3600)),
}


@dataclass(frozen=True)
class Budget:
    amount: float
    unit: Unit

    @classmethod
    def parse(cls, text: str | Budget, pool_words: int) -> Budget:
        """Read `500w`, `2%` (of the pool's words), `50q`, `20min` or `2h`."""
        if isinstance(text, Budget):
            return text
        match = re.fullmatch(r"\s*(\d{1,12}(?:\.\d+)?|\.\d+)\s*([a-z]+|%)\s*", str(text).lower())
        amount, name = (float(match[1]), match[2]) if match else (0, "")
        if name == "%" and 0 < amount <= 100:
            return cls(max(1, int(pool_words * amount / 100)), "words")
        if name in _UNITS and amount > 0:
            unit, scale = _UNITS[name]
            return cls(amount * scale, unit)
        raise ConfigError(
            f"{quote(text)} is not a budget; give a number above zero and a unit: 500w (words), "
            "2% (of the pool's words, up to 100), 50q (questions), 20min or 2h"
        )


@dataclass(frozen=True)
class Costs:
    """Prices regions, given as ranges of a corpus's words."""

    corpus: Corpus
    effort: EffortConfig
    scheme: Scheme

    def words_read(self, starts: Indices, ends: Indices) -> Indices:
        """Each region and a few words on each side, inside its sentence."""
        sentences, bounds = self.corpus.sentence_of_word[starts], self.corpus.sentence_bounds
        first = np.maximum(starts - self.effort.context_words, bounds[sentences])
        return np.asarray(
            np.minimum(ends + self.effort.context_words, bounds[sentences + 1]) - first
        )

    def of(
        self, unit: Unit, starts: Indices, ends: Indices, entities: ArrayLike
    ) -> NDArray[np.float64]:
        if unit == "seconds":
            reading = self.effort.word_s * self.words_read(starts, ends)
            marking = self.effort.entity_s * np.asarray(entities)
            return np.asarray(self.effort.question_s + reading + marking)
        return np.asarray(ends - starts if unit == "words" else np.ones_like(starts), np.float64)

    def answered(self, sentence: int, tags: Sequence[str]) -> tuple[Indices, Indices, int]:
        """An answer as `of` takes it: the region that it covers, and the entities that it marks."""
        said = self.corpus.sentence_bounds[sentence] + np.flatnonzero(np.not_equal(tags, UNKNOWN))
        entities = len(spans_of(tags)) if self.scheme == "spans" else 0
        return said[:1], said[-1:] + 1, entities

    def of_answer(self, unit: Unit, sentence: int, tags: Sequence[str]) -> float:
        return float(self.of(unit, *self.answered(sentence, tags)).sum())
