"""The spans on a tagger's best path, and how sure it is of each span and each word."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from seqal.corpus import Indices
from seqal.models.decoders.chain import CRFDecoder
from seqal.models.kernels import Doubles, Floats
from seqal.models.posterior import Posterior
from seqal.tagset import TagSet, label_of


@dataclass(frozen=True)
class Beliefs:
    """Span `i` is the words from `starts[i]` up to `ends[i]`: an entity, or a plainly tagged word.

    Its confidence is the chance of just those bounds with that label. A word's uncertainty is the
    chance that the tag it was given is wrong.
    """

    starts: Indices
    ends: Indices
    labels: list[str]
    confidences: Doubles
    uncertainties: Doubles

    @classmethod
    def gather(cls, posteriors: Iterable[Posterior], words: int, tagset: TagSet) -> Beliefs:
        """From posteriors that between them cover a corpus of this many words."""
        path, chosen, going_on = np.empty(words, np.int64), np.empty(words), np.zeros(words)
        for posterior in posteriors:
            best = posterior.best_path
            path[posterior.words] = best
            chosen[posterior.words] = posterior.marginals[np.arange(len(best)), best]
            if tagset.scheme == "spans":
                going_on[posterior.words] = _going_on(posterior)
        continues = tagset.continues[path]
        bounds = np.append(np.flatnonzero(~continues), words)
        starts, ends = bounds[:-1], bounds[1:]
        # A span is its first tag, a step on at each word but the last, and a stop there.
        steps = np.where(np.roll(continues, -1), going_on, 1 - going_on)
        confidences = chosen[starts] * np.multiply.reduceat(steps, starts)
        names = np.array([label_of(tag, tagset.scheme) or "" for tag in tagset.tags], object)
        labels = names[path[starts]]
        kept = labels != ""
        return cls(
            starts[kept],
            ends[kept],
            labels[kept].tolist(),
            confidences[kept].clip(0, 1),
            (1 - chosen).clip(0, 1),
        )

    def spans(self) -> Iterator[tuple[int, int, str, float]]:
        """Each span's start, end, label and confidence."""
        bounds = self.starts.tolist(), self.ends.tolist()
        return zip(*bounds, self.labels, self.confidences.tolist(), strict=True)

    def split(self, bounds: Indices) -> Iterator[Beliefs]:
        """The beliefs about each text between these word bounds, with its words counted from 0."""
        firsts = np.searchsorted(self.starts, bounds).tolist()
        for number in range(len(bounds) - 1):
            spans, first = slice(firsts[number], firsts[number + 1]), bounds[number]
            yield Beliefs(
                self.starts[spans] - first,
                self.ends[spans] - first,
                self.labels[spans],
                self.confidences[spans],
                self.uncertainties[first : bounds[number + 1]],
            )


def _going_on(posterior: Posterior) -> Floats:
    """For each word of an entity on the best path, the chance that the next word continues it."""
    path = posterior.best_path
    rows = np.arange(len(path))
    if isinstance(posterior.network.decoder, CRFDecoder):
        return posterior.continuations[rows, path]
    # An LSTM's marginals are already given the tags before, and a label's I- follows its B-.
    chances: Floats = posterior.marginals[np.roll(rows, -1), path + path % 2]
    chances[posterior.runs.bounds[1:] - 1] = 0
    return chances
