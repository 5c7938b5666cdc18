"""Where the stopping rules fire in an audited project, against going on to eight hours.

python benchmarks/stopping.py DATA [CORPUS...]
"""

from corpora import parser, print_row, read_split
from learning import CORPORA

import seqal
from seqal.selection.blind import DEFAULT_AUDIT_SHARE
from seqal.simulation.summary import score_table, stopping_table


def main() -> None:
    options = parser(__doc__)
    options.add_argument("corpora", nargs="*", default=CORPORA)
    given = options.parse_args()
    settings = {"audit.share": DEFAULT_AUDIT_SHARE, "simulation.stopping": True}
    for name in given.corpora:
        results = seqal.simulate(
            *(read_split(given.data / name, split) for split in ("train", given.split)),
            given.out / name / f"stopping-{given.split}",
            strategies=["auto"],
            budgets=("30min", "1h", "2h", "4h", "8h"),
            seeds=given.seeds,
            settings=settings | dict(given.settings),
            cache=given.out / name / "cache",
            whole_test=True,
        )
        for row in (*score_table(results), *stopping_table(results)):
            print_row(name, *row)


if __name__ == "__main__":
    main()
