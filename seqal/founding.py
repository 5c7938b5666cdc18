"""What a new project starts with: its text, labels and settings, from what the user gave."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, get_args

from seqal.config import Config, ConfigSource, load_config
from seqal.corpus import Corpus
from seqal.errors import ConfigError, InputError, quote, suggest
from seqal.files import StrPath
from seqal.formats import is_dataset
from seqal.formats.given import Text as Text
from seqal.formats.given import as_tagged as as_tagged
from seqal.labels import LabelBook
from seqal.models import hub, named_files
from seqal.models.sources import Source
from seqal.tagged import TaggedCorpus
from seqal.tagset import Scheme, TagSet

_VECTOR_SOURCES = ("transformer", "spacy", "none")


def as_optional(text: Text | None) -> TaggedCorpus | None:
    return None if text is None else as_tagged(text)


def as_parts(pool: Text | Sequence[TaggedCorpus | Corpus]) -> list[TaggedCorpus]:
    """One text, or a list of several, as a list."""
    several = isinstance(pool, list | tuple) and all(
        isinstance(part, TaggedCorpus | Corpus) or is_dataset(part) for part in pool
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
    if scheme is not None and scheme not in get_args(Scheme.__value__):
        raise ConfigError(
            f"{quote(scheme)} is not a scheme; {suggest(scheme, get_args(Scheme.__value__))}"
        )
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


def find_source(
    warm_start: StrPath | None, label_map: Mapping[str, str] | None, config: Config, text: Corpus
) -> Source | None:
    if warm_start is None and label_map:
        raise ConfigError("a label map is for a warm start; name the model with --warm-start")
    return None if warm_start is None else Source.find(warm_start, label_map, config, text)


def first_config(config: Config, text: Corpus, source: Source | None, tagset: TagSet) -> Config:
    """The settings, with the encoder pinned and on this machine."""
    if source is None:
        return _with_files_found(hub.pin_encoder(config, text), None)
    holder = None if source.only_teaches(config, tagset) else source.config
    settled = _with_files_found(source.settle(config, text, tagset), holder)
    if holder and source.folder and settled.head.gazetteer and settled.shape == holder.shape:
        from seqal.models.tagger import Tagger

        Tagger.load(source.folder).require_own_gazetteer(settled)
    return settled


def _with_files_found(config: Config, holder: Config | None) -> Config:
    """Make the paths in the settings absolute, and refuse now what would stop every round.

    A model of the same shape holds its gazetteer and its word vectors.
    """
    is_held = holder is not None and holder.shape == config.shape
    # A warm start may have changed the settings since they were checked.
    config = load_config(config).with_training_files(named_files.found)
    for source in config.training.tasks:
        named_files.read_task(source)
    if config.target_file:
        named_files.read_target(config.target_file)
    paths = {}
    if (listed := config.head.gazetteer) and not is_held:
        named_files.read_gazetteer(listed)
    if listed and Path(listed).exists():
        paths["head.gazetteer"] = str(Path(listed).resolve())
    vectors = config.words.vectors
    if config.is_word_level and not is_held and vectors.split(":")[0] not in _VECTOR_SOURCES:
        if not Path(vectors).exists():
            raise ConfigError(
                f"words.vectors: there is no file {quote(vectors, 200)}; "
                "give one, or transformer, spacy:PIPELINE or none"
            )
        paths["words.vectors"] = str(Path(vectors).resolve())
    return config.updated(paths)


def other_config(
    own: Config, source: ConfigSource | None, settings: Mapping[str, Any] | None, text: Corpus
) -> Config:
    """Settings for one model of a project: another preset, or the project's own with changes."""
    config = load_config(source or own, settings)
    unpinned = load_config().encoder
    if config.encoder.name == "auto" and own.uses_transformer:
        config = config.updated({"encoder": own.encoder.pin})
    elif source is None and _reader(config) != _reader(own):
        # What was pinned suited the project's own encoder.
        reset = {"layers"} if config.encoder.name == own.encoder.name else {"layers", "revision"}
        config = own.updated({"encoder": unpinned.model_dump(include=reset)}).updated(
            settings or {}
        )
    return _with_files_found(hub.pin_encoder(config, text), own)


def _reader(config: Config) -> tuple[str, str]:
    """What the choice of layers depends on."""
    return config.model.encoder, config.encoder.name
