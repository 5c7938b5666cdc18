"""The labels of a project in which a crowd answers."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from seqal.annotations import NOT_KNOWN, Annotations
from seqal.config import ADJUSTABLE, Config
from seqal.corpus import Indices
from seqal.errors import ProjectError
from seqal.files import staged
from seqal.partial_tags import overlaid, without
from seqal.store.history import History

if TYPE_CHECKING:
    from seqal.annotators.crowd import Aggregate, Votes
    from seqal.models.features import Features


@dataclass(frozen=True)
class Aggregator:
    """Each result is kept in `cache` until the votes change, as one may take ten trainings."""

    history: History
    config: Config
    features: Callable[[], Features]
    cache: Path

    def __call__(self, own: Annotations) -> Annotations:
        """`own` is each sentence's labels before any votes are counted."""
        history, method = self.history, self.config.crowd.method
        sentences = np.array(history.answers.sentences, np.int64)
        voted = {one: words for one in sentences.tolist() if (words := history.voted_on(one))}
        if not voted:
            return own
        # Answers that models are scored on must owe nothing to a model, or to training answers.
        is_apart = np.isin(sentences, history.blind if method == "bootstrap" else history.holdout)
        aggregate, tags = own.tags.copy(), own.tags.copy()
        for name, part, how in (
            ("pool", sentences[~is_apart], method),
            ("apart", sentences[is_apart], "majority"),
        ):
            if len(part):
                aggregate[history.pool.words_of(part)] = self._tags(name, part, how)
        for sentence, words in voted.items():
            start, end = history.pool.sentence_bounds[sentence : sentence + 2].tolist()
            row = aggregate[start:end].tolist()
            chosen = {word: row[word] for word in words if row[word] != NOT_KNOWN}
            merged = overlaid(
                [chosen, without(history.resolution(sentence).tags, words)], own.tagset
            )
            tags[start:end] = [merged.get(word, NOT_KNOWN) for word in range(end - start)]
        return replace(own, tags=tags)

    def table(self, method: str) -> Aggregate:
        from seqal.annotators.crowd.settling import votes_on

        history = self.history
        votes = votes_on(history, np.setdiff1d(history.answers.sentences, history.holdout))
        if not len(votes.word):
            raise ProjectError("the project has no answers to aggregate")
        return self._aggregate(votes, method)

    def _tags(self, name: str, sentences: Indices, method: str) -> Indices:
        from seqal.annotators.crowd.settling import votes_on, with_rulings_closed

        votes, words = votes_on(self.history, sentences), self.history.pool.words_of(sentences)
        if not len(votes.word):
            return np.asarray(votes.rulings.tags[words])
        settings = self.config.model_dump(exclude=set(ADJUSTABLE))
        key = hashlib.sha256(repr((method, settings, votes.rulings.digest)).encode())
        for part in (sentences, votes.worker, votes.word, votes.tag):
            key.update(part.tobytes())
        path = self.cache / f"aggregate-{name}-{key.hexdigest()[:16]}.npy"
        with suppress(OSError, ValueError, EOFError):
            return np.asarray(np.load(path))
        tags = with_rulings_closed(self._aggregate(votes, method).to_annotations(), votes).tags
        with suppress(OSError):  # The folder may be read-only, and nothing depends on this.
            for outdated in self.cache.glob(f"aggregate-{name}-*"):
                outdated.unlink()
            with staged(path) as draft, draft.open("wb") as file:
                np.save(file, tags[words])
        return np.asarray(tags[words])

    def _aggregate(self, votes: Votes, method: str) -> Aggregate:
        from seqal.annotators.crowd import aggregate

        if method != "bootstrap":
            return aggregate(votes, method)
        from seqal.annotators.crowd.teacher import teacher_on

        return aggregate(
            votes, method, teacher_on(self.features(), self.config, self.history.blind)
        )
