"""Checking replies against a project, and turning them into answers for its log."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from seqal.corpus import Corpus
from seqal.errors import Fault, Faults, quote, suggest
from seqal.formats.batches import shown
from seqal.questions import Answer, Origin, Question, Reply, marks_of
from seqal.store.history import History
from seqal.tagged import TaggedCorpus
from seqal.tagset import OUTSIDE, UNKNOWN, is_span_tag, label_of, to_iob2

DEFAULT_ANNOTATOR = "me"


@dataclass
class Receipt:
    """What an import did. `unaccepted` counts reviewed questions whose suggestions were left."""

    new: int = 0
    corrected: int = 0
    unchanged: int = 0
    unanswered: int = 0
    unaccepted: int = 0


@dataclass
class Intake:
    """One import. `check` fills `answers` with what is new, or raises with every fault."""

    history: History
    annotator: str | None = None
    accept_suggestions: bool = False
    faults: Faults = field(default_factory=Faults)
    answers: list[Answer] = field(default_factory=list)
    receipt: Receipt = field(default_factory=Receipt)
    _seen: dict[str | int, tuple[str, list[str]]] = field(default_factory=dict)

    def check(self, replies: Iterable[Reply | Fault]) -> "Intake":
        for reply in replies:
            if isinstance(reply, Fault):
                self.faults.add(*reply)
                continue
            question = self._question(reply)
            if question is not None and self._fits(reply, question):
                self._take(reply, question)
        self.faults.raise_if_any()
        return self

    def _question(self, reply: Reply) -> Question | None:
        """The question replied to. A reply that names only a sentence gets one with no id."""
        pool = self.history.pool
        if reply.question in self.history.asked:
            return self.history.question(reply.question)
        if reply.question is not None:
            problem = f"the project has no question {quote(reply.question)}; is this its batch?"
        elif reply.sentence is None or not 0 <= reply.sentence < len(pool):
            problem = (
                f'there is no "id", and "sentence" is {reply.sentence}; give the question\'s id, '
                f"or a sentence from 0 to {len(pool) - 1}"
            )
        else:
            tokens = pool.sentence(reply.sentence)
            return Question("", reply.sentence, tokens, 0, len(tokens), [UNKNOWN] * len(tokens))
        self.faults.add(reply.place, problem)
        return None

    def _fits(self, reply: Reply, question: Question) -> bool:
        remedy = "put the words back as they were, or check that this is the project's batch"
        if reply.sentence not in (None, question.sentence):
            problem = f"{question.id} is about sentence {question.sentence}, not {reply.sentence}"
            self.faults.add(reply.place, f"{problem}; is this the project's batch?")
            return False
        for index, (given, word) in enumerate(
            zip(reply.tokens or (), question.tokens, strict=False)
        ):
            if given != word and given != shown(word):
                problem = f"the word is {quote(given)} where the project has {quote(word)}"
                self.faults.add(reply.place_of(index), f"{problem}; {remedy}")
                return False
        rows = {"words": reply.tokens, "tags": reply.tags, "suggestions": reply.suggested}
        for name, row in rows.items():
            if row is not None and len(row) != len(question.tokens):
                problem = f"{len(row)} {name} for a sentence of {len(question.tokens)} words"
                advice = remedy if name == "words" else "give one a word, with ? for unknown"
                self.faults.add(reply.place, f"{problem}; {advice}")
                return False
        return True

    def _take(self, reply: Reply, question: Question) -> None:
        typed = _typed(reply, question)
        filled = [
            suggestion if tag is None else tag
            for tag, suggestion in zip(typed, question.suggested, strict=True)
        ]
        said = [UNKNOWN if tag is None else tag for tag in typed]
        origin: Origin = "typed" if question.id else "imported"
        if reply.reviewed and filled != said:
            if self.accept_suggestions:
                said, origin = filled, "accepted"
            elif self._is_in_log(reply, question, self._spell(reply, filled)):
                self.receipt.unchanged += 1
                return
            else:
                self.receipt.unaccepted += 1
        if origin != "accepted" and all(tag is None for tag in typed):
            self.receipt.unanswered += 1
        elif (tags := self._spell(reply, said)) is not None:
            self._record(reply, question, tags, origin)

    def _record(self, reply: Reply, question: Question, tags: list[str], origin: Origin) -> None:
        history, subject = self.history, question.id or question.sentence
        if subject in self._seen:
            place, earlier = self._seen[subject]
            if earlier != tags:
                self.faults.add(reply.place, f"this is answered otherwise at {place}; keep one")
            return
        self._seen[subject] = (reply.place, tags)
        if self._is_in_log(reply, question, tags):
            self.receipt.unchanged += 1
            return
        labels = history.labels
        for index, tag in enumerate(tags):
            label = label_of(tag, labels.scheme)
            if label is not None and label not in labels.in_force:
                problem = f"the label {quote(label)} was removed; add it again, or give another tag"
                self.faults.add(reply.place_of(index), problem)
                return
        annotator = self.annotator or question.annotator or DEFAULT_ANNOTATOR
        if history.versions(subject, annotator):
            self.receipt.corrected += 1
        else:
            self.receipt.new += 1
        source = history.pool.source(question.sentence)
        marks = marks_of(tags, source, labels.scheme, labels.in_force)
        self.answers.append(
            Answer(question.id or None, question.sentence, annotator, origin, marks, reply.file)
        )

    def _is_in_log(self, reply: Reply, question: Question, tags: list[str] | None) -> bool:
        """Whether this is the standing answer, or what the same file said last time.

        The second keeps an old file, imported again, from undoing corrections made since.
        """
        history, labels = self.history, self.history.labels
        numbers = history.versions(question.id or question.sentence, self.annotator)
        versions = [history.log[number].answer for number in numbers]
        from_file = [answer for answer in versions if reply.file and answer.file == reply.file]
        return any(
            tags == answer.tags(history.pool.source(answer.sentence), labels.scheme, labels.name)
            for answer in versions[-1:] + from_file[-1:]
        )

    def _spell(self, reply: Reply, said: Sequence[str]) -> list[str] | None:
        """The tags in IOB2 with the project's own label names, or None if any is at fault."""
        tags = [self._tag(tag, reply.place_of(index)) for index, tag in enumerate(said)]
        spelt = [tag for tag in tags if tag is not None]
        if len(spelt) < len(tags):
            return None
        return to_iob2(spelt) if self.history.labels.scheme == "spans" else spelt

    def _tag(self, given: object, place: str) -> str | None:
        labels, tag = self.history.labels, str(given).strip()
        if tag == UNKNOWN or tag in labels.tagset.index:
            return tag
        spans = labels.scheme == "spans"
        if spans and tag.upper() == OUTSIDE:
            return OUTSIDE
        prefix, name = (tag[:2], tag[2:]) if spans else ("", tag)
        if spans and not is_span_tag(tag):
            nearest = suggest(tag, labels.tagset.tags)
            self.faults.add(
                place, f"{quote(given)} is not O, ?, or B- or I- and a label; {nearest}"
            )
            return None
        number = labels.find(name)
        if number is None:
            self.faults.add(
                place,
                f"{quote(tag)} has a label that the project does not; "
                f"{suggest(name, labels.in_force)} To add it, run `seqal labels add`.",
            )
            return None
        return prefix + labels.name(number)


