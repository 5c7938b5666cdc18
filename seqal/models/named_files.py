"""Reading the files that settings name. Every round needs them, so each state is read once."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

from seqal import formats
from seqal.config import COPY, Config, split_task
from seqal.errors import ConfigError, InputError, quote
from seqal.files import state_of
from seqal.formats.gazetteers import read_own_entries
from seqal.formats.phrase_lists import Entry
from seqal.formats.source import ENCODING_REMEDY
from seqal.tagged import TaggedCorpus


def found(setting: str, path: Path) -> Path:
    if str(path).startswith(COPY):
        raise ConfigError(
            f"{setting}: the warm-start model's copy of {str(path).removeprefix(COPY)} serves only "
            f"a model of the same shape; name the file with --set {setting}=FILE"
        )
    if not path.exists():
        raise ConfigError(
            f"{setting}: there is no file {quote(str(path), 200)}; "
            "check the path or, if the file has been removed, put it back"
        )
    return path.resolve()


def read_task(source: str) -> TaggedCorpus:
    path, column = split_task(source)
    tagged = _read("training.tasks", _corpus, path, column)
    if not tagged.tagset.labels:
        raise InputError(f"training.tasks: {path} has no tags; name their column, as in FILE#2")
    return tagged


def read_target(name: str) -> TaggedCorpus:
    return _read("training.target", _corpus, Path(name), None)


def read_gazetteer(name: str) -> tuple[Entry, ...]:
    return tuple(dict.fromkeys(_read("head.gazetteer", read_own_entries, Path(name))))


def training_files_key(config: Config) -> object:
    """Equal while the task and target files are unchanged."""
    return [state_of(found(setting, path)) for setting, path in config.training_files]


def _corpus(path: Path, column: int | None) -> TaggedCorpus:
    return formats.read(path, tag_column=column)


def _read[T](setting: str, reader: Callable[..., T], path: Path, *options: object) -> T:
    path = found(setting, path)
    try:
        read: T = _once(reader, path, options, state_of(path))
    except InputError as error:
        raise InputError(*(f"{setting}: {_reworded(one)}" for one in error.faults)) from error
    return read


def _reworded(fault: str) -> str:
    """A command's options do not reach these files, so they are no remedy."""
    fault = fault.replace(ENCODING_REMEDY, "save the file as UTF-8")
    return fault.replace("--tag-column", "the number after #")


@lru_cache(maxsize=8)
def _once(reader: Callable[..., Any], path: Path, options: tuple[object, ...], _: object) -> Any:
    return reader(path, *options)
