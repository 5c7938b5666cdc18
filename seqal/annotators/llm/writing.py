"""New sentences for a label that the pool has few of."""

from collections.abc import Iterator

import numpy as np

from seqal.annotators.job import Job
from seqal.annotators.llm import prompts
from seqal.annotators.llm.asking import Asker
from seqal.annotators.llm.demonstrations import examples_in
from seqal.annotators.llm.replies import read_sentence
from seqal.corpus import Corpus
from seqal.duplicates import Lookalikes
from seqal.tagset import UNKNOWN, spans_of

type Written = tuple[list[str], list[str]]

_TRIES_PER_SENTENCE = 3
# Each batch is told which entities the batches before it used.
_BATCH = 16
_AVOIDED = 30
_STYLE_WORDS = 60


def write_sentences(asker: Asker, job: Job, label: str, count: int) -> list[Written]:
    pool, tagset, first_tag = job.answers.corpus, job.answers.tagset, f"B-{label}"
    # A pool that has grown gets new sentences; the same pool gets those already paid for.
    random = np.random.default_rng([job.config.seed, len(pool)])
    examples = [example for example in examples_in(job.answers) if first_tag in example.tags]
    written: list[Written] = []
    takes = range(_TRIES_PER_SENTENCE * count)
    while takes and len(written) < count and not asker.at_cap:
        size, avoid = min(count - len(written), _BATCH), _entities(written, label)[-_AVOIDED:]
        requests = []
        for take in takes[:size]:
            like = pool.sentence(int(random.integers(len(pool))))[:_STYLE_WORDS]
            places = random.permutation(len(examples))[: job.config.llm.demonstrations]
            shown = [examples[place] for place in places]
            requests.append(prompts.writing(job, label, like, shown, avoid, take))
        takes = takes[size:]
        drafts = (read_sentence(one or "", tagset, pool.split_by) for one in asker.ask(requests))
        usable = [
            (words, tags)
            for words, tags in drafts
            # A bare name is not a sentence.
            if tags and first_tag in tags and UNKNOWN not in tags and _has_context(tags)
        ]
        for draft in _not_in(pool, usable):
            if not written or any(_not_in(_corpus_of(written), [draft])):
                written.append(draft)
    return written


def _has_context(tags: list[str]) -> bool:
    return all(span.end - span.start < len(tags) for span in spans_of(tags))


def _entities(written: list[Written], label: str) -> list[str]:
    found = (
        " ".join(words[span.start : span.end])
        for words, tags in written
        for span in spans_of(tags)
        if span.label == label
    )
    return list(dict.fromkeys(found))


def _corpus_of(written: list[Written]) -> Corpus:
    return Corpus.from_sentences(words for words, _ in written)


def _not_in(corpus: Corpus, drafts: list[Written]) -> Iterator[Written]:
    """The drafts that are no near copy of a sentence, nor the same text split another way."""
    if not drafts:
        return
    alike = Lookalikes(Corpus.join([corpus, _corpus_of(drafts)]), np.arange(len(corpus)))
    texts = {"".join(words).casefold() for words in corpus}
    for number, draft in enumerate(drafts, len(corpus)):
        if number not in alike and "".join(draft[0]).casefold() not in texts:
            yield draft
