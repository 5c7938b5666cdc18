"""Whether a reply belongs to this project, and fits the sentence that it answers."""

from seqal.errors import Fault, quote
from seqal.questions import Question, Reply
from seqal.store.history import History

_REMEDY = "put the words back as they were, or check that this is the project's batch"


def question_of(history: History, reply: Reply) -> Question | Fault:
    """The question replied to. A reply that names only a sentence gets one with no id."""
    pool = history.pool
    if reply.question in history.asked:
        question = history.as_first_asked(history.asked[reply.question])
    elif reply.question is not None:
        problem = f"the project has no question {quote(reply.question)}; is this its batch?"
        return Fault(reply.place, problem)
    elif reply.sentence is None or not 0 <= reply.sentence < len(pool):
        return Fault(
            reply.place,
            f'there is no "id", and "sentence" is {reply.sentence}; give the question\'s id, '
            f"or a sentence from 0 to {len(pool) - 1}",
        )
    else:
        question = Question.of_sentence(reply.sentence, pool.sentence(reply.sentence))
    return _misfit(reply, question) or question


def _misfit(reply: Reply, question: Question) -> Fault | None:
    if reply.sentence not in (None, question.sentence):
        problem = f"{question.id} is about sentence {question.sentence}, not {reply.sentence}"
        return Fault(reply.place, f"{problem}; is this the project's batch?")
    if reply.tokens and reply.tokens != question.tokens:
        # Importing the formats is slow, and most commands that open a project need none.
        from seqal.formats.batches import same_word

        for index, (given, word) in enumerate(zip(reply.tokens, question.tokens, strict=False)):
            if not same_word(given, word):
                problem = f"the word is {quote(given)} where the project has {quote(word)}"
                return Fault(reply.place_of(index), f"{problem}; {_REMEDY}")
    rows = {
        "words": reply.tokens,
        "tags": reply.tags,
        "suggestions": reply.suggested,
        "known tags": reply.known,
        "prefilled tags": reply.prefilled,
    }
    for name, row in rows.items():
        if row is not None and len(row) != len(question.tokens):
            problem = f"{len(row)} {name} for a sentence of {len(question.tokens)} words"
            advice = _REMEDY if name == "words" else "give one a word, with ? for unknown"
            return Fault(reply.place, f"{problem}; {advice}")
    if question.kind != "yes-no" and reply.verdict is not None:
        return Fault(reply.place, f"{question.id} wants a tag for each token, not yes or no")
    if question.kind == "yes-no" and set(reply.tags or ()) - {None, "?"}:
        return Fault(reply.place, f"{question.id} wants yes or no, not tags")
    return None
