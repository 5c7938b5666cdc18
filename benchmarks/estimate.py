"""Whether the audit's 90% interval covers the model's F1 on the pool.

python benchmarks/estimate.py DATA CORPUS [--seeds N]
"""

import tempfile
from itertools import islice

import numpy as np
from corpora import parser, print_row, read_split

import seqal
from seqal.duplicates import Lookalikes
from seqal.metrics import score
from seqal.selection.budget import Budget
from seqal.selection.strategies import AUTO
from seqal.simulation.oracle import Oracle
from seqal.simulation.run import Run, Schedule

BUDGETS = ("1h", "2h")
ROUND_S = 900
REDRAWS = 100


def audit_rows(project: seqal.Project, pool: seqal.TaggedCorpus, seed: int) -> list[list[float]]:
    """Whether each interval covers, and its reach: the project's own, then other such audits'."""
    now, truth = project.status(update=True), pool.sentence_tags()
    asked = [project.question(f"q{number + 1}") for number in range(now.questions_asked)]
    answered = [one for one in asked if one.tags]
    trained = np.unique([one.sentence for one in answered if one.kind != "audit"])
    audits, lookalikes = (
        sum(one.kind == "audit" for one in answered),
        Lookalikes(pool.corpus, trained),
    )
    # The model that `train` gives is the one to cover; the one that is scored has no audit answers.
    tags = project.train().tag_corpus(pool.corpus, project._learner.features(project._history))
    wanted = score(truth, tags.sentence_tags()).f1
    scored = project._learner.tagger(project._history)
    said = scored.tag_corpus(
        pool.corpus, project._learner.features(project._history)
    ).sentence_tags()
    random, intervals = np.random.default_rng(seed), [(now.estimate.f1, *now.estimate.interval)]
    for _ in range(REDRAWS):
        fresh = (one for one in random.permutation(len(pool)).tolist() if one not in lookalikes)
        drawn = list(islice(fresh, audits))
        scores = score([truth[one] for one in drawn], [said[one] for one in drawn])
        intervals.append((scores.f1, *scores.interval))
    return [
        [low <= wanted <= high, f1 - low, high - f1, f1 - wanted] for f1, low, high in intervals
    ]


def main() -> None:
    options = parser(__doc__)
    options.add_argument("corpus")
    given = options.parse_args()
    pool = read_split(given.data / given.corpus, "train")
    found: dict[str, list[list[list[float]]]] = {budget: [] for budget in BUDGETS}
    for seed in range(given.seeds):
        with tempfile.TemporaryDirectory() as folder:
            settings = {"seed": seed, **dict(given.settings)}
            project = seqal.Project.create(
                folder, pool, settings=settings, cache=given.out / given.corpus / "cache"
            )
            run = Run(project, AUTO, Oracle(pool), Schedule(round=ROUND_S))
            for budget in BUDGETS:
                run.spend(Budget.parse(budget, 0))
                found[budget].append(audit_rows(project, pool, seed))
    print_row("after", "audits", "covered", "reach below", "reach above", "mean error")
    for budget, rows in found.items():
        for part in (np.array(rows)[:, 0], np.array(rows)[:, 1:].reshape(-1, 4)):
            print_row(budget, len(part), *(f"{100 * mean:.1f}" for mean in part.mean(0)))


if __name__ == "__main__":
    main()
