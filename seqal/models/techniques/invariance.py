"""Learning from copies of sentences, by their answers or by agreeing with the originals."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from seqal.models.feeding import Course
from seqal.models.techniques.copies import Copies
from seqal.models.techniques.term import Step, Term


class _AnsweredCopies(Term):
    def __init__(self, course: Course, copies: Copies) -> None:
        super().__init__(course)
        self._annotations = copies.annotated(course.annotations)
        words = np.flatnonzero(self._annotations.known)
        self._feed = course.feed(course.features.of(copies.corpus), words) if len(words) else None

    def forward(self, step: Step) -> Tensor | float:
        if self._feed is None:
            return 0
        batch = next(self._feed)
        loss = self.course.loss(batch, self.course.hidden(batch), self._annotations)
        return self.course.config.augmentation.weight * loss


class Augmentation(_AnsweredCopies):
    def __init__(self, course: Course) -> None:
        known, config = course.annotations, course.config
        super().__init__(course, Copies.of(known, known.answered, config.augmentation, config.seed))


class Alone(_AnsweredCopies):
    """A model that has seen sentences only in documents leans on context that may not come."""

    def __init__(self, course: Course) -> None:
        corpus, answered = course.annotations.corpus, course.annotations.answered
        # In order of hash, so that a few new answers leave most of the copies encoded.
        ordered = answered[np.argsort(corpus.sentence_keys[answered], stable=True)]
        fits = np.cumsum(corpus.sizes_of(ordered)) <= course.config.augmentation.alone_words
        super().__init__(course, Copies.exact(corpus, np.sort(ordered[fits])))


class Consistency(Term):
    """A copy should give what its original gives, answered or not (Namysl et al. 2020)."""

    def __init__(self, course: Course) -> None:
        super().__init__(course)
        config = course.config
        # Each word of a copy must have its own original.
        noise = config.augmentation.model_copy(update={"copies": 1, "swap": 0})
        sentences = course.sample(config.consistency.words)
        copies = Copies.of(course.annotations, sentences, noise, config.seed)
        course.features.encode(sentences)
        self._origins = copies.origins
        self._feed = course.feed(course.features.of(copies.corpus), np.arange(len(copies.origins)))

    def forward(self, step: Step) -> Tensor | float:
        course, batch = self.course, next(self._feed)
        network, settings = course.network, course.config.consistency
        origins = self._origins[batch.words]
        units = course.features.units(np.unique(origins))
        with torch.no_grad():
            clean = network.encoder(course.features.take(units.words), units.runs, None).float()
            clean = clean[np.searchsorted(units.words, origins)]
        noisy = course.hidden(batch)
        if settings.of == "hidden":
            gap = (1 - functional.cosine_similarity(noisy, clean)).mean()
        else:
            target = network.decoder(clean).detach().softmax(1)
            gap = functional.cross_entropy(network.decoder(noisy), target)
        # An untrained network's view of the originals is worth nothing.
        return settings.weight * min(1, 2 * step.done) * gap
