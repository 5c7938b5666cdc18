"""The tags that go out of a project."""

from collections.abc import Iterable, Iterator

import numpy as np

from seqal.annotations import Annotations, Said
from seqal.corpus import Indices
from seqal.store.history import History
from seqal.tagset import UNKNOWN


def exported(history: History, people: Annotations, machine: bool) -> Annotations:
    """People's tags, over what their yes-no answers settle, over machines' labels if wanted."""
    tagset, pool = people.tagset, people.corpus
    guesses = [
        one for one in history.guesses if machine and len(one.words) and not one.logged.check
    ]
    if not guesses and not history.trainable.spans:
        return people

    def said(words: Indices, tags: Iterable[int]) -> Said:
        sentence = int(pool.sentence_of_word[words[0]])
        row = np.full(len(pool.sentence(sentence)), UNKNOWN, object)
        row[words - pool.sentence_bounds[sentence]] = [tagset.tags[tag] for tag in tags]
        return sentence, row.tolist(), ()

    def layers() -> Iterator[Said]:
        yield from (said(one.words, one.tags) for one in guesses)
        for (start, end), possible in history.trainable.spans.items():
            if possible.sum() == 1 and (end - start == 1 or not possible[-1]):
                yield said(
                    np.arange(start, end), tagset.inside(possible[:-1], end - start).argmax(1)
                )
        for sentence in people.answered:
            words = pool.words_of(np.array([sentence]))
            yield said(words[people.known[words]], people.tags[words][people.known[words]])

    return Annotations.from_answers(pool, tagset, layers())
