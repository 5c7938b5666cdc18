"""Gold tags as a model may fairly be scored on them: its own labels, on text that is new to it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from seqal.corpus import Corpus, Indices, distinct
from seqal.duplicates import copies_among
from seqal.errors import InputError, listed
from seqal.labels import Label, LabelBook
from seqal.metrics import Omitted, Scores, score
from seqal.tagged import TaggedCorpus
from seqal.tagset import OUTSIDE, UNKNOWN, TagSet, label_of, spans_of

if TYPE_CHECKING:
    from seqal.store.history import History

# A text with this many entities, and none of some label, was not annotated for that label.
_ENTITIES_TO_SHOW_EVERY_LABEL = 50


@dataclass(frozen=True)
class Gold:
    """`tagged` has the names in `labels`, and `?` on the sentences that are left out.

    Those sentences stay in the text, as context for the others.
    """

    tagged: TaggedCorpus
    labels: LabelBook
    omitted: Omitted

    @classmethod
    def of(cls, tagged: TaggedCorpus, labels: LabelBook | TagSet) -> Gold:
        """Entities of other labels become `O`. Names match in any letter case."""
        if isinstance(labels, TagSet):
            labels = LabelBook(labels.scheme, tuple(map(Label, labels.labels)))
        names = _names_in(labels, tagged.tagset)
        other = tuple(label for label in tagged.tagset.labels if label not in names)
        is_telling = labels.scheme == "spans" and _support(tagged) >= _ENTITIES_TO_SHOW_EVERY_LABEL
        absent = tuple(one for one in labels.in_force if is_telling and one not in names.values())
        return cls(_renamed(tagged, names), labels, Omitted(0, other, absent))

    @classmethod
    def checked(cls, tagged: TaggedCorpus, labels: LabelBook | TagSet) -> Gold:
        """Refuse a text with no tags, tags of the other scheme, or none of these labels."""
        tagged.require_tags(labels.scheme, "the test text")
        return cls.of(tagged, labels).supported()

    @cached_property
    def support(self) -> int:
        """The entities, or for plain tags the words, that are left to score on."""
        return _support(self.tagged)

    def without(self, corpus: Corpus, sentences: Indices | None = None) -> Gold:
        """Leave out the copies of these sentences, or of any in the corpus."""
        own, tags = self.tagged.corpus, np.array(self.tagged.tags, object)
        is_copy = copies_among(own, corpus, sentences)[own.sentence_of_word] & (tags != UNKNOWN)
        tags[is_copy] = UNKNOWN
        count = self.omitted.sentences + len(distinct(own.sentence_of_word[is_copy]))
        tagged = replace(self.tagged, tags=tuple(tags))
        return Gold(tagged, self.labels, replace(self.omitted, sentences=count))

    def new_to(self, history: History) -> Gold:
        """Leave out the sentences that a project's models learn from, whole or in part."""
        return self.without(history.pool, trained_sentences(history))

    def supported(self) -> Gold:
        """Refuse a text of which nothing is left to score on."""
        name, omitted = self.tagged.path or "the test text", self.omitted
        if not self.support and omitted.sentences:
            raise InputError(
                f"{name} has nothing left to score on, as {omitted.sentences:,} of its "
                f"{len(self.tagged):,} sentences are also training text; "
                "score on a tagged file of other text"
            )
        if not self.support and omitted.other_labels:
            raise _mismatch(str(name), omitted.other_labels, self.labels)
        return self

    def score(self, predicted: TaggedCorpus) -> Scores:
        absent, truth = self.omitted.absent_labels, self.tagged
        names = _names_in(self.labels, predicted.tagset)
        given = _renamed(predicted, {old: new for old, new in names.items() if new not in absent})
        documents = truth.corpus.document_of_sentence.tolist()
        scores = score(truth.sentence_tags(), given.sentence_tags(), predicted.scheme, documents)
        return replace(scores, omitted=self.omitted)


def trained_sentences(history: History) -> Indices:
    """Those with an answer or a machine's label that the final model learns from."""
    return distinct(history.pool.sentence_of_word[history.trainable.taught])


def gold_test_set(history: History) -> Gold | None:
    test = history.held_out("test")
    return Gold.of(test, history.labels).new_to(history) if test else None


def gold_dev_set(history: History) -> Gold | None:
    """It chooses among a model's weights, so it must have nothing of the test set either."""
    dev, test = history.held_out("dev"), history.held_out("test")
    if not dev:
        return None
    gold = Gold.of(dev, history.labels).new_to(history)
    gold = gold.without(test.corpus) if test else gold
    return gold if gold.support else None


def require_shared_label(model: TagSet, labels: LabelBook) -> None:
    if model.scheme != labels.scheme or not _names_in(labels, model):
        raise _mismatch("the model", model.labels, labels)


def under_labels(tagged: TaggedCorpus, labels: LabelBook) -> TaggedCorpus:
    """Another model's tags, with the book's names, and `O` for labels that it lacks."""
    return _renamed(tagged, _names_in(labels, tagged.tagset))


def _mismatch(name: str, found: tuple[str, ...], labels: LabelBook) -> InputError:
    return InputError(
        f"{name} has the labels {listed(found)}, and none of those to score, "
        f"{listed(list(labels.in_force))}; give both the same label names"
    )


def _names_in(labels: LabelBook, found: TagSet) -> dict[str, str]:
    """What each label that the book knows is now called."""
    numbers = {label: labels.find(label) for label in found.labels}
    names = {old: labels.name_now(number) for old, number in numbers.items() if number is not None}
    return {old: new for old, new in names.items() if new}


def _renamed(tagged: TaggedCorpus, names: Mapping[str, str]) -> TaggedCorpus:
    def rename(tag: str) -> str:
        if (label := label_of(tag, tagged.scheme)) is None:
            return tag
        if label in names:
            return tag.removesuffix(label) + names[label]
        return OUTSIDE if tagged.scheme == "spans" else UNKNOWN

    renamed = {tag: rename(tag) for tag in set(tagged.tags)}
    return replace(tagged, tags=tuple(map(renamed.__getitem__, tagged.tags)))


def _support(tagged: TaggedCorpus) -> int:
    if tagged.scheme == "plain":
        return len(tagged.tags) - tagged.tags.count(UNKNOWN)
    return sum(len(spans_of(tags)) for tags in tagged.sentence_tags())