def _typed(reply: Reply, question: Question) -> list[str | None]:
    """What the person wrote for each word. Changing a suggestion is writing; leaving it is not."""
    blanks = [None] * len(question.tokens)
    typed: list[str | None] = list(reply.tags or blanks)
    for index, suggestion in enumerate(reply.suggested or question.suggested):
        in_region = question.start <= index < question.end
        if typed[index] == "" or (
            reply.context_is_unknown and not in_region and typed[index] == UNKNOWN
        ):
            typed[index] = None
        if typed[index] is None and suggestion != question.suggested[index]:
            typed[index] = suggestion
    return typed


def find_sentences(pool: Corpus, corpus: Corpus) -> list[int | None]:
    """Where each sentence is in the pool. Copies of a sentence are matched one to one."""
    places = defaultdict(list)
    for index, words in enumerate(pool):
        places[tuple(words)].append(index)
    found: list[int | None] = []
    for words in corpus:
        free = places[tuple(words)]
        follower = None if not found or found[-1] is None else found[-1] + 1
        position = free.index(follower) if follower in free else 0
        found.append(free.pop(position) if free else None)
    return found


def replies_of(tagged: TaggedCorpus, sentences: Sequence[int], name: str) -> Iterator[Reply]:
    """A reply for each sentence of a tagged file that has any known tag."""
    for index, (words, tags) in enumerate(tagged):
        if set(tags) != {UNKNOWN}:
            place = f"{name}, sentence {index + 1} ({quote(' '.join(words), 30)})"
            yield Reply(place, tags, sentence=sentences[index])
