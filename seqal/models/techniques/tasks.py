"""A second decoder, for another tag column or corpus, that shares the encoder."""

from functools import lru_cache
from pathlib import Path

import numpy as np
from torch import Tensor

from seqal import formats
from seqal.annotations import Annotations
from seqal.config import split_task
from seqal.errors import InputError
from seqal.models.features import sample_sentences
from seqal.models.feeding import Course
from seqal.models.network import new_decoder
from seqal.models.techniques.term import Step, Term
from seqal.tagged import TaggedCorpus


class Task(Term):
    def __init__(self, course: Course, source: str) -> None:
        super().__init__(course)
        path, column = split_task(source)
        tagged = read_once(path, column)
        if not tagged.tagset.labels:
            raise InputError(f"training.tasks: {path} has no tags; name their column, as in FILE#2")
        features, self._annotations = (
            course.features.of(tagged.corpus),
            Annotations.from_tagged(tagged),
        )
        words = tagged.corpus.words_of(
            sample_sentences(features, course.config.training.task_words)
        )
        known = words[self._annotations.known[words]]
        self._feed = course.feed(
            features, known if len(known) else np.flatnonzero(self._annotations.known)
        )
        self.decoder = new_decoder(course.network.encoder.width, tagged.tagset, course.config)

    def forward(self, step: Step) -> Tensor | float:
        course, batch = self.course, next(self._feed)
        loss = course.loss(batch, course.hidden(batch), self._annotations, self.decoder)
        return course.config.training.task_weight * loss


def read_once(path: Path, column: int | None = None) -> TaggedCorpus:
    """A file that a setting names, which every round would otherwise read again."""
    return _read(path.resolve(), column, path.stat().st_mtime_ns)


@lru_cache(maxsize=4)
def _read(path: Path, column: int | None, _: int) -> TaggedCorpus:
    return formats.read(path, tag_column=column)
