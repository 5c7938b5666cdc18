"""What a round leaves in the log about its candidates, so that the next can follow on."""

from dataclasses import dataclass

import numpy as np

from seqal.corpus import Indices
from seqal.store.checkpoints import pack, unpack


@dataclass(frozen=True)
class Bookmark:
    """Rounds have been through the first `reached` passages, taken in order of hash.

    They are going through those again, and are at `revisited`. `packed` is the sentences that the
    last model found most doubtful. `allowance` is the new words that rounds have been due in all.
    """

    reached: int = 0
    revisited: int = 0
    allowance: int = 0
    packed: str = pack(np.zeros(0, np.int64))

    @property
    def doubtful(self) -> Indices:
        return unpack(self.packed)
