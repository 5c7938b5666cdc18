"""From all of one language's labels to few of another's.

python benchmarks/transfer.py DATA SOURCE TARGET
"""

import tempfile
from pathlib import Path

from corpora import parser, print_row, read_split

import seqal
from seqal.simulation.summary import curves

BUDGETS = ("20w", "100w", "1000w", "4000w")


def main() -> None:
    options = parser(__doc__)
    options.add_argument("source")
    options.add_argument("target")
    given = options.parse_args()
    train, test = (read_split(given.data / given.target, s) for s in ("train", given.split))
    cache, sources = given.out / given.target / "cache", given.out / given.source
    shared = {"config": "multilingual", "settings": dict(given.settings), "cache": cache}
    models = [sources / f"multilingual-{seed}" for seed in range(given.seeds)]
    print_row("seed", "the source alone", "self-trained on the pool")
    for seed, model in enumerate(models):
        seeded = shared | {"settings": dict(given.settings) | {"seed": seed}}
        if not model.exists():
            source = read_split(given.data / given.source, "train")
            seqal.train(source, **seeded | {"cache": sources / "cache"}).save(model)
        with tempfile.TemporaryDirectory() as scratch:
            project = seqal.Project.create(Path(scratch), train, warm_start=model, **seeded)
            tagger = seqal.load(model)
            alone = tagger.evaluate(test, tagger.featurizer.features(test.corpus, cache))
            print_row(seed, *(f"{100 * one.f1:.2f}" for one in (alone, project.evaluate(test))))
    print_row("start", "strategy", *BUDGETS, "all labels")
    for start, source in {"warm": models[0], "cold": None}.items():
        out = given.out / given.target / f"{given.split}-{start}"
        results = seqal.simulate(
            train,
            test,
            out,
            budgets=BUDGETS,
            seeds=given.seeds,
            warm_start=source,
            whole_test=True,
            **shared,
        )
        for strategy, curve in curves(results).items():
            scores = map(curve.score, range(len(BUDGETS)))
            print_row(start, strategy, *scores, f"{100 * results['full']['f1']:.1f}")


if __name__ == "__main__":
    main()
