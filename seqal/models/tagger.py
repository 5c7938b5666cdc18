"""A trained model: a featurizer, a network and its labels."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from seqal import progress
from seqal.annotations import Annotations
from seqal.config import Config
from seqal.corpus import Corpus, Indices
from seqal.errors import ModelError
from seqal.files import StrPath
from seqal.formats import is_dataset
from seqal.formats.given import Text, as_tagged
from seqal.gold import Gold
from seqal.metrics import Scores
from seqal.models import hub, saving
from seqal.models.beliefs import Beliefs
from seqal.models.cached import SHARD_WORDS, CachedFeaturizer
from seqal.models.confusion import Carried
from seqal.models.encoders.tuned import TunedEncoder
from seqal.models.features import Features, Featurizer, pack, unpack
from seqal.models.network import Network, featurizer_from
from seqal.models.posterior import Posterior
from seqal.models.raw import Entity, RawTexts, tokenizer_language
from seqal.models.sampling import Drawing, Sample, sample
from seqal.models.sizing import with_best_size, with_size_of
from seqal.models.text import TextFeaturizer
from seqal.models.training import Lesson, train
from seqal.models.transformer import Transformer, forget_loaded
from seqal.runs import Runs, chunks
from seqal.tagged import TaggedCorpus
from seqal.tagset import TagSet

logger = logging.getLogger("seqal")

_PRETRAINED = "encoder.pretrained."


@dataclass(frozen=True, eq=False, repr=False)
class Tagger:
    """`source` is the model that it started from, if that is at hand.

    `language` chooses how raw text is split. It names the rules that split the text it learned
    from or, if that came as words, the language of that text.
    """

    config: Config
    tagset: TagSet
    featurizer: Featurizer
    network: Network
    source: Tagger | None = None
    language: str = hub.ANY_LANGUAGE
    confusion: Carried = field(default_factory=Carried)

    @classmethod
    def fit(
        cls,
        features: Features,
        annotations: Annotations,
        config: Config,
        source: Tagger | None = None,
        lesson: Lesson | None = None,
        dev: tuple[Gold, Features] | None = None,
    ) -> Tagger:
        """Train a new network, or a copy of `source`'s. `dev` picks the best one along the way."""
        if source:
            config = with_size_of(source.network.weights(), config)
        else:
            config = with_best_size(features, annotations, config)
        network = Network(features.featurizer, annotations.tagset, config)
        tagger = cls(config, annotations.tagset, features.featurizer, network, source)
        lesson = lesson or Lesson()
        if source:
            network.start_from(source.network)
        if dev:
            lesson = replace(lesson, judge=lambda: tagger.evaluate(*dev).f1)
        if annotations.taught.any():
            train(network, features, annotations, config, lesson)
        return tagger

    @classmethod
    def load(cls, path: StrPath) -> Tagger:
        card, tensors = saving.read_card(Path(path)), saving.read_tensors(Path(path))
        try:
            for name, value in unpack(tensors["card"]["essentials"]).items():
                if card.essentials.get(name, value) != value:
                    raise ModelError(
                        f"{path}: the weights do not fit {saving.CARD}, as they were trained with "
                        f"{name} {value}; restore that file, or train the model again"
                    )
            if card.holds_encoder:
                forget_loaded()  # Two tunings of one encoder can have the same fingerprint.
            featurizer = featurizer_from(card.config, tensors["features"])
            network = Network(featurizer, card.tagset, card.config)
            held = network.weights().items() if card.holds_encoder else ()
            tuned = {name: one for name, one in held if name.startswith(_PRETRAINED)}
            network.load_weights(tensors["network"] | tuned)
            confusion = Carried.from_tensors(tensors["confusion"])
        except (KeyError, RuntimeError) as error:
            raise ModelError(
                f"{path}: the weights do not fit the labels and settings in {saving.CARD}; "
                "restore that file, or train the model again"
            ) from error
        tagger = cls(card.config, card.tagset, featurizer, network, None, card.language, confusion)
        if card.holds_encoder:
            tagger.transformer()  # Read it now, so that the folder is needed no longer.
        return tagger

    def save(self, path: StrPath, *, overwrite: bool = False, with_encoder: bool = False) -> None:
        """`with_encoder` copies the transformer in too, so that the model needs no download.

        One from a local folder is always copied, so that the model needs no path.
        """
        with_encoder |= self.config.encoder.is_local
        if isinstance(self.featurizer, TextFeaturizer) and self.featurizer.vocabulary:
            logger.warning(
                "This model comes from one in format 1, and still lists the words of that one's "
                "pool. For a model without them, train again with no warm start."
            )
        card, weights = saving.Card(self.config, self.tagset, self.language), self.network.weights()
        with saving.new_folder(Path(path), overwrite) as folder:
            if with_encoder and (transformer := self.transformer()):
                transformer.save(folder / saving.ENCODER)
                pinned = {"encoder.revision": hub.folder_revision(folder / saving.ENCODER)}
                card = replace(card, config=self.config.updated(pinned), holds_encoder=True)
                weights = {n: one for n, one in weights.items() if not n.startswith(_PRETRAINED)}
            tensors = {"features": self.featurizer.tensors(), "network": weights}
            tensors["confusion"] = self.confusion.tensors()
            saving.write(folder, card, tensors | {"card": {"essentials": pack(card.essentials)}})

    def transformer(self) -> Transformer | None:
        """The transformer that it runs, if it runs one. A frozen one is loaded on first use."""
        if isinstance(self.featurizer, CachedFeaturizer):
            return self.featurizer.encoder
        encoder = self.network.encoder
        return encoder.transformer if isinstance(encoder, TunedEncoder) else None

    def require_own_gazetteer(self, config: Config) -> None:
        """Before training on from it with these settings, which would ignore an edited list."""
        if isinstance(self.featurizer, CachedFeaturizer):
            self.featurizer.gazetteer.require_same(config.head.gazetteer)

    def __repr__(self) -> str:
        return f"<Tagger of {list(self.tagset.labels)}: {self.config.description}>"

    def posterior(
        self, features: Features, sentences: Indices, annotations: Annotations | None = None
    ) -> Posterior:
        words = features.corpus.words_of(sentences)
        runs = Runs.of_sentences(np.diff(features.corpus.sentence_bounds)[sentences])

        def draw(words: Indices, drawing: Drawing) -> Iterator[Sample]:
            known = annotations or Annotations.empty(features.corpus, self.tagset)
            return sample(self, features, known, words, drawing)

        evidence = annotations.evidence(words) if annotations else None
        scores = self.network.score(features, words)
        return Posterior(self.network, features, words, scores, runs, evidence, draw)

    def tag(self, sentences: Text) -> list[list[str]]:
        """One tag a word. Each list of words stands alone; a corpus's documents give context."""
        if isinstance(sentences, Corpus | TaggedCorpus) or is_dataset(sentences):
            return self.tag_corpus(as_tagged(sentences).corpus).sentence_tags()
        given = list(sentences)
        rows = iter(self.tag(Corpus.from_sentences(words for words in given if len(words))))
        return [next(rows) if len(words) else [] for words in given]

    def tag_corpus(self, corpus: Corpus, features: Features | None = None) -> TaggedCorpus:
        """Tag a corpus, a part at a time. `features` are its cached features, if it has any."""
        path = np.empty(len(corpus.words), np.int64)
        for posterior in self.posteriors(features or self.featurizer.features(corpus)):
            path[posterior.words] = posterior.best_path
        tags = tuple(self.tagset.tags[tag] for tag in path.tolist())
        return TaggedCorpus(corpus, tags, self.tagset.scheme, predicted=True)

    def beliefs(self, corpus: Corpus, known: Annotations | None = None) -> Beliefs:
        """The spans that `tag_corpus` gives, with their chances. They keep to what is `known`."""
        posteriors = self.posteriors(self.featurizer.features(corpus), known)
        return Beliefs.gather(posteriors, len(corpus.words), self.tagset)

    def predict(self, texts: Iterable[str], lang: str | None = None) -> list[list[Entity]]:
        """Each raw string's entities or, for plain tags, its words. `lang` names the tokenizer."""
        raw = RawTexts.split(texts, lang or tokenizer_language(self.language))
        return raw.entities(self.beliefs(raw.corpus))

    def evaluate(self, truth: Text | Gold, features: Features | None = None) -> Scores:
        """Score on the labels that the model and the text share."""
        if not isinstance(truth, Gold):
            truth = Gold.checked(as_tagged(truth), self.tagset)
        return truth.score(self.tag_corpus(truth.tagged.corpus, features))

    def posteriors(
        self, features: Features, known: Annotations | None = None
    ) -> Iterator[Posterior]:
        """A whole corpus, a part at a time. A part's features are freed when the next is asked."""
        passages = features.passages
        # Passages of like size make fuller batches.
        order = np.argsort(passages.sizes, stable=True)
        with progress.task("Tagging", len(features.corpus.words)) as advance:
            for part in chunks(passages.sizes[order], SHARD_WORDS):
                posterior = self.posterior(features, passages.sentences(order[part]), known)
                yield posterior
                features.forget()
                advance(len(posterior.words))
