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
    model, cache = given.out / given.source / "multilingual", given.out / given.target / "cache"
    if not model.exists():
        seqal.train(read_split(given.data / given.source, "train"), "multilingual").save(model)
    shared = {"config": "multilingual", "settings": dict(given.settings), "cache": cache}

    with tempfile.TemporaryDirectory() as scratch:
        project = seqal.Project.create(Path(scratch), train, warm_start=model, **shared)
        print(f"With no {given.target} labels: {100 * project.evaluate(test).f1:.1f}")
    print_row("start", "strategy", *BUDGETS, "all labels")
    for start, source in {"warm": model, "cold": None}.items():
        out = given.out / given.target / f"{given.split}-{start}"
        results = seqal.simulate(
            train, test, out, budgets=BUDGETS, seeds=given.seeds, warm_start=source, **shared
        )
        for strategy, curve in curves(results).items():
            scores = map(curve.score, range(len(BUDGETS)))
            print_row(start, strategy, *scores, f"{100 * results['full']['f1']:.1f}")


if __name__ == "__main__":
    main()
