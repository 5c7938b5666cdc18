"""Word features by passage, in memory-mapped shards.

A shard is written once under a name of its own and never changed, so that a kill, a second process
or a system that cannot replace open files does it no harm. It holds the numbers of its passages and
of its bytes, then each passage's key and first row, and then the rows. Its modification time is
when it was last used.
"""

import logging
import mmap
import os
import re
import time
import uuid
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from seqal.corpus import Indices, bounds_of, distinct
from seqal.files import DRAFT_NAME, staged

logger = logging.getLogger("seqal")

type Vectors = NDArray[np.int8]

SHARD_WORDS = 10_000
# Two numbers: the header, or one passage's entry.
ENTRY_BYTES = 16

_OPEN_SHARDS = 128  # Each holds a file open, and macOS allows 256.
_SUFFIX = ".shard"
# A cache's root may hold other people's files. A featurizer's folder is named by its key.
_FOLDER_NAME = re.compile(r"[0-9a-f]{16}")
_SHARD_NAME = re.compile(rf"[0-9a-f]{{32}}\{_SUFFIX}")
_ABANDONED_S = 600


class FeatureCache:
    """With no folder, the shards are kept in memory. `has_grown` is set by each write."""

    def __init__(self, width: int, folder: Path | None = None) -> None:
        self._width, self._folder = width, folder
        self.has_grown = False
        self._shards: list[Path | Vectors] = []
        self._numbers: dict[str, int] = {}
        # In order of key: the keys, and each one's shard and first row.
        self._keys, self._places = np.zeros(0, np.int64), np.zeros((0, 2), np.int64)
        self._unmerged: list[tuple[int, Indices]] = []
        self._open = lru_cache(_OPEN_SHARDS)(lambda path: _mapped(path, width))

    def locate(self, keys: Indices) -> Indices:
        """(passages, 2): each passage's shard and first row there, or -1 if it is not cached.

        Those that it finds count as used now.
        """
        places = self._look_up(keys)
        if (places[:, 0] < 0).any() or not self._touch(distinct(places[:, 0])):
            self._scan()
            places = self._look_up(keys)
            self._touch(distinct(places[:, 0]))
        return places

    def holds(self, keys: Indices) -> NDArray[np.bool_]:
        self._scan()
        return np.asarray(self._look_up(keys)[:, 0] >= 0)

    def rank(self, keys: Indices) -> None:
        """Have these passages evicted after all others, and the first of them last."""
        shards = self.locate(keys)[:, 0]
        self._touch(shards[np.sort(np.unique(shards, return_index=True)[1])][::-1])

    def put(self, keys: Indices, sizes: Indices, vectors: Vectors) -> None:
        index = np.stack([keys, bounds_of(sizes)[:-1]], axis=1)
        if self._folder is None:
            self._register(vectors, index)
            return
        path = self._folder / f"{uuid.uuid4().hex}{_SUFFIX}"
        header = len(keys), ENTRY_BYTES * (1 + len(keys)) + vectors.nbytes
        with staged(path) as draft, draft.open("wb") as file:
            file.write(np.vstack([header, index]).astype("<i8").tobytes())
            file.write(np.ascontiguousarray(vectors).data)
        self._register(path, index)
        self.has_grown = True

    def read(self, shards: Indices, rows: Indices) -> Vectors:
        """Raises FileNotFoundError if a shard has been evicted since it was located."""
        vectors = np.empty((len(rows), self._width), np.int8)
        order = np.argsort(shards, stable=True)
        for wanted in np.split(order, np.flatnonzero(np.diff(shards[order])) + 1):
            if len(wanted):
                shard = self._shards[shards[wanted[0]]]
                stored = self._open(shard) if isinstance(shard, Path) else shard
                vectors[wanted] = stored.take(rows[wanted], axis=0)
        return vectors

    def _look_up(self, keys: Indices) -> Indices:
        if self._unmerged:
            self._merge()
        if not len(self._keys):
            return np.full((len(keys), 2), -1)
        found = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
        return np.where((self._keys[found] == keys)[:, None], self._places[found], -1)

    def _merge(self) -> None:
        numbers, indexes = zip(*self._unmerged, strict=True)
        keys, rows = np.concatenate(indexes).T
        places = np.stack([np.repeat(numbers, list(map(len, indexes))), rows], axis=1)
        order = np.argsort(keys)
        before = np.searchsorted(self._keys, keys[order])
        self._keys = np.insert(self._keys, before, keys[order])
        self._places, self._unmerged = np.insert(self._places, before, places[order], axis=0), []

    def _touch(self, shards: Indices) -> bool:
        """Mark shards as used, one after another. Returns whether they are all still there."""
        now, are_there = time.time_ns(), True
        for turn, number in enumerate(shards[shards >= 0].tolist()):
            if isinstance(shard := self._shards[number], Path):
                try:
                    os.utime(shard, ns=(now + 1000 * turn,) * 2)
                except OSError:  # It may also be someone else's, and only for reading.
                    are_there &= shard.exists()
        return are_there

    def _scan(self) -> None:
        """Take in the shards that other processes wrote, and drop those that are gone."""
        if self._folder is None:
            return
        if self._unmerged:
            self._merge()
        names = {file.name for file in _files_in(self._folder) if _SHARD_NAME.fullmatch(file.name)}
        if gone := [self._numbers.pop(name) for name in self._numbers.keys() - names]:
            kept = ~np.isin(self._places[:, 0], gone)
            self._keys, self._places = self._keys[kept], self._places[kept]
            self._open.cache_clear()  # A mapped file keeps its disk space.
        for name in sorted(names - self._numbers.keys()):
            # A shard cut short, as by a broken copy, is encoded again.
            with suppress(FileNotFoundError, ValueError):
                self._register(self._folder / name, _index_of(self._folder / name))

    def _register(self, shard: Path | Vectors, index: Indices) -> None:
        if isinstance(shard, Path):
            self._numbers[shard.name] = len(self._shards)
        self._unmerged.append((len(self._shards), index))
        self._shards.append(shard)


