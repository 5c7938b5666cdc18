"""A project as the page shows it: sentences with their context, past answers, and search."""

from dataclasses import dataclass, field, replace
from itertools import islice, pairwise

from seqal.errors import ProjectError, quote
from seqal.evidence.agreement import compare_annotators
from seqal.metrics import Scores
from seqal.project import Project
from seqal.questions import Question
from seqal.selection.search import sentences_with
from seqal.store.history import History

SHOWN_AT_ONCE = 30
_NEIGHBOURS = 2


@dataclass(frozen=True)
class Card(Question):
    """A question or, with no id, a sentence. `spaced` is whether a space follows each token.

    `tags` is one person's own answer, and `answers` is everyone's, where they are to be compared.
    """

    is_ruling: bool = False
    spaced: list[bool] = field(default_factory=list)
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)
    answers: dict[str, list[str]] = field(default_factory=dict)
    verdicts: dict[str, bool | None] = field(default_factory=dict)


class Browser(Project):
    def card(self, question: str, annotator: str) -> Card:
        with self._reading() as history:
            if question not in history.asked:
                raise ProjectError(f"the project has no question {quote(question)}")
            return _card(history, question, annotator)

    def answered_by(self, annotator: str, skip: int = 0) -> tuple[int, list[Card]]:
        """How many things someone has answered, and some of them, latest first."""
        with self._reading() as history:
            answers = (entry.answer for entry in reversed(history.answers.live))
            subjects = dict.fromkeys(one.subject for one in answers if one.annotator == annotator)
            shown = islice(subjects, skip, skip + SHOWN_AT_ONCE)
            return len(subjects), [_card(history, one, annotator) for one in shown]

    def search(self, text: str, skip: int = 0) -> tuple[int, list[Card]]:
        """How many sentences hold the text, in any case or spacing, and some with their tags."""
        with self._reading() as history:
            sentences = sentences_with(history.pool, text).tolist()
            shown = sentences[skip : skip + SHOWN_AT_ONCE]
            return len(sentences), [
                replace(_card(history, one, ""), tags=history.tags_in_force(one)) for one in shown
            ]

    def disputes(self) -> tuple[Scores, int, list[Card]]:
        """Agreement by label, how many questions wait for a ruling, and the first of those."""
        with self._reading() as history:
            agreement, found = compare_annotators(history)
            shown = found[:SHOWN_AT_ONCE]
            return (
                agreement,
                len(found),
                [
                    replace(
                        _card(history, one.question, ""), answers=one.answers, verdicts=one.verdicts
                    )
                    for one in shown
                ],
            )


def _card(history: History, subject: str | int, annotator: str) -> Card:
    pool = history.pool
    if isinstance(subject, str):
        question = history.question(subject)
    else:
        question = Question.of_sentence(subject, pool.sentence(subject))
    if question.kind == "yes-no":
        question = replace(question, verdict=history.verdict(history.asked[question.id], annotator))
    sentence, source = question.sentence, pool.source(question.sentence)
    document = pool.document_of_sentence[sentence]
    first, stop = pool.document_bounds[document : document + 2]
    before = range(max(first, sentence - _NEIGHBOURS), sentence)
    after = range(sentence + 1, min(stop, sentence + 1 + _NEIGHBOURS))
    own = history.answers.about(sentence, subject, annotator)
    return Card(
        **vars(
            replace(
                question, tags=history.tags_by_annotator(sentence, subject, True).get(annotator)
            )
        ),
        is_ruling=bool(own) and own[-1].answer.origin == "adjudicated",
        spaced=[end < start for (_, end), (start, _) in pairwise(source.offsets)],
        before=[pool.source(one).text for one in before],
        after=[pool.source(one).text for one in after],
    )
