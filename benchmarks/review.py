"""How many of the first 50 answers that review shows are corrupted, when 5% of entities are.

python benchmarks/review.py DATA [CORPUS...]
"""

import tempfile

import numpy as np
from corpora import parser, print_row, read_split
from learning import CORPORA

import seqal
from seqal.simulation.oracle import spoilt
from seqal.tagset import spans_of

SHOWN = 50
CORRUPTED_SHARE = 0.05
ENTITIES = 2000


def corrupted(tagged: seqal.TaggedCorpus, random: np.random.Generator) -> seqal.TaggedCorpus:
    rows = (spoilt(row, tagged.tagset, CORRUPTED_SHARE, random) for row in tagged.sentence_tags())
    return seqal.TaggedCorpus(tagged.corpus, tuple(tag for row in rows for tag in row))


def precision(pool: seqal.TaggedCorpus, seed: int, **options: object) -> float:
    random = np.random.default_rng(seed)
    order, truth = random.permutation(len(pool)), pool.sentence_tags()
    entities = np.cumsum([len(spans_of(truth[one])) for one in order])
    labelled = corrupted(pool.select(np.sort(order[entities <= ENTITIES])), random)
    with tempfile.TemporaryDirectory() as folder:
        project = seqal.Project.create(folder, pool, labelled=labelled, **options)
        shown = project.review(f"{SHOWN}q")
    regions = ((one, slice(one.start, one.end)) for one in shown)
    return sum(one.earlier[at] != truth[one.sentence][at] for one, at in regions) / SHOWN


def main() -> None:
    options = parser(__doc__)
    options.add_argument("corpora", nargs="*", default=CORPORA)
    given = options.parse_args()
    for name in given.corpora:
        pool, cache = read_split(given.data / name, "train"), given.out / name / "cache"
        shares = [
            precision(pool, seed, cache=cache, settings=dict(given.settings))
            for seed in range(given.seeds)
        ]
        print_row(name, *(f"{share:.0%}" for share in (*shares, np.mean(shares))))


if __name__ == "__main__":
    main()
