"""Each command as a whole process, in the order of a project's life, on two sizes of pool."""

import json
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import seqal
from seqal.simulation.oracle import Oracle
from timing import processes
from timing.bench import LABELLED_WORDS, SMALL_WORDS, Bench, drawn, duration, opening

ADDED_WORDS = 1000

type Step = tuple[object, ...]  # A name, then the arguments.


@dataclass(frozen=True)
class Case:
    folder: Path
    pool: Path
    test: Path
    crowd: Path

    @property
    def project(self) -> Path:
        return self.folder / "project"


def fill(batch: Path, oracle: Oracle) -> None:
    questions = [json.loads(line) for line in batch.read_text("utf-8").splitlines()]
    answered = (one | {"tags": oracle.answer(SimpleNamespace(**one))} for one in questions)
    batch.write_text("".join(f"{json.dumps(one)}\n" for one in answered), "utf-8")


def copy_features(case: Case, cache: Path) -> None:
    heads = shutil.ignore_patterns("head-*")
    shutil.copytree(case.project / "cache", cache, ignore=heads, dirs_exist_ok=True)


def steps(case: Case, bench: Bench) -> Iterator[Step]:
    """Each step is run before the next is asked for."""
    project, here, pool = case.project, case.folder, seqal.read(case.pool)
    batch, model, label = here / "batch.jsonl", here / "model", pool.tagset.labels[0]
    labelled, more, text = here / "labelled.conll", here / "more.conll", here / "text.txt"
    seqal.write(drawn(pool, min(LABELLED_WORDS, len(pool.tags) // 10))[0], labelled)
    seqal.write(added := opening(bench.test, ADDED_WORDS), more)
    text.write_text("".join(f"{' '.join(words)}\n" for words in added.corpus), "utf-8")
    ask = "query", project, "--budget", "10min", "--out"

    yield "`init`", "init", project, "--pool", case.pool
    yield "`query`, the first batch", *ask, here / "first.jsonl"
    yield "`release`", "release", project
    yield "`encode`, the rest of the pool", "encode", project
    yield "`add --labelled`", "add", project, "--labelled", labelled
    yield "`query`, retraining", *ask, batch
    fill(batch, Oracle(pool))
    yield "`answer`", "answer", project, batch
    yield "`status`", "status", project
    yield "`undo`", "undo", project
    yield "`report`", "report", project
    yield "`find`", "find", project, "--label", label, "--out", here / "found.jsonl"
    yield "`review`", "review", project, "--out", here / "review.jsonl"
    yield "`train`", "train", project, "--out", model
    yield "`tag`", "tag", model, case.test, "--out", here / "tagged.conll"
    yield "`evaluate`", "evaluate", model, case.test
    yield "`export`", "export", project, "--out", here / "answers.conll"
    yield "`export --spacy`", "export", model, "--spacy", here / "pipeline"
    yield "`convert`", "convert", case.pool, here / "pool.jsonl"
    yield (
        "`label`, by a gazetteer",
        "label",
        project,
        "--labeler",
        f"gazetteer:{more}",
        "--budget",
        "500w",
    )
    yield "`forget`", "forget", project, f"gazetteer:{more.name}"
    yield f"`stream`, {ADDED_WORDS:,} words", "stream", project, text
    yield f"`add`, {ADDED_WORDS:,} words", "add", project, more
    yield "`holdout`", "holdout", project, "--size", "10%"
    yield "`set`", "set", project, "stopping.target_f1=0.9"
    yield "`labels rename`", "labels", "rename", project, label, "RENAMED"
    yield (
        "`aggregate --method sequence`",
        "aggregate",
        case.crowd,
        "--method",
        "sequence",
        "--out",
        here / "crowd.conll",
    )
    copy_features(case, here / "simulated" / "cache")
    grid = "--strategy", "auto", "--budget", "10min", "--seeds", 1, "--out", here / "simulated"
    yield (
        "`simulate`, one run of 10 minutes, already encoded",
        "simulate",
        case.pool,
        "--test",
        more,
        *grid,
    )


def small_case(bench: Bench) -> Case:
    crowd, whole = (
        bench.scratch / "crowd.txt",
        (bench.data / "crowd" / "answers.txt").read_text("utf-8"),
    )
    crowd.write_text("\n".join(whole.splitlines()[:SMALL_WORDS]).rpartition("\n\n")[0], "utf-8")
    pool = bench.written(opening(bench.train), "pool.conll")
    return Case(
        bench.scratch / "small",
        pool,
        bench.written(opening(bench.test, ADDED_WORDS), "test.conll"),
        crowd,
    )


def run(bench: Bench) -> None:
    bench.table("Processes that read nothing.", "Command", "Time", "Peak memory")
    processes.run(sys.executable, "-c", "import torch")  # Into the disk cache.
    for name, finished in {
        '`python -c "import torch"`': processes.run(sys.executable, "-c", "import torch"),
        "`--help`": processes.run_seqal("--help"),
        "`list`": processes.run_seqal("list"),
    }.items():
        bench.row(name, duration(finished.seconds), finished.peak)

    crowd = bench.data / "crowd" / "answers.txt"
    small, large = (
        small_case(bench),
        Case(bench.scratch / "large", bench.file("train"), bench.file("test"), crowd),
    )
    sizes = [
        f"{len(seqal.read(file).tags):,}"
        for case in (small, large)
        for file in (case.pool, case.test)
    ]
    bench.table(
        "The small case has a pool of {} words and a test file of {}; the large, {} and {}.".format(
            *sizes
        ),
        *("Command", "Small", "Peak memory", "Large", "Peak memory"),
    )
    for case in (small, large):
        case.folder.mkdir()
    for pair in zip(steps(small, bench), steps(large, bench), strict=True):
        name, cells = str(pair[0][0]), []
        with bench.attempt(name):
            for _, *arguments in pair:
                finished = processes.run_seqal(*arguments)
                cells += duration(finished.seconds), finished.peak
            bench.row(name, *cells)
        if "encode" in pair[0]:
            copy_features(large, bench.cache)
    with bench.attempt("`serve`"):
        cells = []
        for case in (small, large):
            with processes.serving("serve", case.project) as server:
                cells.append(duration(server.start_seconds))
            cells.append(server.peak)
        bench.row("`serve`, to its address", *cells)
