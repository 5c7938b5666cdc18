"""Finding a strategy: built in, from an entry point, in a file, or given as an object."""

import hashlib
import inspect
import re
import runpy
import sys
import uuid
from collections.abc import Set
from dataclasses import fields, replace
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from seqal.config import Config
from seqal.errors import ConfigError, quote, suggest
from seqal.selection.policy import read_policy
from seqal.selection.strategies import STRATEGIES, seeking
from seqal.selection.strategy import Strategy
from seqal.tagset import TagSet

ENTRY_POINTS = "seqal.strategies"


def catalogue() -> dict[str, str]:
    """Each strategy's summary. Other packages' strategies are named, but not loaded."""
    others = {one.name: f"From {one.value}." for one in entry_points(group=ENTRY_POINTS)}
    own = {name: strategy.summary for name, strategy in STRATEGIES.items()}
    return others | own | {"find:LABEL": "The likeliest examples of one label."}


def find_strategy(given: object, config: Config, tagset: TagSet) -> Strategy:
    """A strategy, once it is known that this model can serve it."""
    strategy = _named(given) if isinstance(given, str) else _adapted(given)
    name, needs = strategy.name, strategy.needs
    if "exact marginals" in needs and config.model.decoder == "lstm":
        raise ConfigError(
            f"{name} needs exact marginals, which the lstm decoder cannot give; "
            "set model.decoder to crf or softmax"
        )
    if "samples" in needs and config.sampling.method == "dropout" and not _drops(config):
        raise ConfigError(
            f"{name} needs sampled models, and with no dropout they are all alike; "
            "set a dropout above zero, or another sampling.method"
        )
    if "spans" in needs and tagset.scheme != "spans":
        raise ConfigError(f"{name} looks for entities; for plain tags use type-uncertainty")
    for label in set(strategy.sought) - set(tagset.labels):
        raise ConfigError(f"there is no label {quote(label)}; {suggest(label, tagset.labels)}")
    if "policy" in needs:
        read_policy(config.selection.policy)
    return strategy


def fingerprint(strategy: Strategy, config: Config) -> str:
    """Equal for strategies whose parts have the same source files and hold the same values."""
    parts = [described(getattr(strategy, one.name)) for one in fields(strategy)]
    if "policy" in strategy.needs:
        parts.append(read_policy(config.selection.policy).tolist())
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def described(part: Any, depth: int = 4) -> object:
    """A value, or code's source and what it holds. What is opaque never passes for the same."""
    if part is None or isinstance(part, str | bytes | int | float | Path | ModuleType):
        return repr(part)
    if isinstance(part, np.ndarray | np.generic):
        return hashlib.sha256(part.tobytes()).digest()
    if isinstance(part, list | tuple | set | frozenset | dict):
        items = part.items() if isinstance(part, dict) else part
        return (
            sorted(map(repr, part))
            if isinstance(part, Set)
            else [described(one, depth) for one in items]
        )
    if inspect.ismethod(part):
        return described(part.__func__, depth), described(part.__self__, depth)
    module = getattr(part, "__module__", None) or type(part).__module__
    if inspect.isroutine(part) or inspect.isclass(part):
        # An installed library's code, and seqal's own, is known by its name.
        home = getattr(sys.modules.get(module), "__file__", None) or ""
        if (
            module in sys.builtin_module_names
            or module.startswith("seqal.")
            or "site-packages" in home
        ):
            return module, part.__qualname__
    if inspect.isfunction(part) and (file := Path(part.__code__.co_filename)).is_file():
        seen = inspect.getclosurevars(part)
        held = [*sorted({**seen.globals, **seen.nonlocals}.items()), part.__defaults__]
        return (
            part.__qualname__,
            hashlib.sha256(file.read_bytes()).digest(),
            described(held if depth > 0 else None, depth - 1),
        )
    if isinstance(part, np.ufunc):
        return part.__name__
    if depth > 0 and not inspect.isroutine(part) and hasattr(part, "__dict__"):
        names = [name for name in dir(part) if not name.startswith("__") or name == "__call__"]
        if not isinstance(part, partial):
            return [
                (name, described(inspect.getattr_static(part, name), depth - 1)) for name in names
            ]
    return uuid.uuid4()


def _named(text: str) -> Strategy:
    if text.startswith("find:"):
        return seeking([text.removeprefix("find:")])
    if in_file := re.fullmatch(r"(.+\.py)(?::(.*))?", text):
        name, *options = (in_file[2] or "").split(":")
        strategy = _adapted(from_file(Path(in_file[1]), name), name)
    else:
        name, *options = text.strip().split(":")
        if name.lower() in STRATEGIES:
            strategy = STRATEGIES[name.lower()]
        elif installed := entry_points(group=ENTRY_POINTS, name=name):
            strategy = replace(_adapted(installed[name].load()), name=name)
        else:
            raise ConfigError(f"{quote(name)} is not a strategy; {suggest(name, catalogue())}")
    if options and strategy.starts_cold and name.lower() in STRATEGIES:
        raise ConfigError(f"{name} chooses its own regions, and takes no options")
    for option in options:
        strategy = strategy.with_option(option.lower())
    return strategy


def from_file(path: Path, name: str) -> object:
    if not path.is_file():
        raise ConfigError(f"there is no file {path}; give a strategy as FILE.py:Name")
    defined = runpy.run_path(str(path))
    if name not in defined:
        public = (one for one in defined if not one.startswith("_"))
        raise ConfigError(f"{path} defines no {quote(name)}; {suggest(name, public)}")
    return defined[name]


def _adapted(given: Any, name: str = "") -> Strategy:
    """A `Strategy`, a function that scores words, or a class or object with a strategy's parts."""
    given = given() if isinstance(given, type) else given
    if isinstance(given, Strategy):
        return given
    parts = {
        one.name: getattr(given, one.name) for one in fields(Strategy) if hasattr(given, one.name)
    }
    if not parts.keys() & {"score", "sentence_score", "pick"}:
        if not callable(given):
            raise ConfigError(
                f"{name or quote(given)} is not a strategy; give a seqal.Strategy, a function "
                "that scores words, or a class with a `score` method"
            )
        parts["score"] = given
    own_name = getattr(given, "__name__", type(given).__name__)
    return replace(Strategy(name or own_name, local=True), **parts)


def _drops(config: Config) -> bool:
    if config.model.encoder == "frozen":
        return any((config.head.dropout, config.head.feature_dropout, config.head.input_noise))
    return not config.is_word_level or any((config.words.dropout, config.words.word_dropout))
