"""The spaCy component: a seqal model that tags Docs, learns from them, and saves with them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import minibatch

from seqal.annotations import Annotations
from seqal.corpus import Corpus
from seqal.errors import ConfigError, ModelError, quote
from seqal.files import StrPath
from seqal.integrations.spacy import packing
from seqal.integrations.spacy.layout import Layout, joined, with_tags, word_bounds
from seqal.integrations.spacy.targets import (
    Attribute,
    Entities,
    Group,
    Target,
    write_uncertainties,
)
from seqal.models import api, saving
from seqal.models.forking import survive_fork
from seqal.models.tagger import Tagger
from seqal.tagset import OUTSIDE, UNKNOWN, Scheme, TagSet


@dataclass(frozen=True)
class Options:
    """The component's config, which docs/spacy.md describes."""

    model: str | None
    spans_key: str | None
    attribute: str | None
    overwrite: bool
    preset: str
    settings: dict[str, Any]

    def __post_init__(self) -> None:
        if self.attribute not in (None, "tag", "pos"):
            raise ConfigError(
                f'seqal: attribute cannot be {quote(self.attribute)}; set it to "tag" or "pos"'
            )
        if self.attribute and self.spans_key:
            raise ConfigError("seqal: attribute and spans_key are both set; remove one")

    def target(self, scheme: Scheme | None) -> Target:
        """Where a model with this scheme writes or, with no model yet, where one will."""
        if self.attribute and scheme == "spans":
            raise ConfigError("seqal: the model finds entities, not plain tags; remove attribute")
        if self.spans_key and scheme == "plain":
            raise ConfigError("seqal: the model gives plain tags, not spans; remove spans_key")
        if self.attribute or scheme == "plain":
            return Attribute(self.attribute or "tag")
        return Group(self.spans_key) if self.spans_key else Entities()


class Component(Pipe):
    """The folder `options.model` is read on first use: a saved pipeline must load without it."""

    def __init__(self, name: str, options: Options, packed: bytes | None = None) -> None:
        self.name = name
        self._options = replace(
            options, model=options.model and str(Path(options.model).absolute())
        )
        # The model that it was given, and that model or a new one after learning `_examples`.
        self._given: Tagger | None = None if packed is None else packing.unpack(packed)
        self._trained: Tagger | None = None
        self._examples: dict[tuple[tuple[str, ...], tuple[str, ...]], Layout] = {}

    @property
    def tagger(self) -> Tagger:
        """The seqal model. If there are new examples, it is trained first."""
        if self._examples and self._trained is None:
            self._trained = self._train()
        tagger = self._trained or self._source()
        if tagger is None:
            raise ModelError(
                f"the component {quote(self.name)} has no model; add it with "
                'config={"model": FOLDER}, or train it on Docs that have annotations'
            )
        return tagger

    @tagger.setter
    def tagger(self, tagger: Tagger) -> None:
        self._given, self._trained, self._examples = tagger, None, {}

    @property
    def labels(self) -> tuple[str, ...]:
        """spaCy reads these while it loads a pipeline too, when the model's folder may be gone."""
        if self._examples or self._given:
            return self.tagger.tagset.labels
        try:
            model = self._options.model
            return saving.read_card(Path(model)).tagset.labels if model else ()
        except ModelError, ConfigError, OSError:
            return ()

    def __call__(self, doc: Doc) -> Doc:
        self._annotate([doc])
        return doc

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        for docs in minibatch(stream, batch_size):
            try:
                self._annotate(docs)
            except Exception as error:
                self.get_error_handler()(self.name, self, docs, error)
            else:
                yield from docs

    def initialize(
        self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None
    ) -> None:
        """Train on all the examples now. seqal's routine makes its own batches and schedule."""
        self._examples, self._trained = {}, None
        self.update(get_examples())
        self._trained = self._train() if self._examples else None

    def update(self, examples: Iterable[Example], **_: Any) -> None:
        """Keep the examples that are new. The model learns them when it is next used or saved."""
        target = self._target()
        for example in examples:
            layout = Layout.of(example.reference)
            key = tuple(layout.words), tuple(target.gold(example.reference, layout))
            if key not in self._examples and set(key[1]) - {UNKNOWN}:
                self._examples[key], self._trained = layout, None

    def score(self, examples: Iterable[Example], **_: Any) -> dict[str, Any]:
        return self._target().score(examples)

    def to_disk(self, path: StrPath, *, exclude: Iterable[str] = ()) -> None:
        self.tagger.save(path, overwrite=True, with_encoder=True)

    def from_disk(self, path: StrPath, *, exclude: Iterable[str] = ()) -> Component:
        self.tagger = Tagger.load(path)
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return packing.pack(self.tagger)

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Component:
        self.tagger = packing.unpack(data)
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """Workers that are spawned, not forked, get their pipeline this way."""
        packed = self.to_bytes() if self._examples or self._given else None
        return type(self), (self.name, self._options, packed)

    def _source(self) -> Tagger | None:
        if self._given is None and self._options.model:
            self._given = Tagger.load(self._options.model)
        return self._given

    def _target(self) -> Target:
        source = self._source()
        return self._options.target(source.tagset.scheme if source else None)

    def _train(self) -> Tagger:
        tags = list(chain.from_iterable(tags for _, tags in self._examples))
        tagged = with_tags(joined(list(self._examples.values())), tags, self._target().scheme)
        if source := self._source():
            return api.train_further(source, tagged, self._options.settings)
        return api.train(tagged, self._options.preset, self._options.settings)

    def _annotate(self, docs: list[Doc]) -> None:
        survive_fork()
        tagger, target = self.tagger, self._target()
        layouts = [Layout.of(doc) for doc in docs]
        settled = [
            None if self._options.overwrite else target.settled(doc, layout)
            for doc, layout in zip(docs, layouts, strict=True)
        ]
        corpus = joined(layouts)
        known = _constraints(corpus, layouts, settled, tagger.tagset) if any(settled) else None
        parts = tagger.beliefs(corpus, known).split(word_bounds(layouts))
        for doc, layout, beliefs, tags in zip(docs, layouts, parts, settled, strict=True):
            target.write(doc, layout, beliefs, tags)
            write_uncertainties(doc, layout, beliefs)


def _constraints(
    corpus: Corpus, layouts: list[Layout], settled: list[list[str] | None], tagset: TagSet
) -> Annotations:
    """An entity whose label the model lacks is, to the model, words outside any entity."""
    foreign = OUTSIDE if tagset.scheme == "spans" else UNKNOWN
    tags = [
        tag if tag == UNKNOWN or tag in tagset.index else foreign
        for layout, row in zip(layouts, settled, strict=True)
        for tag in row or [UNKNOWN] * len(layout.words)
    ]
    return Annotations.from_tagged(with_tags(corpus, tags, tagset.scheme), tagset)
