"""A project as Label Studio meets it: by texts, and by annotations that change and go."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice, pairwise

from seqal.answering import Intake
from seqal.batching import finder
from seqal.corpus import Corpus, Source
from seqal.files import StrPath
from seqal.formats.batches.tasks import (
    QUESTION_KEY,
    TaskReader,
    Work,
    checked_spans,
    find_task,
    own_value,
)
from seqal.formats.offsets import align
from seqal.formats.records import BadRecordError, Record
from seqal.formats.spans import Document, tag_document
from seqal.formats.splitting import split_text
from seqal.formats.tokenizing import Sentence
from seqal.project import Project
from seqal.project.answers import commit, take_back
from seqal.questions import DEFAULT_ANNOTATOR, Reply
from seqal.store.answers import Logged
from seqal.store.history import History
from seqal.tagset import UNKNOWN, label_of
from seqal.web.label_studio_config import LabelingConfig


@dataclass(frozen=True)
class TaskText:
    """A task's text and its words, as character ranges and as a corpus of one document."""

    text: str
    words: Sentence
    corpus: Corpus
    asked: range


class ServedProject(Project):
    _route = "label-studio"
    _counts_votes = False

    def __init__(self, path: StrPath) -> None:
        super().__init__(path)
        # The pool's documents and sentences, by their characters other than white space.
        self._places: defaultdict[str, list[range]] = defaultdict(list)
        self._indexed = 0

    def progress(self) -> tuple[int, object]:
        """The log's length, and a value that changes whenever a model would."""
        with self._reading() as history:
            return history.last_event, (
                history.answers.version,
                history.trainable.digest,
                history.labels,
            )

    def index_pool(self) -> None:
        with self._reading() as history:
            pool = history.pool
            if self._indexed == len(pool):
                return
            first = int(pool.document_of_sentence[self._indexed])
            for start, end in pairwise(pool.document_bounds[first:].tolist()):
                keys = [_squeezed("".join(pool.sentence(index))) for index in range(start, end)]
                self._places["".join(keys)].append(range(start, end))
                for index, key in enumerate(keys if len(keys) > 1 else (), start):
                    self._places[key].append(range(index, index + 1))
            self._indexed = len(pool)

    def to_predict(self, data: Record, config: LabelingConfig) -> TaskText | None:
        """None for a text of the audit or holdout, whose answers must owe nothing to a model."""
        with self._reading() as history:
            if own_value(data, QUESTION_KEY):
                shown = find_task(data, finder(self))
                question = shown.question
                corpus = Corpus.from_sentences([question.tokens])
                task = TaskText(
                    shown.text, shown.words, corpus, range(question.start, question.end)
                )
                return None if question.sentence in history.blind else task
            text = config.text_of(data)
            copies = list(self._copies(text, history))
            if _any_blind(copies, history):
                return None
        sentences = copies[0][1] if copies else split_text(text, self.split_by)
        corpus = Corpus.from_documents([[[text[a:b] for a, b in words] for words in sentences]])
        return TaskText(text, list(chain(*sentences)), corpus, range(len(corpus.words)))

    def take(self, name: str, work: Work, config: LabelingConfig) -> None:
        """Log what is new in an annotation since its last version, with its text if that is new."""
        with self._lock:
            if own_value(work.data, QUESTION_KEY):
                reader = TaskReader(finder(self), self.tagset.scheme)
                self._replace(name, work, [reader.reply(work)])
            elif work.state == "skipped":
                self._replace(name, work, [])
            else:
                self._take_text(name, work, config.text_of(work.data))

    def withdraw(self, names: set[str]) -> None:
        """Take back these annotations. What they had replaced stands again."""
        with self._writing() as (history, transaction):
            take_back(_standing(names, history), history, transaction)

    def _take_text(self, name: str, work: Work, text: str) -> None:
        with self._reading() as history:
            copies, scheme = list(self._copies(text, history)), history.labels.scheme
            is_blind = _any_blind(copies, history)
        for place, sentences in [*copies, (None, split_text(text, self.split_by))]:
            spans = checked_spans(text, work.marks, list(chain(*sentences)))
            rows = tag_document(Document(text, sentences, spans))
            if place and [len(tags) for _, tags in rows] == list(map(len, sentences)):
                break
        if place is None and is_blind:
            raise BadRecordError(
                "a span cuts a word or a sentence of a text that is kept from training; "
                "mark whole words within one sentence"
            )
        replies = [
            Reply(
                work.place,
                tags if scheme == "spans" else [label_of(t, "spans") or UNKNOWN for t in tags],
                sentence=place[index] if place else index,
                origin="adjudicated" if work.is_ground_truth else None,
            )
            for index, (_, tags) in enumerate(rows)
        ]
        self._replace(name, work, replies, None if place else _corpus([one for one, _ in rows]))

    def _replace(
        self, name: str, work: Work, replies: list[Reply], new_text: Corpus | None = None
    ) -> None:
        """With `new_text`, the replies count its sentences."""
        with self._writing() as (history, transaction):
            if new_text:
                first = len(history.pool)
                replies = [replace(one, sentence=n) for n, one in enumerate(replies, first)]
                self._extend_pool(new_text, transaction)
            kept = {one.question or one.sentence for one in replies if work.state != "skipped"}
            outdated = [
                entry
                for entry in _standing({name}, history)
                if entry.subject not in kept or entry.is_ruling != work.is_ground_truth
            ]
            take_back(outdated, history, transaction)
            own = (replace(one, file=name, route="label-studio") for one in replies)
            commit(Intake(history, work.annotator or DEFAULT_ANNOTATOR).check(own), transaction)

    def _copies(self, text: str, history: History) -> Iterator[tuple[range, list[Sentence]]]:
        """Each place where the pool has this text, with the pool's words as ranges of the text."""
        self.index_pool()
        for place in self._places.get(_squeezed(text), ()):
            sentences = [history.pool.sentence(index) for index in place]
            if source := align(text, list(chain(*sentences))):
                offsets = iter(source.offsets)
                yield place, [list(islice(offsets, len(words))) for words in sentences]


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _any_blind(copies: list[tuple[range, list[Sentence]]], history: History) -> bool:
    return not set(history.blind.tolist()).isdisjoint(n for place, _ in copies for n in place)


def _standing(names: set[str], history: History) -> list[Logged]:
    sent = (entry for entry in history.answers.live if entry.answer.route == "label-studio")
    return [entry for entry in sent if entry.answer.file in names]


def _corpus(sources: list[Source]) -> Corpus:
    sentences = [[source.text[a:b] for a, b in source.offsets] for source in sources]
    return replace(Corpus.from_documents([sentences]), sources=tuple(sources))
