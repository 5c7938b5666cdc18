"""Word features by passage, in memory-mapped shards.

A shard is written once under a name of its own and never changed, so that a kill, a second process
or a system that cannot replace open files does it no harm.
"""

import uuid
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from seqal.corpus import Indices, bounds_of
from seqal.files import staged

Vectors = NDArray[np.int8]

_OPEN_SHARDS = 128  # Each holds a file open, and macOS allows 256.
_INDEX = ".index.npy"


class FeatureCache:
    """With no folder, the shards are kept in memory."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder
        self._shards: list[Path | Vectors] = []
        self._names: set[str] = set()
        self._places: dict[int, tuple[int, int]] = {}
        self._open = lru_cache(_OPEN_SHARDS)(lambda path: np.load(path, mmap_mode="r"))

    def locate(self, keys: Sequence[int]) -> Indices:
        """(passages, 2): each passage's shard and first row there, or -1 if it is not cached."""
        self._scan()
        places = [self._places.get(key, (-1, -1)) for key in keys]
        return np.array(places, np.int64).reshape(-1, 2)

    def put(self, keys: Sequence[int], sizes: Indices, vectors: Vectors) -> None:
        index = np.stack([np.array(keys, np.int64), bounds_of(sizes)[:-1]], axis=1)
        if self._folder is None:
            self._register(vectors, index)
            return
        name = uuid.uuid4().hex
        # The index comes second: a shard without one is never read.
        for suffix, array in ((".npy", vectors), (_INDEX, index)):
            with staged(self._folder / f"{name}{suffix}") as draft, draft.open("wb") as file:
                np.save(file, array)

    def read(self, shards: Indices, rows: Indices, width: int) -> Vectors:
        vectors = np.empty((len(rows), width), np.int8)
        for number in np.unique(shards):
            shard, wanted = self._shards[number], shards == number
            vectors[wanted] = (self._open(shard) if isinstance(shard, Path) else shard)[
                rows[wanted]
            ]
        return vectors

    def _scan(self) -> None:
        """Take in shards that other processes wrote, and start over if any was deleted."""
        if self._folder is None:
            return
        files = {path.name for path in self._folder.glob("*.npy")}
        names = {
            file.removesuffix(".npy") for file in files if file.replace(".npy", _INDEX) in files
        }
        if not names >= self._names:
            self._names, self._places = set(), {}
        for name in sorted(names - self._names):
            shard = self._folder / f"{name}.npy"
            try:
                self._open(shard)
                self._register(shard, np.load(self._folder / f"{name}{_INDEX}"))
            except (ValueError, EOFError):
                continue  # A shard cut short, as by a broken copy, is encoded again.
            self._names.add(name)

    def _register(self, shard: Path | Vectors, index: Indices) -> None:
        self._places |= {key: (len(self._shards), row) for key, row in index.tolist()}
        self._shards.append(shard)
