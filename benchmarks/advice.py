"""The gain that the advice expects of the next hour, against what that hour then gave.

python benchmarks/advice.py DATA CORPUS...
"""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from corpora import parser, print_row, read_split

import seqal
from seqal.selection.budget import Budget
from seqal.selection.strategies import AUTO
from seqal.simulation.oracle import Oracle
from seqal.simulation.run import Run

POOL_WORDS, SCORED_WORDS = 30_000, 9000
BUDGET = "4h"
FEWEST_DOCUMENTS = 50


def part_of(tagged: seqal.TaggedCorpus, words: int) -> seqal.TaggedCorpus:
    """Random documents or, where few are marked, the first sentences."""
    corpus, order = tagged.corpus, np.arange(len(tagged))
    if len(corpus.document_bounds) > FEWEST_DOCUMENTS:
        shuffled = np.random.default_rng(0).permutation(len(corpus.document_bounds) - 1)
        order = np.argsort(np.argsort(shuffled)[corpus.document_of_sentence], stable=True)
    return tagged.select(np.sort(order[np.cumsum(corpus.sizes_of(order)) <= words]))


def gains(
    pool: seqal.TaggedCorpus, test: seqal.TaggedCorpus, settings: dict[str, Any], cache: Path
) -> list[tuple[float, float]]:
    """After each round of an audited project: the expected gain, and the round model's real one."""
    with tempfile.TemporaryDirectory() as folder:
        project = seqal.Project.create(folder, pool, settings=settings, cache=cache)
        project.encode()
        run, rounds, has_more = Run(project, AUTO, Oracle(pool)), [], True
        while has_more:
            has_more = run._round(Budget.parse(BUDGET, 0))
            if project.can_train():
                now = project.status(update=True)
                f1 = project._point(project._history, test)["f1"]
                rounds.append((now.effort_s, f1, now.advice.next_hour))
    times, f1s, _ = zip(*rounds, strict=True)
    return [
        (expected, np.interp(time + 3600, times, f1s) - f1)
        for time, f1, expected in rounds
        if expected is not None and (time + 3600 <= times[-1] or now.words_labelled == now.words)
    ]


def main() -> None:
    options = parser(__doc__)
    options.add_argument("corpora", nargs="+")
    given = options.parse_args()
    print_row("corpus", "forecasts", "mean expected", "mean real", "mean error", "most too high")
    for name in given.corpora:
        pool = part_of(read_split(given.data / name, "train"), POOL_WORDS)
        test = part_of(read_split(given.data / name, given.split), SCORED_WORDS)
        found = []
        for seed in range(given.seeds):
            settings = {"seed": seed, **dict(given.settings)}
            found += gains(pool, test, settings, given.out / name / "cache")
        expected, real = 100 * np.array(found).T
        figures = expected.mean(), real.mean(), abs(expected - real).mean(), max(expected - real)
        print_row(name, len(found), *(f"{one:.1f}" for one in figures))


if __name__ == "__main__":
    main()
