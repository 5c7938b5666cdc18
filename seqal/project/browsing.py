"""A project as the page shows it: sentences with their context, past answers, and search."""

import re
import unicodedata
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import islice, pairwise

import numpy as np

from seqal.corpus import Corpus, Indices, bounds_of
from seqal.errors import ProjectError, quote
from seqal.evidence.agreement import compare_annotators
from seqal.metrics import Scores
from seqal.project import Project
from seqal.questions import Question
from seqal.store.history import History

SHOWN_AT_ONCE = 30
_NEIGHBOURS = 2
_IDLE_SPACE = re.compile(
    r" (?=[\W\u0e00-\u0eff\u3040-\u9fff])|(?<=[\W\u0e00-\u0eff\u3040-\u9fff]) "
)


@dataclass(frozen=True)
class Card(Question):
    """A question or, with no id, a sentence. `spaced` is whether a space follows each token.

    `tags` is one person's own answer, and `answers` is everyone's, where they are to be compared.
    """

    spaced: list[bool] = field(default_factory=list)
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)
    answers: dict[str, list[str]] = field(default_factory=dict)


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
            joined, bounds = _searchable(history.pool)
            wanted = _folded(text)
            starts = (
                [found.start() for found in re.finditer(re.escape(wanted), joined)]
                if wanted
                else []
            )
            sentences = np.unique(np.searchsorted(bounds, starts, "right") - 1).tolist()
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
                [replace(_card(history, one.question, ""), answers=one.answers) for one in shown],
            )


def _card(history: History, subject: str | int, annotator: str) -> Card:
    pool = history.pool
    if isinstance(subject, str):
        question = history.question(subject)
    else:
        question = Question.of_sentence(subject, pool.sentence(subject))
    sentence, source = question.sentence, pool.source(question.sentence)
    document = pool.document_of_sentence[sentence]
    first, stop = pool.document_bounds[document : document + 2]
    before = range(max(first, sentence - _NEIGHBOURS), sentence)
    after = range(sentence + 1, min(stop, sentence + 1 + _NEIGHBOURS))
    return Card(
        **vars(replace(question, tags=history.tags_by_annotator(sentence, subject).get(annotator))),
        spaced=[end < start for (_, end), (start, _) in pairwise(source.offsets)],
        before=[pool.source(one).text for one in before],
        after=[pool.source(one).text for one in after],
    )


def _folded(text: str) -> str:
    """With a space only between letters or digits of a spaced script, however words were split."""
    words = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return _IDLE_SPACE.sub("", words)


@lru_cache(1)
def _searchable(pool: Corpus) -> tuple[str, Indices]:
    lines = [_folded(" ".join(words)) + "\n" for words in pool]
    return "".join(lines), bounds_of(map(len, lines))
