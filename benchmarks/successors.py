"""Do labels chosen by the default model serve other models? One seed.

python benchmarks/successors.py DATA CORPUS PRESET...
"""

import tempfile
from pathlib import Path

from corpora import parser, print_row, read_split

import seqal
from seqal.selection.budget import Budget
from seqal.selection.strategies import STRATEGIES
from seqal.simulation.oracle import Oracle
from seqal.simulation.run import Run


def main() -> None:
    options = parser(__doc__)
    options.add_argument("corpus")
    options.add_argument("presets", nargs="+")
    options.add_argument("--budget", default="2h")
    given = options.parse_args()
    train, test = (read_split(given.data / given.corpus, s) for s in ("train", given.split))
    budget = {given.budget: Budget.parse(given.budget, len(train.tags))}

    print_row("labels chosen by", "default", *given.presets)
    for strategy in ("auto", "random"):
        with tempfile.TemporaryDirectory() as scratch:
            cache = given.out / given.corpus / "cache"
            project = seqal.Project.create(Path(scratch), train, cache=cache)
            (point,) = Run(project, STRATEGIES[strategy], Oracle(train)).points(budget, test)
            models = (project.train(preset, dict(given.settings)) for preset in given.presets)
            scores = [point.f1, *(model.evaluate(test).f1 for model in models)]
            print_row(strategy, *(f"{100 * f1:.1f}" for f1 in scores))


if __name__ == "__main__":
    main()
