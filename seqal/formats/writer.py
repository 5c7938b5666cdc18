"""Turning a corpus into text that is proven to read back."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from seqal.errors import ConfigError, InputError, listed, quote
from seqal.formats.detect import DECIDED_BY_EXTENSION, detect, format_of_name
from seqal.formats.reading import Reading
from seqal.formats.registry import FORMATS, known_format
from seqal.formats.source import decode
from seqal.formats.writing import complete_sentences, is_same, normalized
from seqal.tagged import TaggedCorpus
from seqal.tagset import UNKNOWN

_NEUTRAL_EXTENSIONS = (
    "",
    ".txt",
    ".dat",
    ".out",
    ".tab",
    ".train",
    ".dev",
    ".test",
    ".testa",
    ".testb",
)
_REMEDY = "write a .jsonl file, which can hold any corpus"


def format_to_write(path: Path, format: str | None) -> str:
    writable = [name for name, known in FORMATS.items() if known.render]
    name = known_format(format) if format else format_of_name(path)
    if name is None and path.suffix.lower() in _NEUTRAL_EXTENSIONS:
        return "conll"
    if name is None or name not in writable:
        what = f"as {name}" if name else f"{path.suffix} files"
        raise ConfigError(f"{path}: cannot write {what}; set --format to one of {listed(writable)}")
    return name


def render(tagged: TaggedCorpus, path: Path, name: str) -> tuple[str, list[str]]:
    """The file's text, and notes on what it leaves out."""
    if not len(tagged):
        raise InputError(f"{path}: there are no sentences to write, so nothing was written")
    kept, notes = _what_fits(normalized(tagged), path, name)
    text = _faithful_text(kept, path, name)
    if text is None and name == "text" and (text := _same_words(kept, path)):
        notes.append("plain text cannot mark every sentence and document as they were")
    if text is None:
        words, tags = next(iter(_first_unwritable(kept, path, name)))
        odd = next((word for word in words if word.split() != [word]), None)
        what = f"the word {quote(odd)}" if odd else f"{quote(words)}, tagged {quote(tags)},"
        raise InputError(f"{path}: {what} would not read back from {name}; {_REMEDY}")
    return text, [f"{path}: {note}" for note in notes]


def _what_fits(tagged: TaggedCorpus, path: Path, name: str) -> tuple[TaggedCorpus, list[str]]:
    target = FORMATS[name]
    has_tags = set(tagged.tags) != {UNKNOWN}
    if not target.schemes:
        notes = [f"{name} holds no tags, so only the words were written"]
        return TaggedCorpus.untagged(tagged.corpus), notes if has_tags else []
    if has_tags and tagged.scheme not in target.schemes:
        raise InputError(f"{path}: {name} holds only span tags; pass --format conll for plain ones")
    kept = tagged if target.says_unknown else complete_sentences(tagged)
    if not len(kept):
        raise InputError(f"{path}: {name} cannot say ?, which every sentence has; {_REMEDY}")
    left_out = len(tagged) - len(kept)
    notes = [
        f"left out {left_out:,} of {len(tagged):,} sentences, as {name} cannot say unknown (?)"
    ]
    return kept, notes if left_out else []


def _texts(tagged: TaggedCorpus, name: str) -> Iterator[str]:
    render = FORMATS[name].render
    return render(tagged) if render else iter(())


def _faithful_text(tagged: TaggedCorpus, path: Path, name: str) -> str | None:
    for text in _texts(tagged, name):
        back = _read_back(text, path, name)
        if back is not None and is_same(tagged, back):
            return text
    return None


def _same_words(tagged: TaggedCorpus, path: Path) -> str | None:
    *_, text = _texts(tagged, "text")
    back = _read_back(text, path, "text")
    return text if back is not None and back.corpus.words == tagged.corpus.words else None


def _read_back(text: str, path: Path, name: str) -> TaggedCorpus | None:
    try:
        reading = Reading(path, decode(text.encode(), path))
        # Where --format overrode the extension for writing, it has to for reading too.
        overridden = format_of_name(path) in (FORMATS if name == "text" else DECIDED_BY_EXTENSION)
        return FORMATS[name if overridden else detect(reading)].read(reading)
    except (InputError, UnicodeEncodeError):
        return None


def _first_unwritable(tagged: TaggedCorpus, path: Path, name: str) -> TaggedCorpus:
    """The sentence to blame, found by halving."""
    while len(tagged) > 1:
        first, second = map(tagged.select, np.array_split(np.arange(len(tagged)), 2))
        fits = _same_words(first, path) if name == "text" else _faithful_text(first, path, name)
        tagged = second if fits else first
    return tagged
