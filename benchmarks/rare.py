"""Modelled time to the first ten examples of each rare label, given one, beside random sentences.

python benchmarks/rare.py DATA CORPUS
"""

import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from corpora import parser, print_row, read_split

import seqal
from seqal.config import load_config
from seqal.selection.budget import Costs
from seqal.simulation.oracle import Oracle

WANTED = 10
RARE_SHARE = 0.01
SHUFFLES = 200
ROUND = "10q"


def at_random(pool: seqal.TaggedCorpus, label: str, seed: int, costs: Costs) -> float:
    rows, random = pool.sentence_tags(), np.random.default_rng(0)
    seconds = np.array([costs.of_answer("seconds", *row) for row in enumerate(rows)])
    counts = np.array([tags.count(f"B-{label}") for tags in rows])
    orders = (random.permutation(np.delete(np.arange(len(rows)), seed)) for _ in range(SHUFFLES))
    return float(
        np.mean(
            [
                seconds[one[: np.searchsorted(np.cumsum(counts[one]), WANTED) + 1]].sum()
                for one in orders
            ]
        )
    )


def by_finding(pool: seqal.TaggedCorpus, label: str, seed: int, costs: Costs, cache: Path) -> float:
    oracle, found, spent = Oracle(pool), set(), 0.0
    with tempfile.TemporaryDirectory() as folder:
        project = seqal.Project.create(
            folder, pool, labelled=pool.select(np.array([seed])), cache=cache
        )
        while True:
            for question in project.find(label, budget=ROUND):
                tags = oracle.answer(question)
                project.answer(question, tags)
                spent += costs.of_answer("seconds", question.sentence, tags)
                found |= {
                    (question.sentence, n) for n, tag in enumerate(tags) if tag == f"B-{label}"
                }
                if len(found) >= WANTED:
                    return spent


def main() -> None:
    options = parser(__doc__)
    options.add_argument("corpus")
    given = options.parse_args()
    pool, cache = read_split(given.data / given.corpus, "train"), given.out / given.corpus / "cache"
    counts = Counter(tag[2:] for tag in pool.tags if tag.startswith("B-"))
    costs, random = Costs(pool.corpus, load_config().effort, "spans"), np.random.default_rng(0)
    print_row("label", "entities", "find", "random", "share")
    for label, count in counts.most_common():
        if 2 * WANTED <= count < RARE_SHARE * counts.total():
            holders = [n for n, tags in enumerate(pool.sentence_tags()) if f"B-{label}" in tags]
            seeds = random.choice(holders, given.seeds, replace=False).tolist()
            ours = np.mean([by_finding(pool, label, seed, costs, cache) for seed in seeds])
            theirs = np.mean([at_random(pool, label, seed, costs) for seed in seeds])
            print_row(
                label,
                count,
                f"{ours / 60:.0f} min",
                f"{theirs / 60:.0f} min",
                f"{ours / theirs:.1%}",
            )


if __name__ == "__main__":
    main()
