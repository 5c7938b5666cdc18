"""Finding a machine labeler: by its spec, in a file, or given as an object."""

import re
from pathlib import Path
from typing import Any, cast

from seqal.annotators.functions import Function
from seqal.annotators.job import Labeler
from seqal.config import Config
from seqal.errors import ConfigError, quote, suggest
from seqal.selection.finding import from_file
from seqal.tagset import TagSet

SPECS = {
    "gazetteer": "gazetteer:FILE",
    "patterns": "patterns:FILE.jsonl",
    "model": "model:FOLDER",
    "llm": "llm",
}
_CHOICES = f"{', '.join(SPECS.values())} or FILE.py:name"


def find_labeler(spec: object, config: Config, tagset: TagSet) -> Labeler:
    """A labeler, once its files, labels and settings are known to be usable."""
    if not tagset.labels:
        raise ConfigError("the project has no labels for a labeler to give; add them first")
    if not isinstance(spec, str):
        return _adapted(spec, tagset)
    kind, _, place = spec.strip().partition(":")
    if kind.lower() in SPECS:
        return _built_in(kind.lower(), place.strip(), config, tagset)
    if in_file := re.fullmatch(r"(.+\.py)(?::(.*))?", spec.strip()):
        path, name = Path(in_file[1]).expanduser(), in_file[2]
        if not name or not path.is_file():
            cause = "it names nothing in the file" if path.is_file() else "there is no such file"
            raise ConfigError(f"{spec}: {cause}; give a labeler as FILE.py:name")
        return _adapted(from_file(path, name), tagset, f"{path.name}:{name}")
    nearest = suggest(kind, SPECS)
    remedy = nearest if nearest.endswith("?") else f"give {_CHOICES}"
    raise ConfigError(f"{quote(spec)} is not a labeler; {remedy}")


def _built_in(kind: str, place: str, config: Config, tagset: TagSet) -> Labeler:
    if kind == "llm":
        if place:
            raise ConfigError("llm takes nothing after it; set llm.url and llm.model")
        from seqal.annotators.llm.labeler import LLMLabeler

        return LLMLabeler(config.llm)
    if not place:
        raise ConfigError(f"{kind} needs a path; give {SPECS[kind]}")
    path = Path(place).expanduser()
    if kind == "gazetteer":
        from seqal.annotators.gazetteer import Gazetteer

        return Gazetteer(path, tagset)
    if kind == "patterns":
        from seqal.annotators.patterns import Patterns

        return Patterns(path, tagset)
    from seqal.annotators.other_model import OtherModel

    return OtherModel(path, tagset)


def _adapted(given: Any, tagset: TagSet, name: str = "") -> Labeler:
    given = given() if isinstance(given, type) else given
    if callable(getattr(given, "label", None)) and isinstance(getattr(given, "name", None), str):
        return cast(Labeler, given)
    if not callable(given):
        raise ConfigError(
            f"{name or quote(given)} is not a labeler; give a function from words to tags, "
            "or an object with a `name` and a `label` method"
        )
    return Function(name or getattr(given, "__name__", type(given).__name__), given, tagset)
