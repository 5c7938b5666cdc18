"""Getting replies: from the ledger if they are there, and otherwise in parallel, within the cap."""

import hashlib
import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from threading import Event

from seqal import progress
from seqal.annotators.llm.endpoint import (
    Endpoint,
    EndpointError,
    PassingError,
    ReasoningModelError,
    RejectedError,
    Request,
    for_reasoning,
    most_tokens,
)
from seqal.annotators.llm.ledger import Ledger
from seqal.errors import counted
from seqal.formats.reading import tell

_FIRST_WAIT_S, _LONGEST_WAIT_S = 0.5, 60


class Asker:
    """`at_cap` says whether the spending cap has kept any request from being sent."""

    def __init__(self, endpoint: Endpoint, folder: Path) -> None:
        self._endpoint, self._config, self._ledger = endpoint, endpoint.config, Ledger(folder)
        self._replies: dict[str, str] = {}
        self._rejections: dict[str, RejectedError] = {}
        self._stopped, self._reasons = Event(), False
        self.at_cap = False

    def ask(self, requests: Sequence[Request]) -> list[str | None]:
        """Each reply's text, or None where the cap or the endpoint kept a request out."""
        keys = [self._key_of(request) for request in requests]
        wanted = dict(zip(keys, requests, strict=True))
        with progress.task("Asking the LLM", len(wanted)) as advance:
            threads = ThreadPoolExecutor(self._config.parallel)
            try:
                for _ in threads.map(self._get_or_stop, wanted, wanted.values()):
                    advance(1)
            except BaseException:
                self._stopped.set()
                raise
            finally:
                threads.shutdown()  # Replies that are on their way are paid for, so they are kept.
        # Requests on their way were charged at their most, so there may be room again.
        for key in self._unsent(wanted):
            self._get(key, wanted[key])
        if rejected := [self._rejections[key] for key in wanted if key in self._rejections]:
            if not self._replies:
                raise rejected[0]
            tell([f"{counted(len(rejected), 'request')} got no reply: {rejected[0]}"])
        if unsent := self._unsent(wanted):
            self.at_cap = True
            spent = f"{self._ledger.spent:,} of {self._config.max_tokens:,} tokens"
            left = f"{counted(len(unsent), 'request')} not sent"
            tell(
                [f"the LLM's spending cap is reached ({spent}), with {left}; raise llm.max_tokens"]
            )
        return [self._replies.get(key) for key in keys]

    def _key_of(self, request: Request) -> str:
        whole = json.dumps([self._config.url, self._config.model, request], sort_keys=True)
        return hashlib.sha256(whole.encode()).hexdigest()

    def _unsent(self, wanted: dict[str, Request]) -> list[str]:
        return [key for key in wanted if key not in self._replies and key not in self._rejections]

    def _get_or_stop(self, key: str, request: Request) -> None:
        try:
            self._get(key, request)
        except Exception:
            self._stopped.set()
            raise

    def _get(self, key: str, request: Request) -> None:
        if (reply := self._ledger.reply_to(key)) is not None:
            self._replies[key] = reply
            return
        failures = count()
        while not self._stopped.is_set():
            reasons = self._reasons
            try:
                self._attempt(key, for_reasoning(request) if reasons else request)
                return
            except RejectedError as error:
                if reasons or not isinstance(error, ReasoningModelError):
                    self._rejections[key] = error
                    return
                self._reasons = True
            except PassingError as error:
                if (earlier := next(failures)) == self._config.retries:
                    raise
                wait_s = _FIRST_WAIT_S * 2**earlier if error.wait_s is None else error.wait_s
                self._stopped.wait(min(wait_s, _LONGEST_WAIT_S))

    def _attempt(self, key: str, request: Request) -> None:
        most = most_tokens(request)
        charge = self._ledger.charge(most, self._config.max_tokens)
        if charge is None:
            return
        try:
            text, tokens = self._endpoint.complete(request)
        except EndpointError as error:
            if not error.may_be_billed:
                self._ledger.refund(charge)
            raise
        self._ledger.settle(charge, tokens or most, key, text)
        self._replies[key] = text
