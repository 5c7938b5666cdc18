"""Which settings a saved model keeps. None is a path, and none is about a project."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from seqal.config import ADJUSTABLE, Config, config_from, flatten, load_config
from seqal.errors import ConfigError

# Where training found its encoder and its files.
_SOURCES = ("encoder.english", "encoder.multilingual", "training.tasks", "training.target")


def to_card(config: Config, holds_encoder: bool) -> dict[str, Any]:
    """What tagging needs and, for training it further, whatever else is not at its default."""
    if config.is_word_level:
        config = _without_unused_encoder(config)
    values, defaults = (dict(flatten(one.model_dump())) for one in (config, load_config()))
    needed = _needed(config)
    kept = {
        key: value
        for key, value in (values | config.copied_files).items()
        if key in needed or (_bears_on_training(key) and value != defaults[key])
    }
    if holds_encoder:
        del kept["encoder.name"]
    return kept


def from_card(stored: Mapping[str, Any], place: str) -> Config:
    """A setting that tagging does not need is passed over if this version cannot use it."""
    values = dict(flatten(stored))

    def among(keys: set[str]) -> dict[str, Any]:
        return {key: values[key] for key in sorted(keys & values.keys())}

    config = config_from(among({"model.encoder", "model.decoder"}), place)
    needed = _needed(config)
    config = config.updated(among(needed), place)
    current = dict(flatten(config.model_dump()))
    for key, value in among(current.keys() - needed).items():
        if value != current[key] and key.partition(".")[0] not in ADJUSTABLE:
            with suppress(ConfigError):
                config = config.updated({key: value})
    return config


def _needed(config: Config) -> set[str]:
    """The settings that give this kind of model's weights their meaning."""
    sections = {
        "frozen": ("model", "encoder", "head"),
        "finetuned": ("model", "encoder"),
    }.get(config.model.encoder, ("model", "words"))
    keys = {key for key, _ in flatten(config.shape) if key.partition(".")[0] in sections}
    decoder = {"decoder.hidden", "decoder.beam"} if config.model.decoder == "lstm" else set()
    subwords = {"encoder.prefix_space"} if config.uses_transformer else set()
    return keys | decoder | {"hardware.precision"} | subwords


def _bears_on_training(key: str) -> bool:
    return key.partition(".")[0] not in ADJUSTABLE and key not in _SOURCES


def _without_unused_encoder(config: Config) -> Config:
    """It holds its vectors. A hub encoder's name stays, to say which language they are for."""
    if config.uses_transformer and not config.encoder.is_local:
        return config
    # Vectors from an encoder's folder are then like those from any other file.
    vectors = config.encoder.name if config.uses_transformer else config.words.vectors
    return config.updated({"encoder": load_config().encoder.model_dump(), "words.vectors": vectors})
