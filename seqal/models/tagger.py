"""A trained model: a featurizer, a head and its labels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from seqal import progress
from seqal.annotations import Annotations
from seqal.config import Config
from seqal.corpus import Corpus, Indices
from seqal.errors import ModelError
from seqal.files import StrPath
from seqal.metrics import Scores, score
from seqal.models import saving
from seqal.models.features import SHARD_WORDS, Features, Featurizer
from seqal.models.head import Head
from seqal.models.posterior import Posterior
from seqal.models.training import train
from seqal.runs import Runs, chunks
from seqal.tagged import TaggedCorpus
from seqal.tagset import TagSet

# Few enough that their features stay in the processor's cache.
_SCORED_AT_ONCE = 2048


@dataclass(frozen=True, eq=False, repr=False)
class Tagger:
    config: Config
    tagset: TagSet
    featurizer: Featurizer
    head: Head

    @classmethod
    def fit(
        cls,
        features: Features,
        annotations: Annotations,
        config: Config,
        source: "Tagger | None" = None,
    ) -> "Tagger":
        """Train a new head. With a `source`, start from its head, matching labels by name."""
        head = Head(features.featurizer.width, annotations.tagset, config)
        rate = config.training.learning_rate
        if source:
            head.start_from(source.head)
            rate = config.training.warm_start_learning_rate
        if annotations.words_labelled:
            train(head, features, annotations, config, rate)
        return cls(config, annotations.tagset, features.featurizer, head)

    @classmethod
    def load(cls, path: StrPath) -> "Tagger":
        card, tensors = saving.read_card(Path(path)), saving.read_tensors(Path(path))
        try:
            featurizer = Featurizer.from_tensors(card.config, tensors["features"])
            head = Head(featurizer.width, card.tagset, card.config)
            head.load_state_dict(tensors["head"])
        except (KeyError, RuntimeError) as error:
            raise ModelError(
                f"{path}: the weights do not fit the labels and settings in {saving.CARD}; "
                "restore that file, or train the model again"
            ) from error
        return cls(card.config, card.tagset, featurizer, head)

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        tensors = {"features": self.featurizer.tensors(), "head": self.head.state_dict()}
        saving.write(Path(path), saving.Card(self.config, self.tagset), tensors, overwrite)

    def __repr__(self) -> str:
        return f"<Tagger of {list(self.tagset.labels)} on {self.config.encoder.name}>"

    @torch.no_grad()
    def posterior(
        self, features: Features, sentences: Indices, annotations: Annotations | None = None
    ) -> Posterior:
        features.encode(sentences)
        words = features.corpus.words_of(sentences)
        runs = Runs.of_sentences(np.diff(features.corpus.sentence_bounds)[sentences])
        emissions = np.empty((len(words), len(self.tagset)), np.float32)
        for part in chunks(runs.lengths, _SCORED_AT_ONCE):
            part_runs, rows = runs.take(part)
            emissions[rows] = self.head(features.take(words[rows]), part_runs).numpy()
        evidence = annotations.evidence(words) if annotations else None
        return Posterior(self.head.crf, emissions, runs, evidence)

    def tag(self, sentences: Iterable[Sequence[str]] | Corpus | TaggedCorpus) -> list[list[str]]:
        """One tag a word. Each list of words stands alone; a corpus's documents give context."""
        if isinstance(sentences, Corpus | TaggedCorpus):
            corpus = sentences if isinstance(sentences, Corpus) else sentences.corpus
            return self.tag_corpus(corpus).sentence_tags()
        given = list(sentences)
        rows = iter(self.tag(Corpus.from_sentences(words for words in given if len(words))))
        return [next(rows) if len(words) else [] for words in given]

    def tag_corpus(self, corpus: Corpus, features: Features | None = None) -> TaggedCorpus:
        """Tag a corpus, a part at a time. `features` are its cached features, if it has any."""
        passages = features.passages if features else self.featurizer.passages(corpus)
        path = np.empty(len(corpus.words), np.int64)
        # Passages of like size make fuller batches.
        order = np.argsort(passages.sizes, stable=True)
        with progress.task("Tagging", len(corpus.words)) as advance:
            for part in chunks(passages.sizes[order], SHARD_WORDS):
                sentences = passages.sentences(order[part])
                held = features or Features(passages, self.featurizer, None)
                best = self.posterior(held, sentences).best_path
                path[corpus.words_of(sentences)] = best
                advance(len(best))
        tags = tuple(self.tagset.tags[tag] for tag in path.tolist())
        return TaggedCorpus(corpus, tags, self.tagset.scheme)

    def evaluate(self, truth: TaggedCorpus, features: Features | None = None) -> Scores:
        truth.require_tags(self.tagset.scheme, "the test text")
        predicted = self.tag_corpus(truth.corpus, features)
        return score(truth.sentence_tags(), predicted.sentence_tags(), self.tagset.scheme)
