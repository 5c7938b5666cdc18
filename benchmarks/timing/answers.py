"""`answer` and `status` as a project's answers grow, beside an older seqal if one is given."""

import json
import shutil
import sys
from itertools import cycle, islice
from pathlib import Path

import numpy as np

import seqal
from seqal.simulation.oracle import spoilt
from timing import processes
from timing.bench import Bench, duration

# How many answers, and how many people answer each question.
CASES = (5_000, 1), (50_000, 1), (50_000, 2), (50_000, 3)
LAST_QUESTIONS = 100
ERROR_RATE = 0.1
REPEATS = 3


def pool_of(train: seqal.TaggedCorpus, sentences: int) -> seqal.TaggedCorpus:
    """The corpus over and over, with a number that makes each sentence differ."""
    rows = list(enumerate(islice(cycle(train), sentences)))
    return seqal.TaggedCorpus.from_sentences(
        ([*words, str(n)] for n, (words, _) in rows), ([*tags, "O"] for _, (_, tags) in rows)
    )


def fill(batch: Path, out: Path, pool: seqal.TaggedCorpus, person: int) -> Path:
    truth, random = pool.sentence_tags(), np.random.default_rng(person)
    questions = map(json.loads, batch.read_text("utf-8").splitlines())
    with out.open("w", encoding="utf-8") as file:
        for one in questions:
            tags = spoilt(truth[one["sentence"]], pool.tagset, ERROR_RATE, random)
            print(json.dumps(one | {"tags": tags}), file=file)
    return out


def measure(bench: Bench, source: Path, answers: int, people: int) -> list[float]:
    """Seconds for the last large import, a small one after it, and the status after that."""
    here = bench.scratch / f"{len(list(bench.scratch.iterdir()))}"
    here.mkdir()
    pool, project = pool_of(bench.train, answers // people + LAST_QUESTIONS), here / "project"

    def run(*arguments: object) -> float:
        command = sys.executable, "-P", "-W", "ignore", "-m", "seqal", *arguments
        return processes.run(*command, environment={"PYTHONPATH": str(source)}).seconds

    seqal.write(pool, here / "pool.conll")
    run("init", project, "--pool", here / "pool.conll", "--set", "audit.share=0")
    for name, count in (("most", answers // people), ("last", LAST_QUESTIONS)):
        ask = "--strategy", "random", "--budget", f"{count}q"
        run("query", project, *ask, "--out", here / f"{name}.jsonl")
    for person in range(people):
        batch = fill(here / "most.jsonl", here / f"{person}.jsonl", pool, person)
        large = run("answer", project, batch, "--annotator", f"person{person}")
    last, times = fill(here / "last.jsonl", here / "filled.jsonl", pool, 0), []
    for _ in range(REPEATS):
        copy = shutil.copytree(project, here / "copy")
        times.append([run("answer", copy, last, "--annotator", "person0"), run("status", copy)])
        shutil.rmtree(copy)
    return [large, *np.median(times, axis=0)]


def run(bench: Bench) -> None:
    sources = [processes.BENCHMARKS.parent, *filter(None, [bench.baseline])]
    bench.table(
        "Whole commands. With --baseline, the older seqal's time is in brackets.",
        *("Answers", "People", "`answer`, one person's all", f"`answer`, {LAST_QUESTIONS} more"),
        "`status` after that",
    )
    for answers, people in CASES:
        times = zip(*(measure(bench, one, answers, people) for one in sources), strict=True)
        cells = (duration(own) + "".join(f" ({duration(t)})" for t in old) for own, *old in times)
        bench.row(f"{answers:,}", people, *cells)
