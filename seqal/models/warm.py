"""How much of a warm start's source each training keeps, as the answers grow."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import torch

from seqal.annotations import Annotations
from seqal.config import Config
from seqal.models.features import Features
from seqal.models.network import Network
from seqal.models.tagger import Tagger

# With fewer answered words than this, a model moves only part of the way from its warm start.
FULL_TRUST_WORDS = 400


def trust_in(annotations: Annotations) -> float:
    """How far these answers can stand without the source, from 0 to 1."""
    return min(1, int(annotations.taught.sum()) / FULL_TRUST_WORDS)


def anchor_words(annotations: Annotations, names: Mapping[str, str], config: Config) -> int:
    """How many words of the pool keep the source's soft labels. `names` maps its labels to ours."""
    words = config.training.anchor_words - int(annotations.taught.sum())
    if set(annotations.tagset.labels) - set(names.values()):
        # Even soft labels that leave a new label open slow its learning, so they end sooner.
        words = round(words * (1 - trust_in(annotations)))
    return max(words, 0)


@torch.no_grad()
def with_new_labels(
    source: Tagger, features: Features, annotations: Annotations, seed: int
) -> Tagger:
    """Weights to start training from, where the answers have labels that the source lacks.

    A new tag's output weights start as the mean of those of the tags that the source gives its
    examples: SCIENTIST starts as PER, and GENE as O. A frozen encoder's head also moves toward
    untrained weights, by the new labels' share of the answers, since a head that is trained to
    ignore a distinction is slow to learn it.
    """
    ours, counts = annotations.tagset, annotations.label_counts
    examples = sum(count for label, count in counts.items() if label not in source.tagset.labels)
    if not examples:
        return source
    config, trust = source.config.updated({"seed": seed}), trust_in(annotations)
    kept = source.network
    if config.model.encoder == "frozen":
        kept = Network(source.featurizer, source.tagset, config)
        untrained, share = kept.weights(), trust * examples / sum(counts.values())
        learned = source.network.weights()
        kept.load_weights({name: learned[name].lerp(untrained[name], share) for name in learned})
    network = Network(source.featurizer, ours, config)
    network.start_from(kept)

    posterior = source.posterior(features, annotations.answered)
    tags = annotations.tags[posterior.words]
    for tag in np.unique(annotations.tags[annotations.known_words]).tolist():
        if ours.tags[tag] not in source.tagset.index:
            taken_for = torch.from_numpy(posterior.marginals[tags == tag].mean(0))
            for name, parameter in network.decoder.output.named_parameters():
                parameter[tag].lerp_(taken_for @ kept.decoder.output.get_parameter(name), trust)
    return replace(source, tagset=ours, network=network)
