"""Each decoder's speed under the same CNN encoder, on a corpus with many labels.

python benchmarks/decoders.py DATA CORPUS
"""

import time

from corpora import parser, print_row, read_split

from seqal.annotations import Annotations
from seqal.config import load_config
from seqal.models.network import fit_features
from seqal.models.tagger import Tagger

STEPS = 300


def main() -> None:
    options = parser(__doc__)
    options.add_argument("corpus")
    given = options.parse_args()
    train = read_split(given.data / given.corpus, "train")
    fixed = {"words.vectors": "none", "training": {"steps": STEPS, "words_per_step": 10**9}}
    shen = load_config("shen", fixed)
    features, known = fit_features(train.corpus, shen, None), Annotations.from_tagged(train)

    print_row(
        f"decoder, {len(train.tagset)} tags", "words trained a second", "words tagged a second"
    )
    for decoder in ("lstm", "crf", "softmax"):
        config = shen.updated({"model.decoder": decoder})
        warm_up = Tagger.fit(features, known, config.updated({"training.steps": 20}))
        warm_up.tag([train.corpus.sentence(0)])
        began = time.perf_counter()
        model = Tagger.fit(features, known, config)
        trained = time.perf_counter()
        model.tag_corpus(train.corpus)
        training = STEPS * config.training.batch_words / (trained - began)
        print_row(
            decoder, f"{training:,.0f}", f"{len(train.tags) / (time.perf_counter() - trained):,.0f}"
        )


if __name__ == "__main__":
    main()
