"""Stand-ins for the people who answer. Nothing else in a simulation sees the pool's tags."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from seqal.config import Config
from seqal.corpus import Indices
from seqal.questions import Question, Reply
from seqal.selection.yesno import ANY_ENTITY
from seqal.tagged import TaggedCorpus
from seqal.tagset import OUTSIDE, UNKNOWN, TagSet, label_of, spans_of, widened


class Oracle:
    """One person who is always right. `tree` has the groups that yes-no questions may name."""

    answers_each = 1

    def __init__(
        self, truth: TaggedCorpus, tree: Mapping[str, Sequence[str]] | None = None
    ) -> None:
        self._truth, self._tree = truth, tree or {}

    def tags_of(self, words: Indices) -> list[str]:
        return [self._truth.tags[word] for word in words.tolist()]

    def answer(self, question: Question) -> list[str]:
        """The true tags of the region, and of the whole of any entity that crosses its edge."""
        first, stop = self._truth.corpus.sentence_bounds[question.sentence : question.sentence + 2]
        return widened(
            self._truth.tags[first:stop], question.start, question.end, self._truth.scheme
        )

    def verdict(self, question: Question) -> bool:
        """Whether the words all lie in one entity that is under the question's node."""
        first, *rest = self.answer(question)[question.start : question.end]
        label = label_of(first, self._truth.scheme)
        return (
            label is not None
            and set(rest) <= {f"I-{label}"}
            and self._is_under(label, question.node)
        )

    def replies(self, question: Question) -> list[Reply]:
        said = self.verdict(question) if question.kind == "yes-no" else self.answer(question)
        return [replace(Reply.to(question, said), annotator="oracle")]

    def _is_under(self, label: str, node: str) -> bool:
        members = self._tree.get(node, ())
        return node in (label, ANY_ENTITY) or any(self._is_under(label, one) for one in members)


class Crowd(Oracle):
    """Workers, each with a rate of error of their own."""

    def __init__(self, truth: TaggedCorpus, config: Config) -> None:
        super().__init__(truth, config.tree)
        settings, self._random = config.simulation, np.random.default_rng(config.seed)
        self.answers_each = settings.answers_each
        self._rates = np.linspace(*settings.worker_errors, settings.workers)

    def replies(self, question: Question) -> list[Reply]:
        (true,), replies = super().replies(question), []
        for worker in self._random.choice(len(self._rates), self.answers_each, replace=False):
            rate, reply = self._rates[worker], replace(true, annotator=f"worker-{worker + 1}")
            if true.verdict is None:
                replies.append(
                    replace(
                        reply,
                        tags=spoilt(self.answer(question), self._truth.tagset, rate, self._random),
                    )
                )
            else:
                replies.append(
                    replace(reply, verdict=true.verdict != bool(self._random.random() < rate / 2))
                )
        return replies


def spoilt(
    tags: Sequence[str], tagset: TagSet, rate: float, random: np.random.Generator
) -> list[str]:
    """At this rate, an entity is missed, given another label, or loses or gains a word, equally."""
    row = list(tags)
    if tagset.scheme == "plain":
        return [
            str(random.choice(tagset.labels)) if tag != UNKNOWN and random.random() < rate else tag
            for tag in row
        ]
    for start, end, label in spans_of(row):
        if random.random() >= rate:
            continue
        row[start:end], fault = [OUTSIDE] * (end - start), random.integers(3)
        if fault == 1 and len(tagset.labels) > 1:
            others = [one for one in tagset.labels if one != label]
            label = others[random.integers(len(others))]
        elif fault == 2 and end - start > 1:
            end -= 1
        elif fault == 2 and row[end : end + 1] == [OUTSIDE]:
            end += 1
        else:
            continue
        row[start:end] = [f"B-{label}", *[f"I-{label}"] * (end - start - 1)]
    return row
