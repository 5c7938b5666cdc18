"""Plain text that is read as it arrives, and may never end."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from seqal.corpus import Corpus
from seqal.errors import InputError
from seqal.formats.source import decode, split_lines
from seqal.formats.splitting import split_plain_text

MAX_LINE_BYTES = 1_000_000
_AT_ONCE = 32_768


def arriving_text(file: Any, encoding: str = "utf-8", lang: str | None = None) -> Iterator[Corpus]:
    """Whichever whole lines a binary file has ready, as soon as it has any. Each stands alone."""
    name, held, line, is_open = Path(getattr(file, "name", "input")), b"", 1, True
    while is_open:
        arrived = file.read1(_AT_ONCE)
        is_open, held = bool(arrived), held + arrived
        cut = held.rfind(b"\n") + 1 if is_open else len(held)
        ready, held = held[:cut], held[cut:]
        if len(held) > MAX_LINE_BYTES:
            raise InputError(f"{name}:{line}: the line is over {MAX_LINE_BYTES:,} bytes; split it")
        lines = split_lines(decode(ready, name, encoding, line - 1))
        yield Corpus.from_sentences(
            [text[a:b] for a, b in words]
            for text in lines
            for sentences in split_plain_text(text, lang)
            for words in sentences
        )
        line += len(lines) - 1
