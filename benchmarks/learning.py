"""Learning curves on real corpora, with the default config.

python benchmarks/learning.py DATA [CORPUS...]
"""

from corpora import parser, print_row, read_split

import seqal
from seqal.simulation.summary import curves

CORPORA = ("conll2003", "bc5cdr", "wnut17")
BUDGETS = {"time": ("30min", "1h", "2h", "2.5h", "4h"), "words": ("1000w", "3000w", "4000w")}


def main() -> None:
    options = parser(__doc__)
    options.add_argument("corpora", nargs="*", default=CORPORA)
    options.add_argument("--strategies", nargs="+", default=("auto", "random"))
    options.add_argument("--units", nargs="+", default=list(BUDGETS), choices=BUDGETS)
    given = options.parse_args()

    for name in given.corpora:
        train, test = (read_split(given.data / name, split) for split in ("train", given.split))
        rows = {strategy: [name, strategy] for strategy in given.strategies}
        for unit in given.units:
            results = seqal.simulate(
                train,
                test,
                given.out / name / f"{given.split}-{unit}",
                strategies=given.strategies,
                budgets=BUDGETS[unit],
                seeds=given.seeds,
                settings=dict(given.settings),
                cache=given.out / name / "cache",
                whole_test=True,
            )
            for strategy, curve in curves(results).items():
                rows[strategy] += map(curve.score, range(len(curve.budgets)))
        print_row("corpus", "strategy", *(one for unit in given.units for one in BUDGETS[unit]))
        for row in rows.values():
            print_row(*row)
        print(f"{name} with all labels: {100 * results['full']['f1']:.1f}\n", flush=True)


if __name__ == "__main__":
    main()
