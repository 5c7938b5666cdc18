"""How long a person waits, beside the usual round timed in the same run. Linux and macOS.

    python benchmarks/speed.py TRAIN TEST

Run it on an idle machine, with the encoder already downloaded.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

import seqal
from seqal.simulation.oracle import Oracle

LABELLED_WORDS = 4000
REPEATS = 5


def command(title: str, *arguments: object) -> None:
    """Time a command as a whole process."""
    began = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "seqal", *map(str, arguments)], stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{title} failed")
    peak = usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)
    print(f"| {title} | {time.perf_counter() - began:.2f} s | {peak:.2f} GB |", flush=True)


def in_fresh_process(function: Callable, *arguments: object):
    """Run apart, so that this process stays small and the commands' peak memory is their own."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def label(folder: Path, train: Path) -> None:
    project, oracle = seqal.Project.open(folder), Oracle(seqal.read(train))
    project.release()
    while (left := LABELLED_WORDS - project.status().words_labelled) > 0:
        questions = project.ask(f"{min(left, 500)}w")
        project.answer_all(seqal.Reply.to(one, oracle.answer(one)) for one in questions)


def time_rounds(folder: Path, train: Path, budget: str) -> list[float]:
    """Each `ask` follows a new answer, so each retrains and ranks the whole pool."""
    project, oracle = seqal.Project.open(folder), Oracle(seqal.read(train))
    seconds, questions = [], project.ask("1q")
    for _ in range(REPEATS):
        project.answer(questions[0], oracle.answer(questions[0]))
        project.release()
        began = time.perf_counter()
        questions = project.ask(budget)
        seconds.append(time.perf_counter() - began)
    return seconds


def time_peer(folder: Path, train: Path) -> tuple[float, float]:
    """The usual round, on random whole sentences with as many labelled words."""
    from usual_round import time_usual_round

    tagged = seqal.read(train)
    order = np.random.default_rng(0).permutation(len(tagged))
    fits = np.cumsum(np.diff(tagged.corpus.sentence_bounds)[order]) <= LABELLED_WORDS
    encoder = seqal.Project.open(folder).config.encoder
    return time_usual_round(encoder, tagged.select(np.sort(order[fits])), tagged.corpus)


def main() -> None:
    parser = argparse.ArgumentParser(description="How long a person waits.")
    parser.add_argument("train", type=Path)
    parser.add_argument("test", type=Path)
    arguments = parser.parse_args()
    train = arguments.train

    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        folder, batch, model = scratch / "project", scratch / "batch.jsonl", scratch / "model"
        ask = ("query", folder, "--budget", "10min", "--out", batch)
        command("seqal --help", "--help")
        command("seqal init", "init", folder, "--pool", train)
        command("seqal query, first batch", *ask)
        command("seqal encode, the rest of the pool", "encode", folder)
        in_fresh_process(label, folder, train)
        for head in (folder / "cache").glob("head-*"):
            head.unlink()
        command("seqal query, retraining", *ask)
        command("seqal answer", "answer", folder, batch)
        command("seqal status", "status", folder)
        command("seqal train", "train", folder, "--out", model)
        command("seqal tag TEST", "tag", model, arguments.test, "--out", scratch / "tagged.conll")

        medians = {}
        for budget in ("500w", "10min"):
            copy = shutil.copytree(folder, scratch / budget)
            seconds = in_fresh_process(time_rounds, copy, train, budget)
            medians[budget] = statistics.median(seconds)
            print(f"ask({budget!r}): {medians[budget]:.2f} s, slowest {max(seconds):.2f} s")
        training, tagging = in_fresh_process(time_peer, folder, train)
        print(f"The usual round: {training:.1f} s to train and {tagging:.1f} s to tag")
        for budget, median in medians.items():
            print(f"ask({budget!r}) is {(training + tagging) / median:.0f} times faster")


if __name__ == "__main__":
    main()
