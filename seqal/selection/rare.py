"""Looking for examples of a rare label: by the model's view, and by likeness to examples."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from seqal.annotations import Annotations
from seqal.selection.candidates import Candidates, Scores, Vectors
from seqal.selection.picking import directions_of

# A label is scarce with fewer examples than this, if they are under this share of all entities.
SCARCE_EXAMPLES, SCARCE_SHARE = 10, 0.02
_LIKENESS_WEIGHT = 10
_CHANCE_POWER = 0.5
_MOST_EXAMPLES = 200
_AT_ONCE = 8192


def scarce_labels(annotations: Annotations) -> list[str]:
    """One with no example gives nothing to look by."""
    counts = annotations.label_counts
    few = min(SCARCE_EXAMPLES, SCARCE_SHARE * sum(counts.values()))
    return [label for label, count in counts.items() if 0 < count < few]


@dataclass(frozen=True)
class Seeker:
    """Scores each word as an example of any of the labels, or as being `like` some vectors."""

    labels: Sequence[str]
    like: Vectors | None = None

    def __call__(self, candidates: Candidates) -> Scores:
        annotations, logs = candidates.annotations, np.zeros(len(candidates.words))
        tags = [tag for label in self.labels for tag in annotations.tagset.tags_of(label)]
        answered = annotations.known_words[np.isin(annotations.tags[annotations.known_words], tags)]
        examples = [] if self.like is None else [self.like]
        if len(answered) and candidates.model:
            examples.append(
                candidates.vectors(answered[candidates.some(len(answered), _MOST_EXAMPLES)])
            )
        if tags and candidates.model:
            logs += _CHANCE_POWER * np.log(candidates.posterior.marginals[:, tags].sum(1) + 1e-12)
        if examples:
            known = directions_of(np.vstack(examples)).T
            parts = np.split(candidates.words, range(_AT_ONCE, len(logs), _AT_ONCE))
            logs += _LIKENESS_WEIGHT * np.concatenate(
                [(directions_of(candidates.vectors(part)) @ known).max(1) for part in parts]
            )
        return np.asarray(np.exp(logs - logs[candidates.askable].max()) * candidates.askable)
