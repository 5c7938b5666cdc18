"""How far people who labelled the same words agree."""

from itertools import combinations

from seqal.metrics import Scores, score
from seqal.partial_tags import spelt
from seqal.store.history import History
from seqal.tagset import UNKNOWN


def agreement(history: History) -> Scores:
    """F1 between each pair of people, on the words that both answered of their own accord."""
    firsts, seconds, tagset = [], [], history.labels.tagset
    for sentence in history.answers.sentences:
        if len(history.answers.ever_on(sentence)) < 2:
            continue
        size, opinions = len(history.pool.sentence(sentence)), history.resolution(sentence).opinions
        rows = [spelt(own, size, tagset) for own in opinions.values()]
        for first, second in combinations(rows, 2):
            firsts.append(_shared(first, second))
            seconds.append(_shared(second, first))
    return score(firsts, seconds, history.labels.scheme)


def _shared(own: list[str], other: list[str]) -> list[str]:
    """A closed entity says that the next word is outside it, so an entity is kept whole."""
    kept: list[str] = []
    for tag, theirs in zip(own, other, strict=True):
        goes_on = tag.startswith("I-") and kept[-1:] not in ([], [UNKNOWN])
        kept.append(tag if theirs != UNKNOWN or goes_on else UNKNOWN)
    return kept
