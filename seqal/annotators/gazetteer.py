"""A labeler that looks phrases up in a list."""

from collections import Counter, defaultdict
from pathlib import Path

from seqal.annotators.job import Guess, Job
from seqal.annotators.tagging import tags_from
from seqal.formats.gazetteers import read_entries
from seqal.phrases import Match, Phrases, Pieces, pieces_of
from seqal.tagset import Span, TagSet


class Gazetteer:
    """A phrase that is listed under several labels has its commonest."""

    def __init__(self, path: Path, tagset: TagSet) -> None:
        self.name, self._scheme = f"gazetteer:{path.name}", tagset.scheme
        counts: defaultdict[Pieces, Counter[str]] = defaultdict(Counter)
        for phrase, label in read_entries(path, tagset):
            counts[pieces_of(phrase)][label] += 1
        self._labels = {phrase: seen.most_common(1)[0][0] for phrase, seen in counts.items()}
        self._phrases = Phrases(self._labels)

    def label(self, job: Job) -> list[Guess]:
        return [self._tag(question.tokens) for question in job.questions]

    def _tag(self, words: list[str]) -> list[str]:
        matches = sorted(self._phrases.find(words), key=lambda match: not match.is_exact)
        spans = (
            Span(match.start, match.end, self._labels[match.phrase])
            for match in matches
            if not _is_common_word(match)
        )
        return tags_from(spans, len(words), self._scheme)


def _is_common_word(match: Match) -> bool:
    """`us` is not `US`, nor `turkey` `Turkey`, but `new york` is `New York`."""
    return not match.is_exact and match.end - match.start == 1 and "".join(match.written).islower()
