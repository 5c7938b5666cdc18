"""A measurement in a process of its own: it reads its arguments as JSON, and prints JSON."""

import gc
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

type Sentences = list[list[str]]


def serve(*tasks: Callable[..., Any]) -> None:
    """Run the task that the command line names."""
    name, arguments = sys.argv[1:]
    task = next(task for task in tasks if task.__name__ == name)
    print(f"\n{json.dumps(task(**json.loads(Path(arguments).read_text('utf-8'))))}")


def timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def quickest(work: Callable[[], object], seconds: float) -> float:
    """The least time that it takes, in two tries or as many as fill so many seconds."""
    tries = [timed(work), timed(work)]
    while sum(tries) < seconds:
        tries.append(timed(work))
    return min(tries)


def settle() -> None:
    """Collect now, so that a full collection brought on by loading is charged to nobody."""
    gc.collect()
