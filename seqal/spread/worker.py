"""What a Ray worker does with an item."""

import pickle
from collections.abc import Callable
from typing import Any

from seqal.spread import luggage

_kept: dict[str, Callable[[Any], Any]] = {}


def apply(name: str, fetch: Callable[[], bytes], item: bytes) -> Any:
    """The work is fetched for its first item, and kept with whatever it loads."""
    if name not in _kept:
        _kept.clear()
        with luggage.unpacking_into(name):
            _kept[name] = pickle.loads(fetch())
    return _kept[name](pickle.loads(item))
