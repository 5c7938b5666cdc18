"""Pretrained word vectors. They are copied into the model, which then needs no other file."""

from collections.abc import Sequence
from itertools import chain, islice, pairwise
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor

from seqal.config import Config
from seqal.corpus import bounds_of
from seqal.errors import ConfigError, Faults, InputError, quote
from seqal.models.kernels import Floats
from seqal.models.projection import Projection
from seqal.models.spelling import REMEMBERED_WORDS

# Vector files list frequent words first. Past this many, none is kept: to choose those
# that the corpus has would list its rarest words in the model.
MAX_LISTED_WORDS = 200_000
SPACY_PREFIX = "spacy:"


class WordVectors:
    """A word's vector is the mean of some rows of `table`.

    `lookup` is a list with a word for each row, or a subword tokenizer as JSON.
    """

    def __init__(self, table: Tensor, lookup: list[str] | str) -> None:
        self.table, self.lookup = table, lookup
        self._floats = table.float()
        self._tokenizer = Tokenizer.from_str(lookup) if isinstance(lookup, str) else None
        self._listed = {} if self._tokenizer else {word: [row] for row, word in enumerate(lookup)}
        self._split: dict[str, Sequence[int]] = {}
        if self._tokenizer:
            self._tokenizer.no_truncation()
            self._tokenizer.no_padding()

    def __call__(self, words: Sequence[str]) -> Tensor:
        """(words, width), with zeros for a word that has no vector."""
        rows: Sequence[Sequence[int]]
        if self._tokenizer is None:
            rows = [self._listed.get(word) or self._listed.get(word.lower(), []) for word in words]
        else:
            rows = self._subwords(words, self._tokenizer)
        flat = torch.from_numpy(np.fromiter(chain.from_iterable(rows), np.int64))
        starts = torch.from_numpy(bounds_of(map(len, rows))[:-1])
        return torch.nn.functional.embedding_bag(flat, self._floats, starts, mode="mean")

    def _subwords(self, words: Sequence[str], tokenizer: Tokenizer) -> list[Sequence[int]]:
        if len(self._split) > REMEMBERED_WORDS:
            self._split = {}
        split = self._split  # Another thread may start a new one.
        new = list(set(words).difference(split))
        # Words in capitals split into scraps. The spelling features still show their case.
        spelt = [word.title() if word.isupper() and len(word) > 3 else word for word in new]
        pieces = tokenizer.encode(spelt, is_pretokenized=True, add_special_tokens=False)
        ids, owners = tuple(pieces.ids), np.array(pieces.word_ids, np.int64)
        starts = owners.searchsorted(np.arange(len(new) + 1))
        split.update(zip(new, (ids[a:b] for a, b in pairwise(starts.tolist())), strict=True))
        return [split[word] for word in words]


def load_vectors(config: Config) -> WordVectors | None:
    source = config.words.vectors
    lookup: list[str] | str
    if source == "none":
        return None
    if source == "transformer":
        from seqal.models.pretrained import embedding_table

        table, lookup = embedding_table(config.encoder)
    elif source.startswith(SPACY_PREFIX):
        table, lookup = _from_spacy(source.removeprefix(SPACY_PREFIX))
    else:
        table, lookup = _from_text(Path(source))
    unit = torch.nn.functional.rms_norm(table, table.shape[1:])
    projection = Projection.fit(unit[:: len(unit) // 20_000 + 1], config.words.vector_dimensions)
    return WordVectors(projection(unit).half(), lookup)


def _from_spacy(pipeline: str) -> tuple[Tensor, list[str]]:
    import spacy

    try:
        vocab = spacy.load(pipeline).vocab
    except OSError as error:
        raise ConfigError(
            f"words.vectors: spaCy has no pipeline {quote(pipeline, 200)}; install it, as with "
            "`python -m spacy download en_core_web_md`, or give its folder"
        ) from error
    listed = (vocab.strings[key] for key in islice(vocab.vectors.keys(), MAX_LISTED_WORDS))
    words = sorted(word for word in listed if vocab.has_vector(word))
    if not words:
        raise ConfigError(f"words.vectors: {pipeline} has no vectors; choose an md or lg pipeline")
    return torch.from_numpy(np.stack([np.asarray(vocab.get_vector(w)) for w in words])), words


def _from_text(path: Path) -> tuple[Tensor, list[str]]:
    """GloVe's or fastText's text format: a word and its numbers on each line."""
    faults, width = Faults(), 0
    vectors: dict[str, Floats] = {}
    try:
        with path.open(encoding="utf-8-sig", newline="\n") as lines:
            for number, line in enumerate(islice(lines, MAX_LISTED_WORDS), 1):
                line = line.replace("\t", " ").rstrip(" \r\n")
                if not line or (not width and line.replace(" ", "", 1).isdigit()):
                    continue  # fastText starts with its numbers of rows and columns.
                width = width or line.count(" ")
                word, *numbers = line.rsplit(" ", width)
                try:
                    vector = np.array(numbers, np.float32)
                except ValueError:
                    vector = np.zeros(0, np.float32)
                if not width or len(vector) != width or not np.isfinite(vector).all():
                    problem = f"{quote(line)} is not a word and {width or 'some'} numbers; mend it"
                    faults.add(f"{path}:{number}", problem)
                vectors.setdefault(word, vector)
    except UnicodeDecodeError:
        raise InputError(f"{path}: this is not UTF-8 text; give a .txt or .vec file") from None
    faults.raise_if_any()
    if not vectors:
        raise InputError(f"{path}: there are no vectors in it; give a GloVe or fastText text file")
    return torch.from_numpy(np.stack(list(vectors.values()))), list(vectors)
