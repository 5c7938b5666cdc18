"""An LLM's F1 as a labeler, on random test sentences, with examples from a few training ones.

python benchmarks/llm.py DATA CORPUS --url http://localhost:8080/v1 --model NAME
"""

import numpy as np
from corpora import parser, print_row, read_split
from sklearn.feature_extraction.text import TfidfVectorizer

from seqal.annotations import Annotations
from seqal.annotators.job import Job
from seqal.annotators.labelers import find_labeler
from seqal.annotators.llm.ledger import Ledger
from seqal.config import load_config
from seqal.metrics import score
from seqal.questions import Question
from seqal.tagged import TaggedCorpus
from seqal.tagset import UNKNOWN


def main() -> None:
    options = parser(__doc__)
    options.add_argument("corpus")
    options.add_argument("--url", required=True)
    options.add_argument("--model", required=True)
    options.add_argument("--sentences", type=int, default=40)
    options.add_argument("--answered", type=int, default=100)
    given = options.parse_args()
    settings = dict(given.settings) | {"llm.url": given.url, "llm.model": given.model}
    config = load_config(settings=settings)
    random = np.random.default_rng(config.seed)
    train, test = (read_split(given.data / given.corpus, name) for name in ("train", given.split))
    answered, asked = (
        split.select(np.sort(random.permutation(len(split))[:size]))
        for split, size in ((train, given.answered), (test, given.sentences))
    )
    pool = TaggedCorpus.join([answered, TaggedCorpus.untagged(asked.corpus)])
    # Counts of letter sequences stand in for a project's encoder, and there is no model to doubt.
    counter = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4))
    vectors = counter.fit_transform(map(" ".join, pool.corpus)).toarray().astype(np.float32)
    folder = given.out / "llm" / given.corpus
    job = Job(
        [Question.of_sentence(*one) for one in enumerate(asked.corpus, len(answered))],
        Annotations.from_tagged(pool, train.tagset),
        config,
        vectors=lambda sentences: vectors[sentences],
        doubts=lambda sentences: np.zeros(len(sentences)),
        guidelines="",
        folder=folder,
        cache=folder / "cache",
    )
    guesses = find_labeler("llm", config, train.tagset).label(job)

    pairs = list(zip(asked.sentence_tags(), guesses, strict=True))
    filled = [guess or [UNKNOWN] * len(truth) for truth, guess in pairs]
    overall = score(asked.sentence_tags(), filled, train.scheme)
    kept = [(truth, guess) for truth, guess in pairs if guess]
    replied = score([one[0] for one in kept], [one[1] for one in kept], train.scheme)
    print_row("model", "sentences", "F1", "abstentions", "F1 without them", "tokens so far")
    print_row(
        given.model,
        len(asked),
        f"{100 * overall.f1:.1f}",
        f"{guesses.count(None) / len(guesses):.0%}",
        f"{100 * replied.f1:.1f}",
        f"{Ledger(folder).spent:,}",
    )


if __name__ == "__main__":
    main()
