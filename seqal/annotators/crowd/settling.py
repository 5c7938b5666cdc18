"""A project's answers as votes."""

from dataclasses import replace

from seqal.annotations import Annotations
from seqal.annotators.crowd.bootstrap import Teacher
from seqal.annotators.crowd.methods import aggregate
from seqal.annotators.crowd.result import Aggregate
from seqal.annotators.crowd.votes import Votes
from seqal.questions import SECOND_KINDS
from seqal.store.history import History


def aggregate_answers(
    history: History, people: Annotations, method: str, teacher: Teacher | None
) -> Aggregate:
    """Of the sentences that `people` knows. Rulings, reviews and second looks are final."""
    votes, final = [], []
    for sentence in people.answered.tolist():
        # Whoever has ruled here may still correct that.
        rulers: dict[str, set[int]] = {}
        source = history.pool.source(sentence)
        for entry, tags in history.said_about(sentence):
            answer, asked = entry.answer, history.asked.get(entry.answer.question or "")
            votes.append((answer.annotator, sentence, tags))
            if answer.origin == "adjudicated" or (asked and asked.kind in SECOND_KINDS):
                final.append((sentence, tags, ()))
                rulers.setdefault(answer.annotator, set()).update(answer.words(source))
            elif answer.annotator in rulers and rulers[answer.annotator] & answer.words(source):
                final.append((sentence, tags, ()))
    rulings = Annotations.from_answers(history.pool, people.tagset, final)
    return aggregate(
        Votes.from_answers(history.pool, people.tagset, votes, rulings), method, teacher
    )


def settled(
    history: History, people: Annotations, method: str, teacher: Teacher | None
) -> Annotations:
    """`people`, with the aggregate in place of the latest answer."""
    if not people.words_labelled:
        return people
    found = aggregate_answers(history, people, method, teacher)
    ruled = found.candidates.votes.rulings
    # Laid on again, a ruled entity is closed, and cuts off what others had added to it.
    rows = ruled.to_tagged().sentence_tags() if ruled.words_labelled else []
    final = ((one, rows[one], ()) for one in ruled.answered.tolist())
    return replace(people, tags=found.to_annotations().with_answers(final).tags)
