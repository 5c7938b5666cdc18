"""One ordered map, which runs in this process or on a Ray cluster."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import Protocol


class Map(Protocol):
    """Results in the order of the items, of which only a few are taken ahead.

    `work` holds whatever the items share. It may run twice on an item, and on another machine.
    """

    def __call__[Item, Result](
        self, work: Callable[[Item], Result], items: Iterable[Item], /
    ) -> Iterator[Result]: ...


def workers(ray: str | None) -> AbstractContextManager[Map]:
    """The map of the Ray cluster at this address or, with none, of this process."""
    if ray is None:
        return nullcontext(map)
    from seqal.spread.cluster import connected

    return connected(ray)
