"""Finished parts of a simulation, kept so that one that is killed can resume."""

import hashlib
import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from seqal.files import state_of, write_text
from seqal.selection.finding import described
from seqal.spread.version import own_code
from seqal.tagged import TaggedCorpus


class Journal:
    """A part is kept under a hash of all that it depends on: `shared`, its own key, and seqal."""

    def __init__(self, folder: Path, *shared: object) -> None:
        self._folder, self._shared = folder, digest(own_code(), *shared)

    def find(self, key: object) -> dict[str, Any] | None:
        with suppress(FileNotFoundError, ValueError):
            return dict(json.loads(self._path(key).read_bytes()))
        return None

    def keep(self, key: object, done: dict[str, Any]) -> None:
        write_text(self._path(key), json.dumps(done, default=vars))

    def _path(self, key: object) -> Path:
        return self._folder / f"{digest(self._shared, key)}.json"


def digest(*parts: object) -> str:
    return hashlib.sha256(repr([_contents(part) for part in parts]).encode()).hexdigest()[:24]


def _contents(part: object) -> object:
    if isinstance(part, TaggedCorpus):
        corpus = part.corpus
        bounds = corpus.sentence_bounds.tolist(), corpus.document_bounds.tolist()
        return corpus.words, bounds, part.tags, part.scheme
    if isinstance(part, Path) and part.exists():
        return state_of(part)
    return part


def labeler_key(labeler: object) -> object:
    """With the state of any file that it names."""
    if not isinstance(labeler, str):
        return described(labeler)
    named = re.findall(r"^(?:\w{2,}:)?(.+?)(?::\w+)?(?:@[\d.]+)?$", labeler)
    return labeler, [_contents(Path(name)) for name in named]
