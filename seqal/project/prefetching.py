"""The process that encodes for the next round while a person answers this one.

It only adds to the cache, and may be killed at any moment. A thread would not do: loading an
encoder changes torch's global state, under the feet of the caller's own code.
"""

import os
import subprocess
import sys
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

# A program that answers at once, such as a simulation, never leaves a project idle for this long.
IDLE_S = 5.0

_LOWEST_PRIORITY = 19
# Its input is closed when the process that started it ends, however that ends.
_WORK = f"""
import os, sys, threading
threading.Thread(target=lambda: (os.read(0, 1), os._exit(0)), daemon=True).start()
if hasattr(os, "nice"):
    os.nice({_LOWEST_PRIORITY})
import seqal
seqal.Project.open(sys.argv[1], cache=sys.argv[2]).encode(next_round=True)
"""


class Prefetcher:
    """If it `is_wanted`, it starts a while after a pause. It ends with `owner`."""

    def __init__(self, owner: object, folder: Path, cache: Path) -> None:
        self.is_wanted = False
        self._command = [sys.executable, "-P", "-c", _WORK, str(folder), str(cache)]
        self._lock, self._pauses = threading.RLock(), 0
        self._timer: threading.Timer | None = None
        self._process: subprocess.Popen[bytes] | None = None
        weakref.finalize(owner, self._stop)

    @property
    def is_allowed(self) -> bool:
        return os.environ.get("SEQAL_PREFETCH") != "0"

    @contextmanager
    def paused(self) -> Iterator[None]:
        self._stop()
        self._pauses += 1
        try:
            yield
        finally:
            self._pauses -= 1
        if self.is_wanted and not self._pauses:
            self._timer = threading.Timer(IDLE_S, self._start)
            self._timer.daemon = True
            self._timer.start()

    def _start(self) -> None:
        # Whatever goes wrong there, the round that needs the features meets it and reports it.
        with self._lock, suppress(OSError):
            if self._timer is threading.current_thread():
                self._process = subprocess.Popen(
                    self._command,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                )

    def _stop(self) -> None:
        with self._lock:
            if self._timer:
                self._timer.cancel()
            if self._process:
                with self._process:
                    self.is_wanted &= self._process.poll() is None
                    self._process.kill()
            self._timer = self._process = None
