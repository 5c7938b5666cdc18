"""The process that retrains and re-ranks behind the page. It ends when the server does."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import asdict
from itertools import count
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any

from seqal.errors import SeqalError, StoreError
from seqal.project.desk import Desk
from seqal.project.ranking import Ranker, Ranking

logger = logging.getLogger("seqal")

_POLL_S = 0.05
_ENCODING_S = 0.25
_ENCODING_TURN = 5
_RESTART_S = 5
_PREDICTION_S = 90


class Trainer:
    """The server's end. `fault` is why the process last stopped, until it has ranked again."""

    def __init__(self, desk: Desk, strategy: str, labelers: Sequence[str]) -> None:
        self._desk, self._asking = desk, (strategy, labelers)
        self.fault: str | None = None
        self.has_ranked = False
        self._stopping, self._sending = threading.Event(), threading.Lock()
        self._waiting: dict[int, Future[Any]] = {}
        self._numbers = count()
        self._spawn()
        self._thread = threading.Thread(target=self._listen, daemon=True)
        self._thread.start()

    def predict(self, text: str) -> Any:
        number = next(self._numbers)
        self._waiting[number] = result = Future[Any]()
        try:
            with self._sending:
                self._pipe.send((number, text))
            return result.result(_PREDICTION_S)
        except OSError:  # A timeout is one too.
            raise StoreError("the model is not ready; try again in a moment") from None
        finally:
            del self._waiting[number]

    def stop(self) -> None:
        self._stopping.set()
        self._process.kill()
        self._thread.join()

    def _spawn(self) -> None:
        # The process inherits this. One core is left to the server and the browser.
        for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
            os.environ.setdefault(name, str(max(1, min(8, (os.process_cpu_count() or 2) - 1))))
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        arguments = self._desk.path.absolute(), *self._asking, theirs
        self._process = context.Process(target=_work, args=arguments, daemon=True)
        self._process.start()
        theirs.close()

    def _listen(self) -> None:
        while True:
            try:
                self._take(self._pipe.recv())
            except EOFError, OSError:
                self._process.join()
                self.fault = self.fault or f"it ended with code {self._process.exitcode}"
                if self._stopping.wait(_RESTART_S):
                    return
                logger.warning(f"Training stopped ({self.fault}), and is starting again.")
                self._spawn()

    def _take(self, message: Any) -> None:
        if isinstance(message, Ranking):
            self._desk.ranking, self.fault, self.has_ranked = message, None, True
        elif isinstance(message, str):
            self.fault = message
        elif waiting := self._waiting.get(message[0]):
            is_error = isinstance(message[1], SeqalError)
            (waiting.set_exception if is_error else waiting.set_result)(message[1])


def _work(folder: Path, strategy: str, labelers: Sequence[str], pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, BrokenPipeError):
        try:
            _keep_ranking(Ranker(folder), strategy, labelers, pipe)
        except SeqalError as error:
            pipe.send(str(error))


def _keep_ranking(ranker: Ranker, strategy: str, labelers: Sequence[str], pipe: Connection) -> None:
    for turn in count(1):
        if ranking := ranker.rank(strategy, labelers):
            pipe.send(ranking)
            ranker.keep_score()
        # Answers come first, but the pool in view still grows while they never let up.
        is_busy = bool(ranking and turn % _ENCODING_TURN) or ranker.encode_more(_ENCODING_S)
        if pipe.poll(0 if is_busy else _POLL_S):
            number, text = pipe.recv()
            try:
                pipe.send((number, [asdict(entity) for entity in ranker.predict(text)]))
            except SeqalError as error:
                pipe.send((number, error))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        wait([parent.sentinel])
        os._exit(0)
