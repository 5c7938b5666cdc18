"""Every strategy's F1 in time and in words, or with --speed the seconds that its round takes.

python benchmarks/strategies.py DATA [CORPUS...] [--strategies NAME...] [--speed]
"""

import argparse
import tempfile
import time

from corpora import parser, print_row, read_split
from learning import CORPORA

import seqal
from seqal.selection.strategies import STRATEGIES
from seqal.simulation.oracle import Oracle
from seqal.simulation.summary import curves

ALL = [name for name, strategy in STRATEGIES.items() if strategy.kind == "label"]
# Each total is spent in six rounds.
ROUNDS = {"1h": "10min", "3000w": "500w"}


def print_scores(given: argparse.Namespace) -> None:
    rows = {name: [name] for name in given.strategies}
    for corpus in given.corpora:
        train, test = (read_split(given.data / corpus, split) for split in ("train", given.split))
        for total, size in ROUNDS.items():
            results = seqal.simulate(
                train,
                test,
                given.out / corpus / f"strategies-{given.split}",
                strategies=given.strategies,
                budgets=[total],
                seeds=given.seeds,
                settings={"simulation.round": size, **dict(given.settings)},
                cache=given.out / corpus / "cache",
                whole_test=True,
            )
            for name, curve in curves(results).items():
                rows[name].append(curve.score(0))
    print_row("strategy", *(f"{corpus} {total}" for corpus in given.corpora for total in ROUNDS))
    for row in rows.values():
        print_row(*row)


def print_speeds(given: argparse.Namespace) -> None:
    """Each round retrains on about 4,000 labelled words, and ranks the whole pool."""
    train = read_split(given.data / given.corpora[0], "train")
    oracle, cache = Oracle(train), given.out / given.corpora[0] / "cache"
    with tempfile.TemporaryDirectory() as folder:
        project = seqal.Project.create(folder, train, settings={"audit.share": 0}, cache=cache)
        project.encode()

        def seconds(budget: str, strategy: str, answered: int | None = 1) -> float:
            began = time.perf_counter()
            questions = project.ask(budget, strategy)
            taken = time.perf_counter() - began
            project.answer_all(seqal.Reply.to(q, oracle.answer(q)) for q in questions[:answered])
            project.release()
            return taken

        seconds("4000w", "random", None)
        for name in ("margin", "vaal"):  # Compile the kernels, and import what is imported late.
            seconds("20w", name)
        print_row("strategy", *ROUNDS.values())
        for name in given.strategies:
            print_row(name, *(f"{seconds(size, name):.1f}" for size in ROUNDS.values()))


def main() -> None:
    options = parser(__doc__)
    options.add_argument("corpora", nargs="*", default=CORPORA)
    options.add_argument("--strategies", nargs="+", default=ALL)
    options.add_argument("--speed", action="store_true")
    given = options.parse_args()
    (print_speeds if given.speed else print_scores)(given)


if __name__ == "__main__":
    main()
