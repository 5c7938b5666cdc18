"""Estimating label shift on new text, and correcting a model for it."""

import copy
import logging
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.optimize import nnls

from seqal.corpus import Indices
from seqal.errors import InputError, ModelError, listed
from seqal.formats.given import Text, as_tagged
from seqal.models.confusion import (
    Carried,
    Confusion,
    class_counts,
    class_names,
    classes_of_tags,
)
from seqal.models.holding_back import counts_on, may_be_random
from seqal.models.kernels import Doubles, Floats
from seqal.models.posterior import Posterior
from seqal.models.tagger import Tagger
from seqal.tagged import TaggedCorpus
from seqal.tagset import TagSet

logger = logging.getLogger("seqal")

# The confusion is moved this far towards that of a faultless model. Solving it as it stands
# overshoots: it is a noisy sample, and a stand-in errs more than the model does.
_SHRINKAGE = 0.4
# Of P(predicted | true), which unlike the joint does not look singular just for a rare label.
_LEAST_SINGULAR_VALUE = 0.05
_LARGEST_WEIGHT = 20
_FEW_EXAMPLES = 20
_LEAST_RECALL = 0.1
_MINOR_SHARE = 0.2
_SUSPECT_FALL = 0.5
_REWEIGHTINGS = 30
# Of a longer text, only some words' chances are kept.
_MOST_CHANCES = 500_000


class Shares(NamedTuple):
    """Shares of all words: of those that start an entity of a label, or that have a plain tag."""

    training: float
    predicted: float
    estimated: float
    weight: float


class Tagging(NamedTuple):
    """What a model says of new text: each class's count, and (words, classes) of chances."""

    counts: Indices
    chances: Floats

    @classmethod
    def of(cls, parts: Iterable[Posterior], tagset: TagSet, words: int) -> Tagging:
        """`words` is how many the parts hold."""
        in_class = np.eye(len(class_names(tagset)), dtype=np.float32)[classes_of_tags(tagset)]
        step, counts, chances = words // _MOST_CHANCES + 1, [], []
        for part in parts:
            counts.append(class_counts(part.best_path, tagset))
            chances.append(part.marginals[::step] @ in_class)
        return cls(np.sum(counts, axis=0), np.concatenate(chances))


@dataclass(frozen=True, eq=False)
class Shift:
    """`model` has no correction in it. For spans, `labels` begins with `O`, for all other words."""

    model: Tagger
    confusion: Confusion
    labels: dict[str, Shares]

    @classmethod
    def solve(cls, model: Tagger, confusion: Confusion, new: Tagging) -> Shift:
        """The mean of two estimates. One knows the model's usual mistakes, the other its doubts."""
        names = class_names(model.tagset)
        given_truth = confusion.counts / confusion.counts.sum(0).clip(1)
        unmeasured = _unmeasured(given_truth, confusion, model.tagset)
        given_truth[:, unmeasured] = np.eye(len(names))[:, unmeasured]
        _refuse_singular(given_truth, confusion, names)
        _note_thin_evidence(confusion, unmeasured, names)

        training = confusion.training / confusion.training.sum()
        predicted = new.counts / new.counts.sum()
        _note_doubtful_text(training * new.counts.sum(), new.counts, given_truth, model.tagset)
        estimated = (_by_confusion(given_truth, predicted) + _by_chances(new.chances, training)) / 2
        weights = _weights(estimated, training, ~unmeasured & (training > 0))
        rows = np.stack([training, predicted, estimated, weights], axis=1).tolist()
        return cls(model, confusion, dict(zip(names, map(Shares._make, rows), strict=True)))

    @property
    def log_weights(self) -> Doubles:
        return np.log([one.weight for one in self.labels.values()])

    def corrected(self) -> Tagger:
        """A copy of the model, with the log weights added to its tag biases."""
        carried = Carried(replace(self.confusion, corrected_by=self.log_weights))
        return replace(_biased(self.model, self.log_weights), confusion=carried)

    def to_dict(self) -> dict[str, Any]:
        return {
            "held_out_words": int(self.confusion.counts.sum()),
            "labels": {name: one._asdict() for name, one in self.labels.items()},
        }


def estimate_shift(model: Tagger, text: Text, held_out: Text | None = None) -> Shift:
    """How common each label is in `text`, whose tags are not read.

    `held_out` is random tagged sentences that the model was not trained on. They replace the
    confusion that it carries.
    """
    corpus, confusion = as_tagged(text).corpus, model.confusion.get()
    if not len(corpus):
        raise InputError("the new text has no words; give at least one sentence")
    if confusion and confusion.corrected_by.any():
        model = _biased(model, -confusion.corrected_by)
    if held_out is not None:
        counts = _held_out_counts(model, as_tagged(held_out))
        confusion = Confusion.of(counts, confusion.training if confusion else None)
    if confusion is None:
        raise ModelError(
            "the model has no record of its mistakes on held-out text, as it is of a costly "
            "preset, or learned from a partly tagged file or a project with no audit, holdout, "
            "test or dev set; give random tagged sentences that it was not trained on with "
            "--held-out (Python: held_out=)"
        )
    parts = model.posteriors(model.featurizer.features(corpus))
    return Shift.solve(model, confusion, Tagging.of(parts, model.tagset, len(corpus.words)))


