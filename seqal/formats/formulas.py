"""Keeping a spreadsheet from running a word as a formula: an apostrophe goes before it."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from seqal.tagged import TaggedCorpus

_SIGN = r"[-=+@\uff0d\uff1d\uff0b\uff20]"
# A spreadsheet may strip quotes and spaces first. A word's own apostrophes get one more, so that
# reading can always take one away.
_FORMULA = re.compile(rf"""['"\s]*{_SIGN}.""", re.DOTALL)
_ESCAPED = re.compile(f"'{_FORMULA.pattern}", re.DOTALL)
AFTER_SEPARATOR = re.compile(rf"[;\t]{_SIGN}\S")


def is_sheet(path: Path) -> bool:
    return path.suffix.lower() in (".csv", ".tsv")


def escaped(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unescaped(cell: str) -> str:
    return cell[1:] if _ESCAPED.match(cell) else cell


def escaped_corpus(tagged: TaggedCorpus) -> TaggedCorpus:
    corpus = replace(tagged.corpus, words=tuple(map(escaped, tagged.corpus.words)))
    return replace(tagged, corpus=corpus, tags=tuple(map(escaped, tagged.tags)))


def in_rows(change: Callable[[str], str], text: str, path: Path) -> str:
    """Tab-separated text, with each cell changed if a spreadsheet would open this file."""
    return re.sub(r"[^\t\n]+", lambda cell: change(cell[0]), text) if is_sheet(path) else text


def unescaping(split: Callable[[str], list[str]], text: str) -> Callable[[str], list[str]]:
    """`split`, with each cell as it was before `escaped`. Most texts have none to undo."""
    return (lambda line: list(map(unescaped, split(line)))) if _ESCAPED.search(text) else split
