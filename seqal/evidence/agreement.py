"""Where people who answered the same question agree, and where they do not."""

from dataclasses import dataclass
from itertools import combinations

from seqal.metrics import Scores, score
from seqal.store.history import History
from seqal.tagset import UNKNOWN


@dataclass(frozen=True)
class Dispute:
    """A question that people answered differently, or that someone was unsure of."""

    question: str
    answers: dict[str, list[str]]
    verdicts: dict[str, bool | None]


def compare_annotators(history: History) -> tuple[Scores, list[Dispute]]:
    """F1 between each pair, on the words that both answered; and what has had no ruling since."""
    firsts, seconds, disputes = [], [], []
    for asked in history.asked.values():
        entries = [entry.answer for entry in history.answers.about(asked.sentence, asked.id)]
        is_open = "unsure" in {answer.annotator: answer.origin for answer in entries}.values()
        if not is_open and len({answer.annotator for answer in entries}) < 2:
            continue
        answers = history.tags_by_annotator(asked.sentence, asked.id)
        verdicts = {name: history.verdict(asked, name) for name in answers}
        is_open |= {True, False} <= set(verdicts.values())
        for first, second in combinations(answers.values(), 2):
            firsts.append(_shared(first, second))
            seconds.append(_shared(second, first))
            is_open |= firsts[-1] != seconds[-1]
        if is_open and entries[-1].origin != "adjudicated":
            disputes.append(Dispute(asked.id, answers, verdicts))
    return score(firsts, seconds, history.labels.scheme), disputes


def _shared(own: list[str], other: list[str]) -> list[str]:
    """A closed entity says that the next word is outside it, so an entity is kept whole."""
    kept: list[str] = []
    for tag, theirs in zip(own, other, strict=True):
        goes_on = tag.startswith("I-") and kept[-1:] not in ([], [UNKNOWN])
        kept.append(tag if theirs != UNKNOWN or goes_on else UNKNOWN)
    return kept
