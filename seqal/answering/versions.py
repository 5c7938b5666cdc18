"""What the log knows of a reply's past: what its author was shown, and its earlier versions.

Only the log and the reply's own content are used, so a file may be renamed, moved or copied.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from seqal.questions import Cells, Question, Reply
from seqal.store.answers import Logged
from seqal.store.history import History
from seqal.store.marks import SentenceText
from seqal.tagset import UNKNOWN

# A tool's webhook and its export bring the same annotations.
_FROM_FILES = ("batch", "label-studio")


@dataclass(frozen=True, slots=True)
class Past:
    """`seen` is the last event that a reply's author was shown, or None for all before the reply.

    `recall` is the event that wrote its file, if it was recalled. `versions` is everyone's earlier
    answers from the same file or by the same kind of call, oldest first.
    """

    seen: int | None
    recall: int | None
    is_ruling: bool
    versions: list[Logged]

    @classmethod
    def of(cls, history: History, reply: Reply, question: Question) -> Past:
        is_ruling = reply.origin == "adjudicated" or question.id in history.for_ruling
        recall = _recall_of(history, reply.seen, question.id)

        def is_version(entry: Logged) -> bool:
            answer = entry.answer
            if entry.is_ruling != is_ruling:
                return False
            if reply.route == "label-studio":
                return (answer.route, answer.file) == (reply.route, reply.file)
            if reply.route != "batch":
                return answer.route == reply.route
            is_same_file = is_ruling or _recall_of(history, answer.seen, question.id) == recall
            return answer.route in _FROM_FILES and is_same_file

        versions = list(filter(is_version, history.answers.to(question.id or question.sentence)))
        return cls(_seen(history, reply, question, recall), recall, is_ruling, versions)

    def by(self, annotator: str) -> list[Logged]:
        return [entry for entry in self.versions if entry.answer.annotator == annotator]

    def as_recalled(self, history: History, question: Question) -> Cells | None:
        """The answers that its file went out with, less those that have since been undone."""
        if self.recall is None or self.is_ruling:
            return None
        cells = list(history.recalls[self.recall][0].cells[question.id])
        for entry in history.answers.ever_on(question.sentence):
            if entry.stood_at(self.recall) and not entry.is_live:
                text = SentenceText.of(history.pool, question.sentence)
                for word in text.tags(entry.answer.marks, history.labels):
                    cells[word] = None
        return cells


def repeats(reply: Reply, entry: Logged) -> bool:
    """Whether a reply says nothing that this earlier answer did not."""
    pairs = zip(reply.tags or (), entry.answer.cells, strict=False)
    return reply.verdict == entry.answer.verdict and all(
        tag in (None, UNKNOWN, cell) for tag, cell in pairs
    )


def likeliest_authors(pasts: Iterable[tuple[Reply, Past]]) -> list[str]:
    """Of those who have imported this batch before, the ones whose version is most like it."""
    likeness = Counter[str]()
    for reply, past in pasts:
        likeness.update(dict.fromkeys((one.answer.annotator for one in past.versions), 0))
        likeness.update({one.answer.annotator for one in past.versions if repeats(reply, one)})
    best = max(likeness.values(), default=0)
    return [name for name, count in likeness.items() if count == best]


def _recall_of(history: History, event: int | None, question: str) -> int | None:
    return (
        event if event in history.recalls and question in history.recalls[event][0].cells else None
    )


def _seen(history: History, reply: Reply, question: Question, recall: int | None) -> int | None:
    is_from_file = reply.route in _FROM_FILES
    if reply.origin == "adjudicated" and (is_from_file or reply.seen is None):
        return None
    if recall is not None:
        return recall
    if not is_from_file and reply.seen is not None and 0 <= reply.seen <= history.last_event:
        return reply.seen
    if question.id:
        return history.asked_at[question.id][0]
    # A task in a tool shows no labels, and a point beyond the log is from another copy of it.
    return 0 if reply.route == "label-studio" or reply.seen is not None else None
