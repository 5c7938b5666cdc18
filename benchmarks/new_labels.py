"""Warm starts from models of CoNLL-2003, which lack some of the target's labels.

python benchmarks/new_labels.py DATA [CORPUS...]
"""

from corpora import parser, print_row, read_split

import seqal
from seqal.simulation.summary import curves

CHECKPOINT = "dslim/bert-base-NER"
# PER, LOC and the rest match by name.
LABEL_MAPS = {"crossner_science": {}, "wnut17": {"ORG": "corporation", "MISC": "O"}}
BUDGETS = ("20min", "1h")


def main() -> None:
    options = parser(__doc__)
    options.add_argument("corpora", nargs="*", default=list(LABEL_MAPS))
    given = options.parse_args()
    settings, model = dict(given.settings), given.out / "conll2003" / "english"
    if not model.exists():
        source = read_split(given.data / "conll2003", "train")
        seqal.train(source, settings=settings, cache=model.parent / "cache").save(model)
    print_row("corpus", "start", *BUDGETS, "all labels")
    for name in given.corpora:
        train, test = (read_split(given.data / name, split) for split in ("train", given.split))
        for start, warm in {"cold": None, "checkpoint": CHECKPOINT, "seqal": model}.items():
            results = seqal.simulate(
                train,
                test,
                given.out / name / f"{given.split}-{start}",
                strategies=["auto"],
                budgets=BUDGETS,
                seeds=given.seeds,
                warm_start=warm,
                label_map=LABEL_MAPS.get(name) if warm else None,
                whole_test=True,
                settings=settings,
                cache=given.out / name / "cache",
            )
            scores = map(curves(results)["auto"].score, range(len(BUDGETS)))
            print_row(name, start, *scores, f"{100 * results['full']['f1']:.1f}")


if __name__ == "__main__":
    main()
