"""The tags that go out of a project."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from seqal.annotations import NOT_KNOWN, Annotations, Said
from seqal.corpus import Indices
from seqal.store.history import History
from seqal.tagset import UNKNOWN


def exported(history: History, machine: bool) -> tuple[Annotations, int]:
    """People's tags, over what their yes-no answers settle, over machines' labels if wanted.

    It also counts the spans that yes-no answers give a label, but that may begin or end elsewhere.
    """
    people = history.annotations
    tagset, pool = people.tagset, people.corpus
    guesses = [
        one for one in history.guesses if machine and len(one.words) and not one.logged.check
    ]
    if not guesses and not history.trainable.spans:
        return people, 0
    settled, open_ended = _settled_spans(history)

    def said(words: Indices, tags: Iterable[int]) -> Said:
        sentence = int(pool.sentence_of_word[words[0]])
        row = np.full(len(pool.sentence(sentence)), UNKNOWN, object)
        row[words - pool.sentence_bounds[sentence]] = [tagset.tags[tag] for tag in tags]
        return sentence, row.tolist(), ()

    def layers() -> Iterator[Said]:
        yield from (said(one.words, one.tags) for one in guesses)
        for (start, end), possible in settled.items():
            yield said(np.arange(start, end), tagset.inside(possible[:-1], end - start).argmax(1))
        for sentence in people.answered:
            words = pool.words_of(np.array([sentence]))
            yield said(words[people.known[words]], people.tags[words][people.known[words]])

    merged = Annotations.from_answers(pool, tagset, layers())
    # Nothing weaker than a ruling fills in where people differ.
    tags = np.where(history.answered & ~people.known, NOT_KNOWN, merged.tags).astype(np.int16)
    return replace(merged, tags=tags), open_ended


def _settled_spans(history: History) -> tuple[dict[tuple[int, int], NDArray[np.bool_]], int]:
    """A yes puts words inside an entity. They are all of it only if both ends are confirmed."""
    people, spans, pool = history.annotations, history.trainable.spans, history.pool
    wholes = (history.words_of(asked) for asked in history.asked.values() if asked.is_whole)
    whole = {(words.start, words.stop) for words in wholes}
    # For each word that yes-no answers limit, the labels that it may still be in.
    limits: dict[int, NDArray[np.bool_]] = {}
    for (start, end), possible in spans.items():
        if end - start == 1 or not possible[-1]:
            limits |= {word: limits.get(word, possible) & possible for word in range(start, end)}

    def is_an_end(inner: int, outer: int, label: int, is_whole: bool) -> bool:
        homes = pool.sentence_of_word
        if not 0 <= outer < len(homes) or homes[inner] != homes[outer]:
            return True
        if people.known[outer]:
            return outer < inner or not people.tagset.continues[people.tags[outer]]
        if outer in limits and not (is_whole and limits[outer][-1]):
            return not limits[outer][label]
        return is_whole

    settled, open_ended = {}, 0
    for (start, end), possible in spans.items():
        if possible.sum() != 1 or (end - start > 1 and possible[-1]):
            continue
        label, is_whole = int(possible.argmax()), (start, end) in whole
        edges = (start, start - 1), (end - 1, end)
        is_entity = people.tagset.scheme == "spans" and not possible[-1]
        if not is_entity or all(is_an_end(*edge, label, is_whole) for edge in edges):
            settled[start, end] = possible
        else:
            open_ended += not people.known[start:end].all()
    return settled, open_ended
