"""F1 from a few random labelled sentences, with and without adapting the encoder to the corpus.

python benchmarks/adaptation.py DATA [CORPUS...]

The encoder is adapted once, on the training text. Each seed gives both encoders the same labels.
"""

import time

import numpy as np
from corpora import parser, print_row, read_split
from few_labels import random_labels, training_features

from seqal.models.tagger import Tagger
from seqal.project.adapting import adapt

CORPORA = ("conll2003", "bc5cdr", "wnut17")


def scores(train, test, settings, cache, words: list[int], seeds: int) -> np.ndarray:
    """(sizes, seeds)"""
    config, features = training_features(train, settings, cache)
    test_features, f1 = (
        features.featurizer.features(test.corpus, cache),
        np.zeros((len(words), seeds)),
    )
    for size, seed in np.ndindex(f1.shape):
        random = np.random.default_rng(seed)
        labels = random_labels(train, np.arange(len(train) + 1), words[size], random)
        model = Tagger.fit(features, labels, config.updated({"seed": seed}))
        f1[size, seed] = 100 * model.evaluate(test, test_features).f1
    return f1


def main() -> None:
    options = parser(__doc__)
    options.add_argument("corpora", nargs="*", default=CORPORA)
    options.add_argument("--words", type=int, nargs="+", default=[2000, 5000], help="labelled")
    given = options.parse_args()
    settings = dict(given.settings)

    for name in given.corpora:
        train, test = (read_split(given.data / name, split) for split in ("train", given.split))
        encoder, cache = given.out / name / "adapted", given.out / name / "cache"
        began = time.perf_counter()
        done = adapt(train.corpus, encoder, settings=settings, overwrite=True)
        print(
            f"{name}: read {done.words_read:,} words in {time.perf_counter() - began:.0f} s; "
            f"held-out loss {done.loss_before:.2f} to {done.loss_after:.2f}"
        )
        original, adapted = (
            scores(train, test, chosen, cache, given.words, given.seeds)
            for chosen in (settings, settings | {"encoder.name": str(encoder)})
        )
        print_row("corpus", "words", "original", "adapted", "gain by seed")
        for words, before, after in zip(given.words, original, adapted, strict=True):
            gains = ", ".join(f"{gain:+.1f}" for gain in after - before)
            print_row(name, words, f"{before.mean():.1f}", f"{after.mean():.1f}", gains)


if __name__ == "__main__":
    main()
