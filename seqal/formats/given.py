"""The forms in which a caller may give text that is already in memory."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from seqal.corpus import Corpus
from seqal.errors import InputError, quote
from seqal.formats.tools.huggingface import from_dataset, is_dataset
from seqal.tagged import TaggedCorpus

if TYPE_CHECKING:
    from datasets import Dataset

# What `seqal.read` returns, a corpus, a Hugging Face data set, or sentences as lists of words.
type Text = TaggedCorpus | Corpus | Dataset | Iterable[Sequence[str]]


def as_tagged(text: Text) -> TaggedCorpus:
    if isinstance(text, str | Path):
        raise InputError(f"{quote(text)} is not a corpus; read a file with seqal.read(path)")
    if isinstance(text, TaggedCorpus):
        return text
    if is_dataset(text):
        return from_dataset(text)
    return TaggedCorpus.untagged(text if isinstance(text, Corpus) else Corpus.from_sentences(text))
