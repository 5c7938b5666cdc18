"""Tagging a file of any length, a part at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Unpack

from seqal import progress
from seqal.files import StrPath, require_writable
from seqal.formats import PIPE, Part, read_parts, write_parts
from seqal.formats.reading import ReadOptions
from seqal.formats.streaming.parts import Parts, divided, in_documents
from seqal.formats.writer import format_to_write
from seqal.models.passages import MAX_PASSAGE_WORDS
from seqal.models.raw import tokenizer_language
from seqal.models.sending import with_own_precision
from seqal.models.tagger import Tagger
from seqal.models.text import CONTEXT_WORDS
from seqal.spread import Map, workers
from seqal.spread.luggage import Carried

# Enough to fill the encoder's batches, and few enough that every worker gets a share.
PART_WORDS = 20_000


def tag_file(
    model: Tagger | StrPath,
    source: StrPath,
    out: StrPath,
    *,
    format: str | None = None,
    to: str | None = None,
    ray: str | None = None,
    **options: Unpack[ReadOptions],
) -> int:
    """Write `source` with a model's tags in the format `to`, and return its number of words.

    `ray` is the address of a cluster to tag on. The other options are those of `read`.
    """
    name = format_to_write(Path(out), to, "--to")
    if Path(out) != PIPE:
        require_writable(Path(out))
    with workers(ray) as spread:
        tagger = model if isinstance(model, Tagger) else Tagger.load(model)
        options["lang"] = options.get("lang") or tokenizer_language(tagger.language)
        with progress.task("Reading"):
            parts = read_parts(source, format=format, **options)
        tagged = Parts(_tagged(tagger, parts, spread))
    write_parts(tagged, out, format=name)
    return tagged.words


def _tagged(tagger: Tagger, parts: Parts, spread: Map) -> Iterator[Part]:
    # A model reads a long document in stretches of this many words, so a cut there changes no tag.
    step = MAX_PASSAGE_WORDS if tagger.config.model.encoder == "frozen" else CONTEXT_WORDS
    with progress.task("Tagging the file", parts.words) as advance:
        for part in spread(_Tagging(tagger), in_documents(divided(parts, PART_WORDS), step)):
            advance(len(part.tagged.tags))
            yield part


@dataclass(frozen=True)
class _Tagging:
    """Pickled, it is the saved model with its encoder, so a worker needs nothing else."""

    tagger: Tagger

    def __call__(self, part: Part) -> Part:
        return part._replace(tagged=self.tagger.tag_corpus(part.tagged.corpus))

    def __reduce__(self) -> tuple[Any, ...]:
        with TemporaryDirectory() as folder:
            pinned = replace(self.tagger, config=with_own_precision(self.tagger.config))
            pinned.save(Path(folder, "model"), with_encoder=True)
            return _tagging, (Carried(Path(folder, "model")),)


def _tagging(folder: Path) -> _Tagging:
    return _Tagging(Tagger.load(folder))