def trim(root: Path, most_bytes: float) -> None:
    """Delete the least recently used shards of all featurizers, and what killed writers left.

    It never fails, as the work that it tidies up after is done.
    """
    shards, folders = [], (one for one in _to_trim(root) if _FOLDER_NAME.fullmatch(one.name))
    for file in (file for folder in folders for file in _to_trim(folder.path)):
        with suppress(OSError):  # Another process may be trimming too.
            about = file.stat()
            if _SHARD_NAME.fullmatch(file.name):
                shards.append((about.st_mtime_ns, about.st_size, file.path))
            elif DRAFT_NAME.fullmatch(file.name) and about.st_mtime < time.time() - _ABANDONED_S:
                Path(file.path).unlink()
    for _, size, path in sorted(shards, reverse=True):
        most_bytes -= size
        if most_bytes < 0:
            with suppress(OSError):  # Windows keeps a file that a round has open.
                Path(path).unlink()


def _to_trim(folder: str | Path) -> list[os.DirEntry[str]]:
    try:
        return _files_in(folder)
    except OSError as error:
        logger.warning(f"{folder}: {error.strerror}, so cache.max_gb does not limit what is in it.")
        return []


def _files_in(folder: str | Path) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except FileNotFoundError, NotADirectoryError:
        return []


def _index_of(path: Path) -> Indices:
    with path.open("rb") as file:
        passages, size = np.frombuffer(file.read(ENTRY_BYTES), "<i8").tolist()
        if size != os.fstat(file.fileno()).st_size:
            raise ValueError(f"{path} is not whole")
        return np.frombuffer(file.read(ENTRY_BYTES * passages), "<i8").reshape(-1, 2)


def _mapped(path: Path, width: int) -> Vectors:
    with path.open("rb", buffering=0) as file:
        whole = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    passages = int.from_bytes(whole[:8], "little")
    return np.frombuffer(whole, np.int8, offset=ENTRY_BYTES * (1 + passages)).reshape(-1, width)
