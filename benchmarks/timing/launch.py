"""Run a command, and write its seconds and peak bytes to a file.

A process starts with its parent's peak memory, so this small one comes between.
"""

import os
import signal
import sys
import time
from pathlib import Path

if __name__ == "__main__":
    record, *command = sys.argv[1:]
    began = time.perf_counter()
    child = os.posix_spawn(command[0], command, os.environ)
    signal.signal(signal.SIGTERM, lambda *_: os.kill(child, signal.SIGTERM))
    _, status, usage = os.wait4(child, 0)
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    Path(record).write_text(f"{time.perf_counter() - began} {peak}")
    sys.exit(os.waitstatus_to_exitcode(status))
