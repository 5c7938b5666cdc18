"""What each way of learning from little adds, on the answers of one modelled hour.

python benchmarks/techniques.py DATA [CORPUS...] [--only NAME...]
"""

import statistics
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from corpora import parser, print_row, read_split

import seqal
from seqal.simulation.oracle import Oracle

CORPORA = ("conll2003", "bc5cdr", "wnut17")
ROUNDS, ROUND = 6, "10min"
NO_TECHNIQUES = {"final.self_training": False, "final.alone_words": 0}


def techniques(data: Path, name: str, split: str) -> dict[str, dict]:
    def file(corpus: str, part: str) -> str:
        return str(next((data / corpus).glob(f"{part}.*")))

    other = "wnut17" if name == "conll2003" else "conll2003"
    # The gazetteer is the entities of the held-out part that is not being scored.
    listed = file(name, "dev" if split == "test" else "test")
    return {
        "none": {},
        "self-training": {"self_training.method": "confident"},
        "ceal": {"self_training.method": "ceal"},
        "lone-sentences": {"augmentation.alone_words": 20_000},
        "augmentation": {"augmentation.copies": 1},
        "consistency": {"consistency.of": "predictions"},
        "hidden-consistency": {"consistency.of": "hidden"},
        "noise-invariant": {"augmentation.copies": 1, "consistency.of": "predictions"},
        "adversarial": {"training.adversarial": 0.02},
        "aral": {"training.aral": 0.3},
        "multi-task": {"training.tasks": [file(other, "train")]},
        "covariate": {"training.target": file(name, split)},
        "head-size": {"head.sizes": [64, 208, 768]},
        "gazetteer": {"head.gazetteer": listed},
    }


def answered(folder: Path, train: seqal.TaggedCorpus, seed: int, cache: Path) -> seqal.Project:
    """A project that has been through the default rounds. It is kept for the next run."""
    if not seqal.Project.exists(folder):
        settings, draft = {"seed": seed, "audit.share": 0}, folder.with_suffix(".draft")
        project = seqal.Project.create(draft, train, settings=settings, cache=cache)
        oracle = Oracle(train)
        for _ in range(ROUNDS):
            project.answer_all(
                seqal.Reply.to(one, oracle.answer(one)) for one in project.ask(ROUND)
            )
        draft.rename(folder)
    return seqal.Project.open(folder, cache=cache)


def lower_cased(text: seqal.TaggedCorpus) -> seqal.TaggedCorpus:
    words = tuple(word.lower() for word in text.corpus.words)
    return replace(text, corpus=replace(text.corpus, words=words, sources=(None,) * len(text)))


def main() -> None:
    options = parser(__doc__)
    options.add_argument("corpora", nargs="*", default=CORPORA)
    options.add_argument("--only", nargs="+")
    given = options.parse_args()

    cells = defaultdict(lambda: defaultdict(list))
    for name in given.corpora:
        train, test = (read_split(given.data / name, split) for split in ("train", given.split))
        tests = {name: test}
        if name == "conll2003":
            lone = seqal.TaggedCorpus.from_sentences(list(test.corpus), test.sentence_tags())
            tests |= {"lower-cased": lower_cased(test), "lone sentences": lone}
        cache = given.out / name / "cache"
        for seed in range(given.seeds):
            project = answered(given.out / name / f"hour-{seed}", train, seed, cache)
            for technique, settings in techniques(given.data, name, given.split).items():
                if given.only and technique not in given.only:
                    continue
                settings |= {"seed": seed} | NO_TECHNIQUES | dict(given.settings)
                model = project.train(settings=settings)
                for column, text in tests.items():
                    features = model.featurizer.features(text.corpus, cache)
                    cells[technique][column].append(100 * model.evaluate(text, features).f1)
                if name == given.corpora[0] and not seed:
                    began = time.process_time()  # Again, now that everything is encoded.
                    project.train(settings=settings)
                    cells[technique]["seconds"].append(time.process_time() - began)
    columns = list(next(iter(cells.values())))
    print_row("technique", *columns)
    for technique, row in cells.items():
        print_row(technique, *(summary(row[column]) for column in columns))


def summary(values: list[float]) -> str:
    spread = f" ± {statistics.stdev(values):.1f}" if len(values) > 1 else ""
    return f"{statistics.mean(values):.1f}{spread}"


if __name__ == "__main__":
    main()
