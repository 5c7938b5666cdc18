"""Errors that a user can act on. Each message names the place, the bad value and the remedy."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import NamedTuple

MAX_FAULTS = 20

# Control codes but tab and newline, marks that reorder text, and what UTF-8 or XML cannot hold.
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


class SeqalError(Exception):
    """The base of every error that the command line prints without a traceback."""


class ConfigError(SeqalError):
    """A setting, budget or name that cannot be used."""


class ProjectError(SeqalError):
    """A project that cannot be made, opened or changed as asked."""


class StoreError(ProjectError):
    """The project's file could not be read or written. The same call may work later."""


class ModelError(SeqalError):
    """A model or encoder that cannot be loaded or trained."""


class InputError(SeqalError):
    """Faults in a file or in answers, one line each."""

    def __init__(self, *faults: str) -> None:
        super().__init__(*faults)
        self.faults = faults

    def __str__(self) -> str:
        return "\n".join(self.faults)


class Fault(NamedTuple):
    place: str
    problem: str


class Faults:
    """Collects faults so that one run shows many, and stops at `MAX_FAULTS`."""

    def __init__(self) -> None:
        self._lines: list[str] = []

    def add(self, place: str, problem: str) -> None:
        self._lines.append(f"{place}: {problem}")
        if len(self._lines) >= MAX_FAULTS:
            self.raise_if_any()

    def raise_if_any(self) -> None:
        if self._lines:
            raise InputError(*self._lines)


def quote(value: object, limit: int = 40) -> str:
    """A bad value as it appears in a message: quoted, on one line, and short."""
    shown = repr(value)
    return shown if len(shown) <= limit else f"{shown[:limit]}..."


def printable(text: str) -> str:
    """With each control character spelt out as JSON spells it, so that JSON stays valid."""
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def suggest(name: str, known: Iterable[str]) -> str:
    """The remedy for a misspelt name: the nearest known one, or else all of them."""
    by_folded = {option.casefold(): option for option in known}
    nearest = get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.5)
    if nearest:
        return f"did you mean '{by_folded[nearest[0]]}'?"
    return f"choose from {listed(list(by_folded.values()))}."


def listed(names: Sequence[str], limit: int = 12) -> str:
    rest = f" and {len(names) - limit} more" if len(names) > limit else ""
    return (", ".join(names[:limit]) or "(none)") + rest


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
