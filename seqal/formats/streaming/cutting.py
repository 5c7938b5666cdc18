"""Cutting text that comes in blocks into pieces that a reader can take one at a time."""

from collections.abc import Iterable, Iterator

from seqal.formats.cuts import Cuts


def pieces(blocks: Iterable[str], cuts: Cuts, size: int) -> Iterator[tuple[str, str]]:
    """Each piece, of `size` characters or more, and some of the text that follows it."""
    held, start = "", size
    for block in blocks:
        held += block
        while len(held) >= start + 2 * size:
            found = (cut.search(held, start, start + size) for cut in cuts)
            if match := next(filter(None, found), None):
                piece, held, start = held[: match.end()], held[match.end() :], size
                yield piece, held
            else:
                start += size
    yield held, ""
