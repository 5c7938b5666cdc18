"""From a labeler's own labels and spans to the project's tags."""

from collections.abc import Iterable

from seqal.tagset import OUTSIDE, UNKNOWN, Scheme, Span


def tags_from(spans: Iterable[Span], length: int, scheme: Scheme) -> list[str]:
    """Where spans overlap, the longest holds, then the first. Plain tags have no `O` to give."""
    blank = OUTSIDE if scheme == "spans" else UNKNOWN
    tags = [blank] * length
    for start, end, label in sorted(spans, key=lambda span: (span.start - span.end, span.start)):
        if set(tags[start:end]) == {blank}:
            first, rest = (f"B-{label}", f"I-{label}") if scheme == "spans" else (label, label)
            tags[start:end] = [first] + [rest] * (end - start - 1)
    return tags
