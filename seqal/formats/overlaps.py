"""Choosing among spans that overlap."""

from bisect import bisect_left
from collections.abc import Callable, Iterable

from seqal.errors import ConfigError, quote, suggest
from seqal.tagset import Span

# The span with the lowest key is kept. Ties go to the one that the file has first.
RULES: dict[str, Callable[[Span], tuple[int, int]]] = {
    "longest": lambda span: (span.start - span.end, span.start),
    "shortest": lambda span: (span.end - span.start, span.start),
    "first": lambda span: (span.start, -span.end),
}


def known_rule(name: str | None) -> str | None:
    if name is not None and name not in RULES:
        raise ConfigError(f"there is no --overlaps {quote(name)}; {suggest(name, RULES)}")
    return name


def separate(spans: Iterable[Span], rule: str) -> tuple[list[Span], list[tuple[Span, Span]]]:
    """The spans that a rule keeps, in order, and each other one with the span that it lost to."""
    kept: list[Span] = []
    losses = []
    for span in sorted(spans, key=RULES[rule]):
        place = bisect_left(kept, span.end, key=lambda other: other.start)
        if place and kept[place - 1].end > span.start:
            losses.append((span, kept[place - 1]))
        else:
            kept.insert(place, span)
    return kept, losses
