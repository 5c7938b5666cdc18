"""Yes-no questions over a tree of labels (Hu et al. 2019)."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from seqal.errors import ConfigError, quote, suggest
from seqal.labels import LabelBook
from seqal.selection import regions, scores
from seqal.selection.candidates import Candidates, Scores
from seqal.selection.regions import Region

ANY_ENTITY = "entity"
# Words less likely than this to be an entity are not worth a question of their own.
_LEAST_CHANCE = 0.05
_MOST_NEW_SPANS = 5000

type Masks = NDArray[np.bool_]
# From the chance of yes, and the labels left after yes and after no. Higher is better.
type Criterion = Callable[[Scores, Scores, Scores], Scores]


def information_gain(chance: Scores, after_yes: Scores, after_no: Scores) -> Scores:
    return scores.entropy_of(np.stack([chance, 1 - chance], -1))


def remaining_classes(chance: Scores, after_yes: Scores, after_no: Scores) -> Scores:
    return -(chance * after_yes + (1 - chance) * after_no)


def decrease_in_classes(chance: Scores, after_yes: Scores, after_no: Scores) -> Scores:
    return after_yes + after_no + remaining_classes(chance, after_yes, after_no)


def nodes_of(tree: Mapping[str, Sequence[str]], book: LabelBook) -> dict[str, Masks]:
    """What may be asked about, and the labels under each: every label, every group, and any."""
    labels = np.array(list(book.in_force), object)

    def under(name: str, above: tuple[str, ...]) -> Masks:
        if name in tree and name not in above:
            members = [under(member, (*above, name)) for member in tree[name]]
            return np.asarray(np.any([labels == "", *members], 0))
        if (number := book.find(name)) is None:
            known = [*book.in_force, *(one for one in tree if one not in above)]
            raise ConfigError(
                f"tree.{above[-1]}: {quote(name)} is not a label or a group under it; "
                f"{suggest(name, known)}"
            )
        return np.asarray(labels == book.name_now(number))

    if clash := {*labels, ANY_ENTITY} & set(tree):
        raise ConfigError(
            f"tree.{min(clash)}: a label has that name; call the group something else"
        )
    nodes = {label: labels == label for label in labels} | {name: under(name, ()) for name in tree}
    return nodes | ({ANY_ENTITY: labels != ""} if book.scheme == "spans" else {})


@dataclass(frozen=True)
class Quiz:
    """Each open span's best question. Entities that are found but not yet typed come first."""

    candidates: Candidates
    nodes: dict[str, Masks]
    criterion: Criterion

    def questions(self) -> Iterator[tuple[Region, str]]:
        spans = self._spans()
        if not spans or not self.nodes:
            return
        possible, under = (
            np.array(list(spans.values())),
            np.array(list(self.nodes.values()), float).T,
        )
        chances = (np.array([self._chances(span) for span in spans]) + 1e-9) * possible
        yes, after_yes = (
            chances[:, :-1] @ under / chances.sum(1, keepdims=True),
            possible[:, :-1] @ under,
        )
        after_no = possible.sum(1, keepdims=True) - after_yes
        merits = self.criterion(yes.clip(0, 1), after_yes, after_no)
        merits[(after_yes == 0) | (after_no == 0)] = -np.inf
        ranges, names, best = list(spans), list(self.nodes), merits.max(1)
        for number in np.lexsort((-best, possible[:, -1])):
            if best[number] > -np.inf:
                yield ranges[number], names[merits[number].argmax()]

    def _spans(self) -> dict[Region, Masks]:
        """As rows, with what each may still be."""
        candidates, tagset = self.candidates, self.candidates.annotations.tagset
        spans, typed = {}, np.zeros(len(candidates.words))
        for (start, end), possible in candidates.annotations.spans.items():
            row = int(np.searchsorted(candidates.words, start))
            if row < len(typed) and candidates.words[row] == start:
                spans[row, row + end - start] = possible
                typed[row : row + end - start] += not possible[-1]
        units = regions.units(candidates)
        if candidates.model is None:
            likely = units.maxima(scores.doubt(candidates))
        elif tagset.scheme == "spans":
            likely = units.means(1 - candidates.posterior.marginals[:, 0].astype(float))
        else:
            likely = np.ones(len(units.starts))
        fresh = np.flatnonzero((likely > _LEAST_CHANCE) & (units.totals(typed) == 0))
        fresh = (
            candidates.random.permutation(fresh)
            if candidates.model
            else fresh[np.argsort(-likely[fresh])]
        )
        anything, seen = (
            np.append(np.ones(len(tagset.labels), bool), tagset.scheme == "spans"),
            set(),
        )
        for start, end in units.take(fresh[:_MOST_NEW_SPANS]).pairs():
            # One use of a phrase in a round: its answer teaches about the others.
            if (phrase := candidates.types[start:end].tobytes()) not in seen:
                seen.add(phrase)
                spans.setdefault((start, end), anything)
        return {
            span: possible
            for span, possible in spans.items()
            if candidates.askable[slice(*span)].all()
        }

    def _chances(self, span: Region) -> Scores:
        """That the words lie in one entity of each label, and last that they do not."""
        (start, end), annotations = span, self.candidates.annotations
        if self.candidates.model is None:
            return np.append(
                np.ones(len(annotations.tagset.labels)), len(annotations.tagset.labels)
            )
        posterior = self.candidates.posterior
        inside = posterior.marginals[start].astype(float)
        if annotations.tagset.scheme == "spans":
            if end - start > 1:
                inside = inside * posterior.continuations[start]
            inside = (inside[1::2] + inside[2::2]) * posterior.continuations[
                start + 1 : end - 1, 2::2
            ].prod(0)
        return np.append(inside, max(0, 1 - inside.sum()))
