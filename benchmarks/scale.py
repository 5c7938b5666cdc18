"""Time and peak memory as the pool grows. Linux and macOS.

    python benchmarks/scale.py TRAIN

TRAIN is a tagged file, which is remixed into pools of each size. Run it on an idle machine, with
the encoder already downloaded.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from corpora import print_row
from timing.bench import LABELLED_WORDS
from timing.processes import in_fresh_process, run

import seqal
from seqal.tagset import widened

SIZES = "200000,2000000,10000000"
BUDGET = "10min"
SWAPPED_SHARE = 0.25
# So that the vocabulary grows with the pool, as it does in real text.
COINED_SHARE = 0.03
ENCODED_GB = 0.02
REPEATS = 2


def remix(source: Path, size: int, out: Path) -> None:
    """Write the corpus again and again, with some words swapped for others of their tag."""
    tagged, random = seqal.read(source), np.random.default_rng(0)
    corpus, tags = tagged.corpus, np.array(tagged.tags)
    ends = np.full(len(tags), "\n", object)
    ends[corpus.sentence_bounds[1:] - 1] = "\n\n"
    if corpus.has_documents:
        ends[corpus.sentence_bounds[corpus.document_bounds[1:]] - 1] = "\n\n-DOCSTART- O\n\n"
    original, rests = np.array(corpus.words, object), " " + tags.astype(object) + ends
    with out.open("w", encoding="utf-8") as file:
        for written in range(0, size, len(tags)):
            words, chances = original.copy(), random.random(len(tags))
            for tag in tagged.tagset.tags:
                swapped = (tags == tag) & (chances < SWAPPED_SHARE)
                words[swapped] = random.choice(original[tags == tag], swapped.sum())
            coined = chances < COINED_SHARE
            words[coined] += random.choice(original, coined.sum())
            file.write("".join((words + rests)[: size - written]))


def fill_in(batch: Path, source: Path) -> None:
    """A remixed sentence has the tags of the one that it was made from."""
    tagged = seqal.read(source)
    rows, questions = tagged.sentence_tags(), map(json.loads, batch.read_bytes().splitlines())
    with batch.open("w", encoding="utf-8") as file:
        for one in questions:
            true = rows[one["sentence"] % len(rows)][: len(one["tokens"])]
            tags = widened(true, one["start"], one["end"], tagged.scheme)
            print(json.dumps(one | {"tags": tags}), file=file)


def timed(*arguments: object) -> str:
    """A whole Python process's time and peak memory."""
    finished = run(sys.executable, *arguments)
    return f"{finished.seconds:.2f} s, {finished.peak}"


def rewind(folder: Path, database: Path) -> None:
    """Put the log back, and keep the features that later rounds encoded."""
    shutil.copy(database, folder / "project.sqlite")
    for head in (folder / "cache").glob("head-*"):
        head.unlink()


def time_round(folder: Path, database: Path) -> str:
    """The quickest of some rounds that each retrain, in a process that has trained before."""
    seconds = []
    for _ in range(REPEATS):
        rewind(folder, database)
        project = seqal.Project.open(folder)
        project.train()
        project.undo("q1")
        began = time.perf_counter()
        project.ask(BUDGET)
        seconds.append(time.perf_counter() - began)
    return f"{min(seconds):.2f} s"


def measure(source: Path, size: int, settings: list[str], scratch: Path) -> dict[str, str]:
    pool, folder, answered = scratch / "pool.conll", scratch / "project", scratch / "log.sqlite"
    batch, cells = scratch / "batch.jsonl", {}

    def command(name: str, note: str, *arguments: object) -> None:
        cells[f"`seqal {name}`{note}"] = timed("-m", "seqal", name, folder, *arguments)

    in_fresh_process(remix, source, size, pool)
    command("init", "", "--pool", pool, *(f"--set={one}" for one in settings))
    command("query", ", the first", "--budget", f"{LABELLED_WORDS}w", "--out", batch)
    in_fresh_process(fill_in, batch, source)
    command("answer", f", {LABELLED_WORDS:,} words", batch)
    shutil.copy(folder / "project.sqlite", answered)
    for note in (", encoding its candidates", ", with those encoded"):
        rewind(folder, answered)
        batch.unlink()
        command("query", note, "--budget", BUDGET, "--out", batch)
    command("status", "")
    command("train", "", "--out", scratch / "model")
    cells["`project.ask`, with its candidates encoded"] = in_fresh_process(
        time_round, folder, answered
    )
    cached_gb = sum(path.stat().st_size for path in folder.glob("cache/*/*")) / 1e9
    timed("-m", "seqal", "set", folder, f"cache.max_gb={cached_gb + ENCODED_GB}")
    command("encode", f", with room for {1000 * ENCODED_GB:.0f} MB more")
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description="Time and peak memory as the pool grows.")
    parser.add_argument("train", type=Path)
    parser.add_argument("--sizes", default=SIZES, help="The pools' numbers of words.")
    parser.add_argument("--set", action="append", default=[], dest="settings")
    arguments = parser.parse_args()
    sizes, rows = [int(size) for size in arguments.sizes.split(",")], defaultdict(list)
    os.environ["SEQAL_PREFETCH"] = "0"
    for size in sizes:
        with tempfile.TemporaryDirectory() as scratch:
            cells = measure(arguments.train, size, arguments.settings, Path(scratch))
        for title, cell in cells.items():
            rows[title].append(cell)
    print_row("Words in the pool", *(f"{size:,}" for size in sizes))
    print_row(*["---"] * (1 + len(sizes)))
    for title, cells in rows.items():
        print_row(title, *cells)
    print(f"\n`import torch`: {timed('-c', 'import torch')}")
    print(f"`seqal --help`: {timed('-m', 'seqal', '--help')}")


if __name__ == "__main__":
    main()
