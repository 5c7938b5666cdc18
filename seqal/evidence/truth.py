"""Answers that a model may fairly be scored on."""

from dataclasses import dataclass

import numpy as np

from seqal.corpus import Indices
from seqal.duplicates import Lookalikes
from seqal.metrics import Scores, score
from seqal.store.history import History
from seqal.tagset import OUTSIDE, UNKNOWN, Scheme, label_of


@dataclass(frozen=True)
class Truth:
    """Each sentence's tags, its document, and the labels that were added after it was answered."""

    tags: dict[int, list[str]]
    documents: Indices
    unseen: dict[int, set[str]]
    scheme: Scheme

    @classmethod
    def of(cls, history: History, sentences: Indices, also_trained: Indices | None = None) -> Truth:
        """Those of the sentences that are answered whole, and are like none that was trained on."""
        pool, annotations = history.pool, history.annotations
        tags, unseen, sentences = {}, {}, sentences[np.isin(sentences, annotations.complete)]
        if len(sentences):
            answered = np.union1d(history.answers.sentences, history.machine_taught)
            trained = np.setdiff1d(answered, history.blind)
            lookalikes = Lookalikes(
                pool, trained if also_trained is None else np.union1d(trained, also_trained)
            )
            for sentence in (one for one in sentences.tolist() if one not in lookalikes):
                words = slice(*pool.sentence_bounds[sentence : sentence + 2])
                tags[sentence] = [
                    (*annotations.tagset.tags, UNKNOWN)[tag]
                    for tag in annotations.tags[words].tolist()
                ]
                eras = set(annotations.eras[words].tolist())
                unseen[sentence] = {label for era in eras for label in annotations.unseen[era]}
        return cls(tags, pool.document_of_sentence, unseen, annotations.tagset.scheme)

    def score(self, predicted: dict[int, list[str]]) -> Scores:
        """On the sentences that both have. A label that came later is neither right nor wrong."""
        truth, tags = [], []
        sentences = [sentence for sentence in self.tags if sentence in predicted]
        for sentence in sentences:
            given, true = predicted[sentence], self.tags[sentence]
            if unseen := self.unseen[sentence]:
                is_open = [label_of(tag, self.scheme) in unseen for tag in given]
                true = [
                    UNKNOWN if skip and (tag == OUTSIDE or self.scheme == "plain") else tag
                    for skip, tag in zip(is_open, true, strict=True)
                ]
            truth.append(true)
            tags.append(given)
        return score(truth, tags, self.scheme, self.documents[sentences].tolist())
