"""Presets trained on all of a corpus's labels, with one seed.

python benchmarks/presets.py DATA CORPUS PRESET...
"""

import time

from corpora import parser, print_row, read_split

import seqal


def main() -> None:
    options = parser(__doc__)
    options.add_argument("corpus")
    options.add_argument("presets", nargs="+")
    given = options.parse_args()
    train, dev, test = (read_split(given.data / given.corpus, s) for s in ("train", "dev", "test"))

    print_row("preset", "dev F1", "test F1", "training", "words tagged a second")
    for preset in given.presets:
        began = time.perf_counter()
        model = seqal.train(train, preset, dict(given.settings))
        trained = time.perf_counter()
        scores = [f"{100 * model.evaluate(one).f1:.1f}" for one in (dev, test)]
        speed = (len(dev.tags) + len(test.tags)) / (time.perf_counter() - trained)
        print_row(preset, *scores, f"{trained - began:.0f} s", f"{speed:,.0f}")


if __name__ == "__main__":
    main()
