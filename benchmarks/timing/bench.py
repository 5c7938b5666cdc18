"""What a section is given: the data, its folders, and ways to measure and to report."""

import os
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TextIO

import numpy as np
from corpora import split_file, table_row

import seqal
from timing.processes import BENCHMARKS, PEERS, Finished, peers_python, run_task

SMALL_WORDS = 5000
LABELLED_WORDS = 4000


@dataclass
class Bench:
    """`out` lasts from run to run, and `scratch` for one section."""

    data: Path
    out: Path
    scratch: Path
    peers: Path
    record: TextIO
    baseline: Path | None = None
    failures: list[str] = field(default_factory=list)

    def file(self, split: str) -> Path:
        return split_file(self.data / "conll2003", split)

    @cached_property
    def train(self) -> seqal.TaggedCorpus:
        return seqal.read(self.file("train"))

    @cached_property
    def test(self) -> seqal.TaggedCorpus:
        return seqal.read(self.file("test"))

    @property
    def cache(self) -> Path:
        """The features of `train`, which the sections share."""
        return self.out / "cache"

    def written(self, tagged: seqal.TaggedCorpus, name: str) -> Path:
        seqal.write(tagged, self.scratch / name)
        return self.scratch / name

    def apart(
        self, task: Callable[..., Any], environment: Mapping[str, str] | None = None, **given: Any
    ) -> Finished:
        """Run a task in a new process, so that its peak memory is its own."""
        places = filter(None, (str(BENCHMARKS), os.environ.get("PYTHONPATH")))
        command: list[object] = [sys.executable, "-m", task.__module__, task.__name__]
        return run_task(
            command, given, {"PYTHONPATH": os.pathsep.join(places), **(environment or {})}
        )

    def peer(
        self, script: str, task: str, environment: Mapping[str, str] | None = None, **given: Any
    ) -> Finished:
        command: list[object] = [peers_python(self.peers), PEERS / f"{script}.py", task]
        return run_task(command, given, {"PYTHONPATH": "", **(environment or {})})

    @contextmanager
    def attempt(self, name: str) -> Iterator[None]:
        """Note a failure, and go on to the next measurement."""
        try:
            yield
        except Exception:
            traceback.print_exc()
            self.failures.append(name)

    def say(self, line: str) -> None:
        for stream in (sys.stdout, self.record):
            print(line, file=stream, flush=True)

    def table(self, caption: str, *headings: str) -> None:
        self.say(f"\n{caption}\n\n{table_row(*headings)}\n{'|---' * len(headings)}|")

    def row(self, *cells: object) -> None:
        self.say(table_row(*cells))


def opening(tagged: seqal.TaggedCorpus, words: int = SMALL_WORDS) -> seqal.TaggedCorpus:
    """The first sentences, up to so many words."""
    return tagged.select(np.flatnonzero(tagged.corpus.sentence_bounds[1:] <= words))


def drawn(tagged: seqal.TaggedCorpus, words: int) -> tuple[seqal.TaggedCorpus, seqal.TaggedCorpus]:
    """Random sentences that hold so many words, and the rest."""
    order = np.random.default_rng(0).permutation(len(tagged))
    fits = np.cumsum(np.diff(tagged.corpus.sentence_bounds)[order]) <= words
    return tagged.select(np.sort(order[fits])), tagged.select(np.sort(order[~fits]))


def duration(seconds: float) -> str:
    if seconds < 0.1:
        return f"{seconds * 1000:.{2 if seconds < 0.001 else 1}f} ms"
    return f"{seconds:,.{2 if seconds < 10 else 1 if seconds < 100 else 0}f} s"


def ratio(times: float) -> str:
    return f"{times:,.{1 if times < 20 else 0}f}"
