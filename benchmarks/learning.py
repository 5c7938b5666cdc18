"""Learning curves on real corpora, with the default config.

    python benchmarks/learning.py DATA [CORPUS...] [--split dev] [--out DIR]

DATA has a folder for each corpus, with files named train.*, dev.* and test.*.
"""

import argparse
from pathlib import Path

import seqal
from seqal.simulation.summary import curves

CORPORA = ("conll2003", "bc5cdr", "wnut17")
BUDGETS = {"time": ("30min", "1h", "2h", "4h"), "words": ("1000w", "4000w")}


def read_split(folder: Path, split: str) -> seqal.TaggedCorpus:
    return seqal.read(max(folder.glob(f"{split}.*")))


def main() -> None:
    parser = argparse.ArgumentParser(description="Learning curves on real corpora.")
    parser.add_argument("data", type=Path)
    parser.add_argument("corpora", nargs="*", default=CORPORA)
    parser.add_argument("--split", default="test", choices=("dev", "test"))
    parser.add_argument("--strategies", nargs="+", default=("auto", "random"))
    parser.add_argument("--units", nargs="+", default=list(BUDGETS), choices=BUDGETS)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--out", type=Path, default=Path("build/learning"))
    arguments = parser.parse_args()

    for name in arguments.corpora:
        train, test = (read_split(arguments.data / name, s) for s in ("train", arguments.split))
        rows = {strategy: [name, strategy] for strategy in arguments.strategies}
        for unit in arguments.units:
            results = seqal.simulate(
                train,
                test,
                arguments.out / name / f"{arguments.split}-{unit}",
                strategies=arguments.strategies,
                budgets=BUDGETS[unit],
                seeds=arguments.seeds,
                cache=arguments.out / name / "cache",
            )
            for strategy, curve in curves(results).items():
                rows[strategy] += map(curve.score, range(len(curve.budgets)))
        budgets = [budget for unit in arguments.units for budget in BUDGETS[unit]]
        for row in (["corpus", "strategy", *budgets], *rows.values()):
            print(f"| {' | '.join(row)} |")
        print(f"{name} with all labels: {100 * results['full']['f1']:.1f}\n", flush=True)


if __name__ == "__main__":
    main()
