"""A project's folder, and the transactions that every part of `Project` goes through."""

import json
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from seqal.config import ADJUSTABLE, Config, stored_config
from seqal.corpus import Corpus
from seqal.errors import ConfigError, ProjectError, listed
from seqal.files import StrPath, write_text
from seqal.project.aggregation import Aggregator
from seqal.routes import Route
from seqal.selection.budget import Budget
from seqal.store import events
from seqal.store.database import Database, Transaction
from seqal.store.history import History
from seqal.tagset import TagSet

if TYPE_CHECKING:
    from seqal.models.learner import Learner


CONFIG = "config.json"
DATABASE = "project.sqlite"
CACHE = "cache"
WARM_START = "warm-start"


class Core:
    # What the log records as the route of this object's changes, if not that of its caller.
    _route: Route | None = None
    # Counting a crowd's votes reads every answer, which an object that must reply at once avoids.
    _counts_votes = True

    def __init__(self, path: StrPath, cache: StrPath | None = None) -> None:
        self.path = Path(path)
        if not self.exists(path):
            raise ProjectError(f"{path} is not a project; make one with `seqal init`")
        self._cache = Path(cache or self.path / CACHE).absolute()
        self._database = Database((self.path / DATABASE).absolute(), self._route)
        self._history = History()
        self._lock = threading.RLock()
        self._settings: tuple[bytes, Config] | None = None
        # The thread whose call is under way.
        self._holder: int | None = None
        self._database.upgrade(self.config.crowd.method)
        with self._reading():
            pass

    @property
    def config(self) -> Config:
        """Read again by each call on the project, so that a running server follows its file."""
        if self._settings is None or self._holder != threading.get_ident():
            return self._read_config()
        return self._settings[1]

    def _read_config(self) -> Config:
        path = self._database.path.parent / CONFIG
        stored, settings = path.read_bytes(), self._settings
        if settings is None or settings[0] != stored:
            settings = self._settings = stored, stored_config(path)
        return settings[1]

    @staticmethod
    def exists(path: StrPath) -> bool:
        return (Path(path) / DATABASE).is_file()

    @property
    def id(self) -> str:
        """What tells this project from any other, wherever its folder is."""
        with self._reading() as history:
            return history.project_id

    @property
    def pool(self) -> Corpus:
        with self._reading() as history:
            return history.pool

    @property
    def tagset(self) -> TagSet:
        with self._reading() as history:
            return history.labels.tagset

    @property
    def split_by(self) -> str | None:
        """The language whose rules split the first pool, if it was raw text."""
        with self._reading() as history:
            return history.split_by

    def configure(self, settings: Mapping[str, Any]) -> None:
        """Change settings that do not bear on the model, such as `stopping.target_f1`."""
        with self._writing():
            before = self._read_config()
            changed = before.updated(settings)
            if fixed := [
                name
                for name, value in changed
                if value != getattr(before, name) and name not in ADJUSTABLE
            ]:
                raise ConfigError(
                    f"{fixed[0]} is fixed when a project is made; only {listed(ADJUSTABLE)} can "
                    "change, and `seqal train --set` makes one model under other settings"
                )
            write_config(self.path, changed)

    @cached_property
    def _learner(self) -> Learner:
        from seqal.models.learner import Learner

        return self._new_learner(Learner)

    @property
    def _aggregator(self) -> Aggregator:
        history, cache = self._history, self._database.path.parent / CACHE
        return Aggregator(history, self.config, lambda: self._learner.features(history), cache)

    def _catch_up(self, transaction: Transaction) -> None:
        self._history.catch_up(transaction)
        aggregator = self._aggregator if self._counts_votes else None
        self._history.aggregate_by(self.config.crowd.method, aggregator)

    def _new_learner[Kind: Learner](self, kind: type[Kind]) -> Kind:
        from seqal.models.tagger import Tagger

        folder = self._database.path.parent
        source = Tagger.load(folder / WARM_START) if self._history.is_warm else None
        return kind(self.config, self._cache, folder / CACHE, source)

    @property
    def _cache_bytes(self) -> float:
        return self.config.cache.max_gb * 1e9

    @contextmanager
    def _calling(self) -> Iterator[None]:
        """The outermost call reads the settings, and evicts features once it has done with them."""
        with self._lock:
            if self._holder is not None:
                yield
                return
            self._read_config()
            self._holder = threading.get_ident()
            try:
                yield
                if "_learner" in vars(self):
                    self._learner.trim(self._cache_bytes)
            finally:
                self._holder = None

    @contextmanager
    def _reading(self) -> Iterator[History]:
        with self._calling():
            with self._database.transaction() as transaction:
                self._catch_up(transaction)
            yield self._history

    @contextmanager
    def _writing(self) -> Iterator[tuple[History, Transaction]]:
        with self._calling():
            try:
                with self._database.transaction(write=True) as transaction:
                    self._catch_up(transaction)
                    yield self._history, transaction
                    self._history.catch_up(transaction)
            except BaseException:
                self._history = History()  # It may hold events that were rolled back.
                raise

    def _extend_pool(self, corpus: Corpus, transaction: Transaction) -> None:
        transaction.append(events.TextAdded(transaction.put_text(corpus)))
        self._history.catch_up(transaction)


def write_config(folder: Path, config: Config) -> None:
    if config.stopping.budget:
        Budget.parse(config.stopping.budget, 1)
    write_text(folder / CONFIG, json.dumps(config.model_dump(), indent=2))
