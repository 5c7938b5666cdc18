"""F1 by the person's questions, with a weak labeler beside them and without.

python benchmarks/weak.py DATA CORPUS LABELER [--config NAME] [--budgets B...]

The first budget is also the size of a round.
"""

import numpy as np
from corpora import parser, print_row, read_split

import seqal
from seqal.simulation.summary import curves


def main() -> None:
    options = parser(__doc__)
    options.add_argument("corpus")
    options.add_argument("labeler")
    options.add_argument("--config", default="default")
    options.add_argument("--budgets", nargs="+", default=("125w", "250w", "500w", "1000w"))
    given = options.parse_args()
    print_row("", *given.budgets)
    means = []
    for labelers in ([], [given.labeler]):
        results = seqal.simulate(
            *(read_split(given.data / given.corpus, split) for split in ("train", given.split)),
            given.out / given.corpus / f"weak-{given.split}",
            strategies=["auto"],
            budgets=given.budgets,
            seeds=given.seeds,
            config=given.config,
            settings={"simulation.round": given.budgets[0], **dict(given.settings)},
            cache=given.out / given.corpus / "cache",
            labelers=labelers,
            whole_test=True,
        )
        curve = curves(results)["auto"]
        print_row("with it" if labelers else "alone", *map(curve.score, range(len(given.budgets))))
        means.append((curve.of("f1").mean(0), curve.of("questions").mean(0)))
    (alone, asked), (helped, counts) = means
    # Below the first budget, its questions are an upper bound.
    needed = np.interp(alone, np.maximum.accumulate(helped), counts, right=np.nan)
    print_row("questions alone", *(f"{count:.0f}" for count in asked))
    print_row("questions with it, for the same F1", *(f"{count:.0f}" for count in needed))


if __name__ == "__main__":
    main()
