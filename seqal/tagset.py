"""Labels, the tags that spell them, and which tag may follow which."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqal.errors import InputError, printable, quote, suggest

UNKNOWN = "?"
OUTSIDE = "O"
MAX_LABELS = 500

# "spans" marks entities with IOB2 tags; "plain" gives each word one tag, such as a part of speech.
type Scheme = Literal["spans", "plain"]

# The first tag of each pair opens a span and the second closes it (IOB, BIOES, BILOU and BMES).
_PREFIXES = {
    "B": (True, False),
    "I": (False, False),
    "M": (False, False),
    "E": (False, True),
    "L": (False, True),
    "S": (True, True),
    "U": (True, True),
}


class Span(NamedTuple):
    start: int
    end: int
    label: str


def is_span_tag(tag: str) -> bool:
    """Whether a tag is a prefix of any known scheme, a hyphen and a label."""
    return len(tag) > 2 and tag[1] == "-" and tag[0].upper() in _PREFIXES


def to_iob2(tags: Iterable[str]) -> list[str]:
    """One sentence's span tags, in any scheme, as IOB2, with the spans that conlleval reads.

    A stray `I-` starts an entity, except after an unknown word, where the entity may have begun.
    """
    result = []
    open_label: str | None = None
    for tag in tags:
        if not is_span_tag(tag):
            result.append(tag)
            open_label = UNKNOWN if tag == UNKNOWN else None
            continue
        (opens, closes), label = _PREFIXES[tag[0].upper()], tag[2:]
        continues = not opens and open_label in (label, UNKNOWN)
        result.append(("I-" if continues else "B-") + label)
        open_label = None if closes else label
    return result


def spans_of(tags: Sequence[str]) -> list[Span]:
    """The entities in one sentence's IOB2 tags. A stray `I-` starts one."""
    spans: list[Span] = []
    for index, tag in enumerate(tags):
        if tag in (OUTSIDE, UNKNOWN):
            continue
        if tag[0] == "I" and spans and spans[-1][1:] == (index, tag[2:]):
            spans[-1] = spans[-1]._replace(end=index + 1)
        else:
            spans.append(Span(index, index + 1, tag[2:]))
    return spans


def widened(tags: Sequence[str], start: int, end: int, scheme: Scheme) -> list[str]:
    """The tags of a region and of the whole of any entity across its edge, with `?` elsewhere."""
    if scheme == "spans":
        while start > 0 and tags[start].startswith("I-"):
            start -= 1
        while end < len(tags) and tags[end].startswith("I-"):
            end += 1
    return [UNKNOWN] * start + list(tags[start:end]) + [UNKNOWN] * (len(tags) - end)


def label_of(tag: str, scheme: Scheme) -> str | None:
    """The label that a tag names. Unknown and, for spans, `O` name none."""
    if tag == UNKNOWN or (scheme == "spans" and tag == OUTSIDE):
        return None
    return tag[2:] if scheme == "spans" else tag


@dataclass(frozen=True)
class TagSet:
    """For spans, tag 0 is `O`, and label `i` has `B-` at `2i + 1` and `I-` at `2i + 2`."""

    labels: tuple[str, ...]
    scheme: Scheme = "spans"

    def __post_init__(self) -> None:
        if len(self.labels) > MAX_LABELS:
            raise InputError(
                f"there are {len(self.labels):,} labels, over the limit of {MAX_LABELS}; "
                "merge some, or check that the right column holds the tags"
            )
        for label in self.labels:
            if label == UNKNOWN or label.split() != [label]:
                raise InputError(f"{quote(label)} cannot be a label; use a name with no spaces")
            if self.scheme == "spans" and label == OUTSIDE:
                raise InputError("'O' cannot be a label: it marks the words outside any entity")
            if self.labels.count(label) > 1:
                raise InputError(f"the label {quote(label)} is given twice; give each once")

    def __len__(self) -> int:
        return len(self.tags)

    @cached_property
    def tags(self) -> tuple[str, ...]:
        if self.scheme == "plain":
            return self.labels
        return (OUTSIDE, *(f"{prefix}-{label}" for label in self.labels for prefix in "BI"))

    @cached_property
    def index(self) -> dict[str, int]:
        return {tag: number for number, tag in enumerate(self.tags)}

    def tags_of(self, label: str) -> list[int]:
        return [n for n, tag in enumerate(self.tags) if label_of(tag, self.scheme) == label]

    def inside(self, labels: NDArray[np.bool_], words: int) -> NDArray[np.float32]:
        """(words, tags): 1 for the tags of words that lie in one entity of one of these labels."""
        if self.scheme == "plain":
            return np.tile(labels, (words, 1)).astype(np.float32)
        allowed = np.zeros((words, len(self)), np.float32)
        allowed[0, 1::2] = allowed[:, 2::2] = labels
        return allowed

    @cached_property
    def continues(self) -> NDArray[np.bool_]:
        """For each tag, whether it carries on an entity, and so cannot start a sentence."""
        return np.array([self.scheme == "spans" and tag[0] == "I" for tag in self.tags], bool)

    @cached_property
    def legal(self) -> NDArray[np.bool_]:
        """`legal[a, b]` is whether tag `b` may follow tag `a`."""
        legal = np.tile(~self.continues, (len(self), 1))
        inside = np.flatnonzero(self.continues)
        legal[inside, inside] = legal[inside - 1, inside] = True
        return legal


def require_printable(labels: Iterable[str], remedy: str = "use a name without it") -> None:
    """For new labels. A `TagSet` allows the others, as a stored project or model may have one."""
    for label in labels:
        if (shown := printable(label)) != label:
            raise InputError(f"the label '{shown}' has a control character; {remedy}")


def label_named(name: str, tagset: TagSet) -> str | None:
    """The project's label of this name, in any letter case."""
    if name in tagset.labels:
        return name
    return next((label for label in tagset.labels if label.casefold() == name.casefold()), None)


def no_such_label(name: str, tagset: TagSet) -> str:
    return f"the project has no label {quote(name)}; {suggest(name, tagset.labels)}"