def _by_confusion(given_truth: Doubles, predicted: Doubles) -> Doubles:
    """The shares that would be predicted as these are (Lipton et al. 2018)."""
    shrunk = (1 - _SHRINKAGE) * given_truth + _SHRINKAGE * np.eye(len(predicted))
    shares: Doubles = nnls(shrunk, predicted)[0]
    return np.asarray(shares / shares.sum())


def _by_chances(chances: Floats, training: Doubles) -> Doubles:
    """The shares that the chances, reweighted to them, add up to (Saerens et al. 2002)."""
    weights, doubles = np.ones(len(training)), chances.astype(np.float64)
    for _ in range(_REWEIGHTINGS):
        shares: Doubles = weights * (doubles.T @ (1 / (doubles @ weights))) / len(doubles)
        weights = _weights(shares, training, training > 0)
    return shares


def _weights(shares: Doubles, training: Doubles, known: NDArray[np.bool_]) -> Doubles:
    ratios = np.divide(shares, training, out=np.ones(len(shares)), where=known)
    return np.asarray(ratios.clip(1 / _LARGEST_WEIGHT, _LARGEST_WEIGHT))


def _held_out_counts(model: Tagger, held_out: TaggedCorpus) -> Indices:
    held_out.require_tags(model.tagset.scheme, "the held-out text")
    name = held_out.path or "the held-out text"
    if not may_be_random(held_out):
        raise InputError(
            f"{name} has unknown or predicted tags; give random sentences, each tagged whole by "
            "a person, and not answers that a strategy chose"
        )
    if not set(held_out.tagset.labels) & set(model.tagset.labels):
        raise InputError(f"{name} has none of the model's labels: {listed(model.tagset.labels)}")
    if foreign := [one for one in held_out.tagset.labels if one not in model.tagset.labels]:
        logger.warning(f"{name} has labels that the model lacks: {listed(foreign)}.")
    features = model.featurizer.features(held_out.corpus)
    return counts_on(model, features, np.arange(len(held_out)), held_out.tags)


def _biased(model: Tagger, log_weights: Doubles) -> Tagger:
    network = copy.deepcopy(model.network)
    added = torch.from_numpy(log_weights[classes_of_tags(model.tagset)])
    with torch.no_grad():
        network.decoder.output.bias.add_(added)
    return replace(model, network=network)


def _unmeasured(given_truth: Doubles, confusion: Confusion, tagset: TagSet) -> NDArray[np.bool_]:
    """Labels that are seldom found, if they are minor enough for the rest to do without them."""
    seldom = given_truth.diagonal() < _LEAST_RECALL
    labelled = confusion.training[-len(tagset.labels) :].sum()
    return np.asarray(seldom & (confusion.training[seldom].sum() < _MINOR_SHARE * labelled))


def _refuse_singular(given_truth: Doubles, confusion: Confusion, names: tuple[str, ...]) -> None:
    if np.linalg.svd(given_truth, compute_uv=False)[-1] >= _LEAST_SINGULAR_VALUE:
        return
    worst = given_truth.diagonal().argmin()
    raise ModelError(
        "the confusion matrix is near singular, so the shift cannot be estimated: the held-out "
        f"text has {confusion.counts[:, worst].sum():,} of {names[worst]}, of which "
        f"{confusion.counts[worst, worst]:,} were found; train on more answers, or give more "
        "tagged sentences with --held-out"
    )


def _note_thin_evidence(
    confusion: Confusion, unmeasured: NDArray[np.bool_], names: tuple[str, ...]
) -> None:
    thin = (confusion.counts.sum(0) < _FEW_EXAMPLES) & ~unmeasured
    notes = {
        "Seldom or never found in the held-out text, so left at weight 1": unmeasured,
        f"Estimated roughly, from fewer than {_FEW_EXAMPLES} held-out examples": thin,
    }
    for note, which in notes.items():
        if which.any():
            logger.warning(f"{note}: {listed([names[one] for one in np.flatnonzero(which)])}.")


def _note_doubtful_text(
    unshifted: Doubles, predicted: Indices, given_truth: Doubles, tagset: TagSet
) -> None:
    """`unshifted` is how many of each class the new text would have at the training shares."""
    labels = slice(-len(tagset.labels), None)
    found, expected = predicted[labels].sum(), (given_truth @ unshifted)[labels].sum()
    if max(found, expected) < _FEW_EXAMPLES:
        logger.warning("The new text is too short for its shares to be trusted; give more of it.")
    elif found < _SUSPECT_FALL * expected:
        logger.warning(
            "The model finds under half as many entities as in held-out text. If the new text is "
            "of another kind, it may be missing them: then the estimate is too low, and "
            "correction will lose more. Read some of its tags first."
        )
