"""Label shift: estimated shares against raw counts, on test sets resampled to other shares.

python benchmarks/shift.py DATA [CORPUS...]

Each seed trains on its own random documents, and draws its own sentences. The error is the sum over
labels of the entities too many or too few, as a percentage of the true number of entities.
"""

import logging
from collections import defaultdict
from dataclasses import replace

import numpy as np
from corpora import parser, print_row, read_split
from few_labels import random_labels, training_features

import seqal
from seqal.annotations import Annotations
from seqal.metrics import score
from seqal.models.confusion import class_counts, classes_of_tags
from seqal.models.holding_back import held_back_confusion
from seqal.models.shift import Shift, Tagging
from seqal.models.tagger import Tagger

CORPORA = ("conll2003", "bc5cdr", "wnut17")
# A disfavoured sentence is drawn this often, for each time that another is.
ODDS = 0.1


def shifts(truth: Annotations) -> dict[str, np.ndarray]:
    """For each shift, the sentences that it favours."""
    classes = classes_of_tags(truth.tagset)[truth.tags]
    counts = np.bincount(classes)[1:]

    def having(words: np.ndarray) -> np.ndarray:
        return np.logical_or.reduceat(words, truth.corpus.sentence_bounds[:-1])

    return {
        "none": having(classes >= 0),
        "fewer entities": ~having(classes > 0),
        "more entities": having(classes > 0),
        "rarest label up": having(classes == 1 + counts.argmin()),
        "commonest label down": ~having(classes == 1 + counts.argmax()),
    }


def measure(model, confusion, posterior, truth: Annotations) -> list[float]:
    """The raw and the estimated shares' errors, and F1 before and after correction."""
    tagging = Tagging.of([posterior], model.tagset, len(posterior.words))
    found, true_path = Shift.solve(model, confusion, tagging), truth.tags[posterior.words]
    true = class_counts(true_path, model.tagset)[1:] / len(true_path)
    _, *labels = found.labels.values()
    errors = np.abs([(one.predicted, one.estimated) for one in labels] - true[:, None]).sum(0)
    # Biases add to the scores, so the corrected model's scores need no second pass.
    added = found.corrected().network.decoder.output.bias - model.network.decoder.output.bias
    corrected = replace(posterior, scores=posterior.scores + added.detach().numpy())

    def rows(path: np.ndarray) -> list[list[str]]:
        tags = np.array(model.tagset.tags)[path]
        return [row.tolist() for row in np.split(tags, posterior.runs.bounds[1:-1])]

    f1 = [score(rows(true_path), rows(one.best_path)).f1 for one in (posterior, corrected)]
    return [*errors / true.sum(), *f1]


def main() -> None:
    options = parser(__doc__)
    options.add_argument("corpora", nargs="*", default=CORPORA)
    options.add_argument("--words", type=int, default=20_000, help="labelled words to train on")
    given = options.parse_args()
    logging.getLogger("seqal").setLevel(logging.ERROR)

    print_row("corpus", "shift", "runs", "raw error", "estimate's error", "F1", "corrected F1")
    for name in given.corpora:
        train, test = (read_split(given.data / name, split) for split in ("train", given.split))
        cache = given.out / name / "cache"
        config, features = training_features(train, dict(given.settings), cache)
        test_features = features.featurizer.features(test.corpus, cache)
        truth, results = Annotations.from_tagged(test, train.tagset), defaultdict(list)
        for seed in range(given.seeds):
            random = np.random.default_rng(seed)
            labels = random_labels(train, features.passages.bounds, given.words, random)
            model = Tagger.fit(features, labels, config.updated({"seed": seed}))
            confusion = held_back_confusion(model, features, labels)
            whole = model.posterior(test_features, np.arange(len(test)))
            try:
                for shift, favoured in shifts(truth).items():
                    odds = np.where(favoured, 1, ODDS)
                    drawn = random.choice(len(test), len(test), p=odds / odds.sum())
                    results[shift].append(measure(model, confusion, whole.take(drawn)[0], truth))
            except seqal.SeqalError as error:
                print(f"{name}, seed {seed}: {error}")
        results["all"] = [run for runs in results.values() for run in runs]
        for shift, runs in results.items():
            if runs:
                print_row(name, shift, len(runs), *(f"{100 * x:.1f}" for x in np.mean(runs, 0)))


if __name__ == "__main__":
    main()
