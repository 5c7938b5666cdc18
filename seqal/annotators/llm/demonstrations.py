"""People's answers as examples for a prompt, and the choice among them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, islice

import numpy as np
from numpy.typing import NDArray

from seqal.annotations import Annotations
from seqal.annotators.job import Job
from seqal.corpus import Corpus, Indices
from seqal.selection.picking import directions_of

_LONGEST_EXAMPLE = 120
_CONTEXT_WORDS = 15
# How many uses of a word it takes to trust what follows it as much as words' overall shares.
_BIGRAM_SMOOTHING = 10


@dataclass(frozen=True)
class Example:
    """A stretch of a sentence in which every word has an answer, and the words around it."""

    sentence: int
    before: list[str]
    words: list[str]
    after: list[str]
    tags: list[str]


def examples_in(answers: Annotations) -> list[Example]:
    """The longest such stretch of each sentence, longest first."""
    corpus, tagset, known = answers.corpus, answers.tagset, np.flatnonzero(answers.known)
    is_sure = answers.known.copy()
    # An `O` from before a label existed does not deny that label.
    is_sure[known] = np.count_nonzero(answers.evidence(known), axis=1) == 1
    examples = []
    for sentence in np.unique(corpus.sentence_of_word[is_sure]).tolist():
        first, stop = corpus.sentence_bounds[sentence : sentence + 2].tolist()
        stretches = []
        for sure, run in groupby(range(first, stop), is_sure.__getitem__):
            places = list(run) if sure else []
            # An entity that began at an unknown word cannot be shown.
            while places and tagset.continues[answers.tags[places[0]]]:
                del places[0]
            if 0 < len(places) <= _LONGEST_EXAMPLE:
                stretches.append((places[0], places[-1] + 1))
        if stretches:
            start, end = max(stretches, key=lambda stretch: stretch[1] - stretch[0])
            before = list(corpus.words[max(first, start - _CONTEXT_WORDS) : start])
            after = list(corpus.words[end : min(stop, end + _CONTEXT_WORDS)])
            tags = [tagset.tags[tag] for tag in answers.tags[start:end].tolist()]
            examples.append(Example(sentence, before, list(corpus.words[start:end]), after, tags))
    return sorted(examples, key=lambda example: -len(example.words))


def choose_examples(job: Job) -> list[list[Example]]:
    """Each question's examples, with the best last, nearest to the question."""
    wanted, pool = job.config.llm.demonstrations, job.answers.corpus
    examples = examples_in(job.answers) if wanted and job.questions else []
    if not examples:
        return [[] for _ in job.questions]
    rankings = _rankings(job, np.array([example.sentence for example in examples]))
    chosen = []
    for question, ranking in zip(job.questions, rankings, strict=True):
        ranked = (examples[place] for place in ranking)
        # With its own answer in sight, the model would seem more reliable than it is.
        others = (one for one in ranked if pool.sentence(one.sentence) != question.tokens)
        chosen.append(list(islice(others, wanted))[::-1])
    return chosen


def _rankings(job: Job, sentences: Indices) -> Sequence[Indices]:
    """For each question, places in `sentences` from the best example to the worst."""
    method = job.config.llm.demonstrations_by
    if method == "similarity":
        asked, rows = np.unique([one.sentence for one in job.questions], return_inverse=True)
        likeness = directions_of(job.vectors(asked)) @ _directions(job, sentences).T
        return list(np.argsort(-likeness, stable=True)[rows])
    scores: NDArray[np.float64]
    if method == "diversity":
        scores = _centrality(_directions(job, sentences), job)
    elif method == "uncertainty":
        ascending, places = np.unique(sentences, return_inverse=True)
        scores = job.doubts(ascending)[places]
    else:
        scores = _log_perplexities(job.answers.corpus)[sentences]
    return [np.argsort(-scores, stable=True)] * len(job.questions)


def _directions(job: Job, sentences: Indices) -> NDArray[np.float32]:
    ascending, places = np.unique(sentences, return_inverse=True)
    return directions_of(job.vectors(ascending))[places]


def _centrality(vectors: NDArray[np.float32], job: Job) -> NDArray[np.float64]:
    """1 for the point nearest the centre of each cluster, and 0 for the rest."""
    from sklearn.cluster import KMeans

    count = min(job.config.llm.demonstrations, len(np.unique(vectors, axis=0)))
    distances = KMeans(count, n_init=3, random_state=job.config.seed).fit_transform(vectors)
    return np.isin(np.arange(len(vectors)), distances.argmin(0)).astype(np.float64)


def _log_perplexities(pool: Corpus) -> NDArray[np.float64]:
    """Each sentence's, under a word bigram model of the pool that leaves out the word judged.

    It stands in for the LLM's own, as chat endpoints give no probabilities for a prompt.
    """
    types, starts = pool.word_types + 1, pool.sentence_bounds[:-1]
    before = np.roll(types, 1)
    before[starts] = 0

    def uses(values: Indices) -> Indices:
        _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
        return counts[places]

    overall, pairs = uses(types) / len(types), uses(before * (types.max() + 1) + types) - 1
    chances = (pairs + _BIGRAM_SMOOTHING * overall) / (uses(before) - 1 + _BIGRAM_SMOOTHING)
    return np.asarray(np.add.reduceat(-np.log(chances), starts) / np.diff(pool.sentence_bounds))
