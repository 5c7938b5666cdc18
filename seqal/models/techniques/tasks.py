"""A second decoder, for another tag column or corpus, that shares the encoder."""

import numpy as np
from torch import Tensor

from seqal.annotations import Annotations
from seqal.models.features import sample_sentences
from seqal.models.feeding import Course
from seqal.models.named_files import read_task
from seqal.models.network import new_decoder
from seqal.models.techniques.term import Step, Term


class Task(Term):
    def __init__(self, course: Course, source: str) -> None:
        super().__init__(course)
        tagged = read_task(source)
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
