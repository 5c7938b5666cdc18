"""Confident predictions on the pool as low-weight labels, which last for one training."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from torch import Tensor

from seqal.annotations import Annotations
from seqal.models.feeding import Batch, Course
from seqal.models.techniques.term import Step, Term
from seqal.runs import Runs

# The network first learns from the answers alone, and then labels the pool at these points.
_LABELLED_AT = (0.4, 0.7)
# CEAL's allowance for doubt is half as large by this many answered words.
_CEAL_HALF_WORDS = 10_000


class SelfTraining(Term):
    def __init__(self, course: Course) -> None:
        super().__init__(course)
        course.features.encode(course.sample(course.config.self_training.words))
        self._due = list(_LABELLED_AT)
        self._lesson: tuple[Iterator[Batch], Annotations] | None = None

    def forward(self, step: Step) -> Tensor | float:
        course = self.course
        if self._due and step.done >= self._due[0]:
            del self._due[0]
            guessed = confident_tags(course)
            words = np.flatnonzero(guessed.known & ~course.annotations.known)
            self._lesson = (course.feed(course.features, words), guessed) if len(words) else None
        if self._lesson is None:
            return 0
        batch = next(self._lesson[0])
        loss = course.loss(batch, course.hidden(batch), self._lesson[1])
        return course.config.self_training.weight * loss


def confident_tags(course: Course) -> Annotations:
    """The answers, and the network's surest tags for a sample of the rest."""
    settings, known = course.config.self_training, course.annotations
    sentences = course.sample(settings.words)
    if not len(sentences):
        return known
    words = known.corpus.words_of(sentences)
    runs = Runs.of_sentences(np.diff(known.corpus.sentence_bounds)[sentences])
    scores = course.network.score(course.features, words)
    marginals, path, _ = course.network.decoder.infer(scores, runs, known.evidence(words))
    chances, doubt = marginals[np.arange(len(path)), path], 1 - settings.confidence
    for span in known.spans:  # A guess must not overrule a yes-no answer.
        chances[slice(*np.searchsorted(words, span))] = -1
    # An entity is taken whole or not at all. CEAL (Wang et al. 2017) takes whole sentences.
    firsts = np.flatnonzero(~known.tagset.continues[path])
    if settings.method == "ceal":
        firsts, doubt = runs.bounds[:-1], doubt / (1 + known.words_labelled / _CEAL_HALF_WORDS)
    least = np.repeat(np.minimum.reduceat(chances, firsts), np.diff(firsts, append=len(path)))
    taken = (least >= 1 - doubt) & ~known.known[words]
    tags = known.tags.copy()
    tags[words[taken]] = path[taken]
    return replace(known, tags=tags)
