"""Another seqal model as a labeler."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from seqal.annotations import NOT_KNOWN, Annotations
from seqal.annotators.job import Guess, Job
from seqal.corpus import Indices, bounds_of
from seqal.errors import ModelError
from seqal.label_maps import match_labels
from seqal.models import saving
from seqal.tagset import UNKNOWN, TagSet, label_of, no_such_label

if TYPE_CHECKING:
    from seqal.models.features import Features


class OtherModel:
    def __init__(self, folder: Path, tagset: TagSet) -> None:
        self.name, self._tagset = f"model:{folder.resolve().name}", tagset
        theirs = saving.read_card(folder).tagset
        if theirs.scheme != tagset.scheme:
            raise ModelError(
                f"{folder}: the model has {theirs.scheme} tags, and the project {tagset.scheme} "
                "tags; give a model of the same kind"
            )
        self._our_numbers = np.zeros(len(theirs), np.int64)
        names = match_labels(theirs.labels, tagset)
        for name in theirs.labels:
            if name in names:
                self._our_numbers[theirs.tags_of(name)] = tagset.tags_of(names[name])
            elif tagset.scheme == "spans" and names:
                logging.getLogger("seqal").warning(f"{folder}: its label {name} counts as O here.")
            else:
                raise ModelError(f"{folder}: {no_such_label(name, tagset)}")
        had = {*names.values(), None}
        self._never_had = [tag for tag in tagset.tags if label_of(tag, tagset.scheme) not in had]

        from seqal.models.tagger import Tagger

        self._tagger = Tagger.load(folder)
        self._features: Features | None = None

    def label(self, job: Job) -> list[Guess]:
        if not job.questions:
            return []
        pool = job.answers.corpus
        if self._features is None or self._features.corpus is not pool:
            self._features = self._tagger.featurizer.features(pool, job.cache)
        asked = [question.sentence for question in job.questions]
        sentences, places = np.unique(asked, return_inverse=True)
        posterior = self._tagger.posterior(self._features, sentences)
        numbers = self._our_numbers[posterior.best_path]
        if self._never_had:
            numbers[self._may_be_new(job.answers, posterior.words, numbers)] = NOT_KNOWN
        spellings = (*self._tagset.tags, UNKNOWN)  # NOT_KNOWN indexes the last.
        rows = np.split(numbers, bounds_of(np.diff(pool.sentence_bounds)[sentences])[1:-1])
        return [[spellings[number] for number in rows[place].tolist()] for place in places]

    def _may_be_new(
        self, answers: Annotations, words: Indices, numbers: Indices
    ) -> NDArray[np.bool_]:
        """The words that may have a label that the model never had.

        Its `O` says nothing of those labels, so it stands only for words that people have left
        outside entities elsewhere, and never given such a label.
        """
        types = answers.corpus.word_types

        def answered_as(tags: list[int]) -> NDArray[np.bool_]:
            return np.isin(types[words], types[np.isin(answers.tags, tags)])

        has_been_new = answered_as([answers.tagset.index[tag] for tag in self._never_had])
        if self._tagset.scheme == "plain":
            return has_been_new
        return np.asarray((numbers == 0) & (has_been_new | ~answered_as([0])))
