"""At one budget with noisy workers: one label each with bootstrapped EM, or several with voting.

python benchmarks/workers.py DATA CORPUS [--budget 4h]
"""

from corpora import parser, print_row, read_split

import seqal
from seqal.simulation.summary import curves

WORKERS = 10
PLANS = ((1, "latest"), (1, "bootstrap"), (3, "majority"), (5, "majority"))


def main() -> None:
    options = parser(__doc__)
    options.add_argument("corpus")
    options.add_argument("--budget", default="4h")
    given = options.parse_args()
    print_row("answers each", "method", "F1")
    for each, method in PLANS:
        crowd = {"simulation": {"workers": WORKERS, "answers_each": each}, "crowd.method": method}
        results = seqal.simulate(
            *(read_split(given.data / given.corpus, split) for split in ("train", given.split)),
            given.out / given.corpus / f"workers-{given.split}",
            strategies=["random"],
            budgets=[given.budget],
            seeds=given.seeds,
            settings=crowd | dict(given.settings),
            cache=given.out / given.corpus / "cache",
            whole_test=True,
        )
        print_row(each, method, curves(results)["random"].score(0))


if __name__ == "__main__":
    main()
