"""Spelling IOB2 tags in the other span schemes.

An entity is closed even where an unknown word follows it, so every scheme can keep `?`.
"""

from collections.abc import Callable, Sequence

from seqal.tagset import UNKNOWN, is_span_tag

type Speller = Callable[[Sequence[str]], list[str]]


def to_iob1(tags: Sequence[str]) -> list[str]:
    """`B-` only where `I-` would carry on the word before."""
    return [
        f"I{tag[1:]}" if is_span_tag(tag) and before != UNKNOWN and before[2:] != tag[2:] else tag
        for before, tag in zip(["", *tags], tags, strict=False)
    ]


def with_ends(inside: str, last: str, single: str) -> Speller:
    """A scheme that has these prefixes for an entity's inner words, last word and only word."""
    prefixes = {("B", True): "B", ("I", True): inside, ("I", False): last, ("B", False): single}

    def spell(tags: Sequence[str]) -> list[str]:
        return [
            prefixes[tag[0], after == f"I{tag[1:]}"] + tag[1:] if is_span_tag(tag) else tag
            for tag, after in zip(tags, [*tags[1:], ""], strict=True)
        ]

    return spell


to_bioes = with_ends("I", "E", "S")
to_bilou = with_ends("I", "L", "U")
to_bmes = with_ends("M", "E", "S")
