"""A project as the page reads it: cards for questions, past answers, search and disputes."""

from itertools import islice

from seqal.errors import ProjectError, quote
from seqal.evidence.agreement import agreement
from seqal.metrics import Scores
from seqal.project import Project
from seqal.project.cards import Card, editing_card, question_card, ruling_card
from seqal.selection.search import sentences_with
from seqal.store.history import History

SHOWN_AT_ONCE = 30


class Dealer(Project):
    """It makes the cards of questions, for which someone is waiting."""

    _counts_votes = False

    def card(self, question: str, annotator: str) -> Card:
        with self._reading() as history:
            _require(history, question)
            return question_card(history, history.asked[question], annotator)


class Browser(Project):
    def reopened(self, subject: str | int, annotator: str, to_rule: bool) -> Card:
        """A question or a sentence as it stands now."""
        with self._reading() as history:
            _require(history, subject)
            if to_rule:
                return ruling_card(history, subject)
            return editing_card(history, subject, annotator)

    def answered_by(self, annotator: str, skip: int = 0) -> tuple[int, list[Card]]:
        """How many things someone has answered, and some of them, latest first."""
        with self._reading() as history:
            own = (
                one for one in reversed(history.answers.live) if one.answer.annotator == annotator
            )
            subjects = dict.fromkeys(entry.subject for entry in own)
            shown = islice(subjects, skip, skip + SHOWN_AT_ONCE)
            return len(subjects), [editing_card(history, one, annotator) for one in shown]

    def search(self, text: str, annotator: str, skip: int = 0) -> tuple[int, list[Card]]:
        """How many sentences hold the text, in any case or spacing, and some with their tags."""
        with self._reading() as history:
            sentences = sentences_with(history.pool, text).tolist()
            shown = sentences[skip : skip + SHOWN_AT_ONCE]
            return len(sentences), [editing_card(history, one, annotator) for one in shown]

    def agreement(self) -> tuple[Scores, int, list[Card]]:
        """Agreement by label, how many disputes wait for a ruling, and the first of those."""
        with self._reading() as history:
            subjects: list[str | int] = [*history.disputed_sentences]
            subjects += (asked.id for asked in history.disputed_yes_no)
            cards = [ruling_card(history, one) for one in subjects[:SHOWN_AT_ONCE]]
            return agreement(history), len(subjects), cards


def _require(history: History, subject: str | int) -> None:
    if isinstance(subject, str) and subject not in history.asked:
        raise ProjectError(f"the project has no question {quote(subject)}")
    if isinstance(subject, int) and subject >= len(history.pool):
        raise ProjectError(f"the pool has no sentence {subject}")
