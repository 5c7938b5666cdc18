"""Span F1 of each way to aggregate a crowd's answers. Settings were chosen on the first half.

python benchmarks/crowd.py ANSWERS TRUTH [--each N]
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
from corpora import print_row

import seqal
from seqal.annotators.crowd import METHODS, Votes, aggregate
from seqal.annotators.crowd.teacher import teacher_for
from seqal.config import load_config
from seqal.formats.crowd import WorkerAnswer, read_crowd
from seqal.metrics import score


def thinned(answers: list[WorkerAnswer], each: int, seed: int) -> list[WorkerAnswer]:
    by_sentence = defaultdict(list)
    for number in np.random.default_rng(seed).permutation(len(answers)):
        by_sentence[answers[number][1]].append(answers[number])
    return [answer for own in by_sentence.values() for answer in own[:each]]


def main() -> None:
    options = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    options.add_argument("answers", type=Path, help="the word, then one column a worker")
    options.add_argument("truth", type=Path, help="the same words, with their true tags")
    options.add_argument("--each", type=int, help="keep this many random answers a sentence")
    options.add_argument("--seed", type=int, default=0)
    options.add_argument("--cache", type=Path, default=Path("build/benchmarks/crowd/cache"))
    given = options.parse_args()
    file, truth = read_crowd(given.answers), seqal.read(given.truth).sentence_tags()
    answers = thinned(file.answers, given.each, given.seed) if given.each else file.answers
    votes = Votes.from_answers(file.corpus, file.tagset, answers)
    teacher = teacher_for(file.corpus, load_config("default", {"seed": given.seed}), given.cache)
    half = len(truth) // 2
    print_row("Method", "First half", "Second half", "Whole file")
    for method in METHODS:
        tags = aggregate(votes, method, teacher).to_tagged().sentence_tags()
        parts = (slice(half), slice(half, None), slice(None))
        print_row(method, *(f"{100 * score(truth[at], tags[at]).f1:.1f}" for at in parts))


if __name__ == "__main__":
    main()
