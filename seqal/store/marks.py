"""Labels as the log keeps them: ranges of a document's characters, whatever its words are."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from seqal.corpus import Corpus
from seqal.labels import LabelBook
from seqal.partial_tags import PartialTags
from seqal.tagset import OUTSIDE, UNKNOWN, Scheme


class Mark(NamedTuple):
    """A range of a document, with a label's id, or None for text outside any entity.

    `continued` means that the entity began before the range, at an unknown word. `untouched` means
    that the person left the range as the question offered it: as suggested, or else unmarked.
    """

    start: int
    end: int
    label: int | None
    continued: bool = False
    untouched: bool = False


class SentenceText(NamedTuple):
    """Where a sentence, and each of its words, starts and ends in its document."""

    document: int
    start: int
    end: int
    starts: list[int]
    ends: list[int]

    @classmethod
    def of(cls, pool: Corpus, sentence: int) -> SentenceText:
        document, bounds = pool.document_of_sentence.item(sentence), pool.text_bounds
        shift = bounds.item(pool.document_bounds.item(document))
        start, end = bounds.item(sentence) - shift, bounds.item(sentence + 1) - shift
        if source := pool.sources[sentence]:
            starts = [start + first for first, _ in source.offsets]
            ends = [start + stop for _, stop in source.offsets]
        else:
            starts = list(accumulate([len(w) + 1 for w in pool.sentence(sentence)], initial=start))
            ends = [after - 1 for after in starts[1:]]
            starts.pop()
        return cls(document, start, end, starts, ends)

    def words(self, start: int, end: int) -> range:
        """The words that have any of these characters."""
        return range(bisect_right(self.ends, start), bisect_left(self.starts, end))

    def tags(self, marks: Iterable[Mark], labels: LabelBook) -> PartialTags:
        """What the marks say of this sentence's words. An entity takes in any word that it cuts."""
        tags: PartialTags = {}
        starts, ends, first_tags = self.starts, self.ends, labels.first_tags
        is_plain = labels.scheme == "plain"
        for start, end, label, continued, _ in marks:
            tag = None if label is None else first_tags[label]
            if tag is not None:
                words = self.words(start, end)
                tags |= dict.fromkeys(words, tag if is_plain else tag + 1)
                if words and not continued:
                    tags[words.start] = tag
            elif not is_plain:
                tags |= dict.fromkeys(range(bisect_left(starts, start), bisect_right(ends, end)), 0)
        return tags

    def marks(
        self, tags: Sequence[str], scheme: Scheme, untouched: Collection[int] = ()
    ) -> tuple[Mark, ...]:
        """The inverse of `tags`, for IOB2 or plain tags that give each label by its id."""
        marks: list[Mark] = []
        before = UNKNOWN
        for word, (tag, start, end) in enumerate(zip(tags, self.starts, self.ends, strict=True)):
            is_left = word in untouched
            if tag == UNKNOWN:
                pass
            elif scheme == "plain":
                marks.append(Mark(start, end, int(tag), False, is_left))
            elif (tag[0] == "I" and before != UNKNOWN) or (
                before == tag == OUTSIDE and is_left == marks[-1].untouched
            ):
                first, _, label, continued, was_left = marks[-1]
                marks[-1] = Mark(first, end, label, continued, was_left and is_left)
            else:
                label = None if tag == OUTSIDE else int(tag[2:])
                marks.append(Mark(start, end, label, tag[0] == "I", is_left))
            before = tag
        return tuple(marks)
