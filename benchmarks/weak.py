"""F1 by the person's questions, with a weak labeler beside them and without.

python benchmarks/weak.py DATA CORPUS LABELER [--config NAME]
"""

import numpy as np
from corpora import parser, print_row, read_split

import seqal
from seqal.simulation.summary import curves

QUESTIONS = (100, 200, 400, 800)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("corpus")
    options.add_argument("labeler")
    options.add_argument("--config", default="default")
    given = options.parse_args()
    print_row("", *(f"{count} questions" for count in QUESTIONS))
    means = []
    for labelers in ([], [given.labeler]):
        results = seqal.simulate(
            *(read_split(given.data / given.corpus, split) for split in ("train", given.split)),
            given.out / given.corpus / f"weak-{given.split}",
            strategies=["auto"],
            budgets=[f"{count}q" for count in QUESTIONS],
            seeds=given.seeds,
            config=given.config,
            settings={"simulation.round": "50q", **dict(given.settings)},
            cache=given.out / given.corpus / "cache",
            labelers=labelers,
        )
        curve = curves(results)["auto"]
        print_row("with it" if labelers else "alone", *map(curve.score, range(len(QUESTIONS))))
        means.append(curve.of("f1").mean(0))
    reached = np.maximum.accumulate(means[1])
    needed = np.exp(np.interp(means[0], reached, np.log(QUESTIONS), right=np.nan))
    print_row("questions with it, for the F1 alone", *(f"{count:.0f}" for count in needed))


if __name__ == "__main__":
    main()
