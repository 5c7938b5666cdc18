"""What a new project starts with: its text, labels and settings, from what the user gave."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, get_args

from seqal.config import Config, ConfigSource, load_config
from seqal.corpus import Corpus
from seqal.errors import ConfigError, InputError, ModelError, quote, suggest
from seqal.labels import LabelBook
from seqal.models import hub
from seqal.models.saving import Card
from seqal.tagged import TaggedCorpus
from seqal.tagset import Scheme, TagSet

# What `seqal.read` returns, a corpus, or sentences as lists of words.
Text = TaggedCorpus | Corpus | Iterable[Sequence[str]]


def as_tagged(text: Text) -> TaggedCorpus:
    if isinstance(text, str | Path):
        raise InputError(f"{quote(text)} is not a corpus; read a file with seqal.read(path)")
    if isinstance(text, TaggedCorpus):
        return text
    return TaggedCorpus.untagged(text if isinstance(text, Corpus) else Corpus.from_sentences(text))


def as_parts(pool: Text | Sequence[TaggedCorpus | Corpus]) -> list[TaggedCorpus]:
    """One text, or a list of several, as a list."""
    several = isinstance(pool, list | tuple) and all(
        isinstance(part, TaggedCorpus | Corpus) for part in pool
    )
    texts: Any = pool if several else [pool]
    parts = [part for part in map(as_tagged, texts) if len(part)]
    if not parts:
        raise InputError("the pool has no text; give at least one sentence")
    return parts


def first_labels(
    names: Sequence[str] | None, scheme: Scheme | None, found: Sequence[TagSet]
) -> LabelBook:
    """The labels named or, failing that, those `found`, of which the first sets the scheme."""
    if isinstance(names, str):
        raise ConfigError(f"labels is the string {quote(names)}; give a list of names")
    if scheme is not None and scheme not in get_args(Scheme):
        raise ConfigError(f"{quote(scheme)} is not a scheme; {suggest(scheme, get_args(Scheme))}")
    found = [tagset for tagset in found if tagset.labels]
    if scheme is None:
        # Someone who names PER and ORG for a pool tagged with parts of speech wants entities.
        related = [tagset for tagset in found if not names or set(names) & set(tagset.labels)]
        scheme = related[0].scheme if related else "spans"
    if scheme == "spans" and names and all(name[:2] in ("B-", "I-", "O") for name in names):
        raise ConfigError("labels are names such as PER; leave out B-, I- and O")
    if not names:
        names = sorted({name for one in found if one.scheme == scheme for name in one.labels})
    book = LabelBook(scheme)
    for name in TagSet(tuple(names), scheme).labels:
        book = book.add(name)
    return book


def first_config(
    source: ConfigSource, settings: Mapping[str, Any] | None, text: Corpus, start: Card | None
) -> Config:
    """The settings, with the encoder pinned and on this machine."""
    config = load_config(source, settings)
    if start is None:
        return hub.pin_encoder(config, text)
    encoder = start.config.encoder
    if config.encoder.name not in ("auto", encoder.name):
        raise ConfigError(
            f"the warm-start model runs on {encoder.name}, not {config.encoder.name}; leave the "
            "encoder unset, or train that model again with this one"
        )
    if hub.cannot_read(encoder, text):
        raise ModelError(
            f"the warm-start model's encoder, {encoder.name}, reads only English, and the pool is "
            "not English; train that model again with --config multilingual"
        )
    hub.encoder_folder(encoder)
    shape = start.config.head.model_dump(include={"hidden", "context"})
    return config.updated({"encoder": encoder.model_dump(), "head": shape})


def other_config(
    own: Config, source: ConfigSource | None, settings: Mapping[str, Any] | None, text: Corpus
) -> Config:
    """Settings for one model of a project: another preset, or the project's own with changes."""
    config = load_config(source or own, settings)
    if source is None and config.encoder.name != own.encoder.name:
        # The pinned revision and layers were those of the project's encoder.
        unpinned = load_config().encoder.model_dump(include={"revision", "layers"})
        config = own.updated({"encoder": unpinned}).updated(settings or {})
    return hub.pin_encoder(config, text)
