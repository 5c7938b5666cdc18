"""The confusion of a project's model, from the answers that no strategy chose."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from seqal.corpus import Corpus, Indices
from seqal.duplicates import copies_among
from seqal.errors import SeqalError
from seqal.evidence.truth import Truth
from seqal.gold import trained_sentences
from seqal.project.core import Core
from seqal.store.history import History
from seqal.tagset import UNKNOWN

if TYPE_CHECKING:
    from seqal.models.confusion import Confusion
    from seqal.models.features import Features
    from seqal.models.tagger import Tagger

logger = logging.getLogger("seqal")


def with_confusion(tagger: Tagger, project: Core) -> Tagger:
    """It is measured only if the model is saved or asked for a shift, so that no round waits."""
    from seqal.models.confusion import Carried

    return replace(tagger, confusion=Carried(partial(_measure, tagger, project)))


def _measure(tagger: Tagger, project: Core) -> Confusion | None:
    from seqal.models.confusion import Confusion
    from seqal.models.holding_back import is_cheap

    if not is_cheap(tagger.config):
        return None
    try:
        with project._reading() as history:
            if history.labels.tagset != tagger.tagset:
                return None
            parts = list(_counts(tagger, project, history))
    except (SeqalError, OSError) as error:  # The model is whole, even if its project has gone.
        logger.warning(f"`seqal shift` will need --held-out for this model: {error}")
        return None
    return Confusion.of(np.sum(parts, axis=0)) if parts else None


def _counts(tagger: Tagger, project: Core, history: History) -> Iterator[Indices]:
    from seqal.models.holding_back import counts_on, may_be_random, stand_in

    def features_of(corpus: Corpus) -> Features:
        return tagger.featurizer.features(corpus, project._cache)

    for tagged in filter(None, map(history.held_out, ("test", "dev"))):
        if may_be_random(tagged):
            is_trained = copies_among(tagged.corpus, history.pool, trained_sentences(history))
            if len(new := np.flatnonzero(~is_trained)):
                yield counts_on(tagger, features_of(tagged.corpus), new, tagged.select(new).tags)
    sentences, tags = _whole(Truth.of(history, history.holdout, history.audited))
    if tags:
        yield counts_on(tagger, features_of(history.pool), sentences, tags)
    sentences, tags = _whole(Truth.of(history, history.audited))
    if tags and (history.unaudited.taught.any() or tagger.source):
        # The model itself has learned from the audit.
        features = features_of(history.pool)
        yield counts_on(stand_in(tagger, features, history.unaudited), features, sentences, tags)


def _whole(truth: Truth) -> tuple[Indices, list[str]]:
    """The sentences that were answered with every label in force, and their tags."""
    kept = {
        one: tags
        for one, tags in sorted(truth.tags.items())
        if not truth.unseen[one] and UNKNOWN not in tags
    }
    return np.fromiter(kept, np.int64), list(chain.from_iterable(kept.values()))
