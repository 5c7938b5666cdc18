"""What the spaCy component adds to `model.tag`'s time, on the same words and documents.

    python benchmarks/component.py MODEL FILE

Run it on an idle machine. spaCy's tokenizer is not timed, as `model.tag` is given words too.
"""

import argparse
import gc
import statistics
import time
from collections.abc import Callable
from functools import partial
from itertools import pairwise

import spacy
from spacy.tokens import Doc
from spacy.vocab import Vocab

import seqal
from seqal.integrations.spacy.factory import NAME


def as_docs(corpus: seqal.Corpus, vocab: Vocab) -> list[Doc]:
    docs = []
    for first, stop in pairwise(corpus.document_bounds):
        sentences = [corpus.sentence(index) for index in range(first, stop)]
        words = [word for sentence in sentences for word in sentence]
        starts = [at == 0 for sentence in sentences for at in range(len(sentence))]
        docs.append(Doc(vocab, words, sent_starts=starts))
    return docs


def timed(work: Callable[[], object], clock: Callable[[], float]) -> float:
    gc.collect()  # Or one side pays for a full collection that the other brought on.
    began = clock()
    work()
    return clock() - began


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("model")
    parser.add_argument("file")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--cpu-time", action="store_true", help="count CPU time, not wall time")
    arguments = parser.parse_args()
    clock = time.process_time if arguments.cpu_time else time.perf_counter

    corpus, nlp = seqal.read(arguments.file).corpus, spacy.blank("en")
    model = nlp.add_pipe(NAME, config={"model": arguments.model}).tagger
    # This loads the encoder, and the kernels for each shape of batch.
    model.tag(corpus)
    list(nlp.pipe(as_docs(corpus, nlp.vocab)))
    alone, piped = [], []
    for _ in range(arguments.repeats):
        alone.append(timed(partial(model.tag, corpus), clock))
        piped.append(timed(partial(list, nlp.pipe(as_docs(corpus, nlp.vocab))), clock))
    tag, pipe = statistics.median(alone), statistics.median(piped)
    each = (pipe - tag) / len(corpus.words) * 1e6
    print("| Words | `model.tag` | `nlp.pipe` | Added | Added a word |\n|---|---|---|---|---|")
    print(
        f"| {len(corpus.words):,} | {tag:.2f} s | {pipe:.2f} s "
        f"| {pipe / tag - 1:.1%} | {each:.1f} µs |"
    )


if __name__ == "__main__":
    main()
