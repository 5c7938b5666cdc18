"""The `learned` score: a weighting of the other scores, fitted in a simulation."""

import json
from pathlib import Path

import numpy as np

from seqal.errors import ConfigError
from seqal.files import shipped
from seqal.selection import gradients, scores
from seqal.selection.candidates import Candidates, Scores


def _doubt_on_entities(candidates: Candidates) -> Scores:
    """For plain tags, the first tag stands in for `O`."""
    return np.asarray(scores.margin(candidates) * (1 - candidates.posterior.marginals[:, 0]))


SIGNALS = {
    "least-confidence": scores.least_confidence,
    "margin": scores.margin,
    "entropy": scores.entropy,
    "margin over types": scores.doubt,
    "margin on entities": _doubt_on_entities,
    "gradient-length": gradients.gradient_length,
    "error-reduction": gradients.error_reduction,
    "variance-reduction": gradients.variance_reduction,
}


def signals(candidates: Candidates) -> Scores:
    """(words, signals). Each has a root mean square of one, so weights carry to another corpus."""
    columns = np.stack([signal(candidates) for signal in SIGNALS.values()], 1)
    return np.asarray(columns / np.sqrt(np.square(columns).mean(0)).clip(1e-30))


def learned(candidates: Candidates) -> Scores:
    return np.asarray(signals(candidates) @ read_policy(candidates.config.selection.policy))


def read_policy(path: str) -> Scores:
    try:
        weights = json.loads(Path(path or shipped("data") / "policy.json").read_bytes())["weights"]
        return np.array([float(weights[name]) for name in SIGNALS])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ConfigError(
            f"selection.policy: cannot read {path} ({error}); give a file that `seqal policy` wrote"
        ) from None
