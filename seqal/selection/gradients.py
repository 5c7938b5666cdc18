"""Scores from the gradient of a softmax layer over what the decoder reads.

For marginals p and a vector h, that of tag y is (p - onehot(y)) times h, and is never built.
"""

import numpy as np

from seqal.selection.candidates import Candidates, Scores, Vectors
from seqal.selection.scores import entropy_of

_FISHER_SAMPLE = 20_000
_FISHER_PRIOR = 1.0
_SKETCH_WIDTH = 512


def gradient_length(candidates: Candidates) -> Scores:
    """The gradient's expected norm (Settles and Craven 2008)."""
    chances, hidden = candidates.posterior.marginals, candidates.posterior.hidden
    residuals = np.sqrt((_squares(chances)[:, None] - 2 * chances + 1).clip(0))
    return np.asarray((chances * residuals).sum(1) * np.sqrt(_squares(hidden)), float)


def error_reduction(candidates: Candidates) -> Scores:
    """How far an answer's gradient is expected to move the pool's mean entropy."""
    chances, hidden = candidates.posterior.marginals, candidates.posterior.hidden
    entropies = entropy_of(chances).astype(np.float32)[:, None]
    slopes = -chances * (np.log(chances.clip(1e-30)) + entropies)
    effects = hidden @ (hidden.T @ slopes / len(hidden))
    centred = effects - (chances * effects).sum(1, keepdims=True)
    return np.asarray((chances * np.abs(centred)).sum(1), float)


def variance_reduction(candidates: Candidates) -> Scores:
    """The fall in trace(A⁻¹B) if a word joins A, for the answers' Fisher matrix A and the pool's B.

    A word's Fisher matrix is taken as (1 - |p|²) h hᵀ, shared by all tags.
    """
    chances, hidden = candidates.posterior.marginals, candidates.posterior.hidden
    sample = candidates.some(len(hidden), _FISHER_SAMPLE)
    pool = _fisher(chances[sample], hidden[sample]) / len(sample)
    known = _FISHER_PRIOR * np.eye(hidden.shape[1])
    if answered := candidates.answered:
        rows = answered.askable
        known += _fisher(answered.posterior.marginals[rows], answered.posterior.hidden[rows])
    from scipy.linalg import eigh

    # On these axes A is the identity and B is diagonal.
    spreads, axes = eigh(pool, known)
    squares = np.square(hidden @ axes.astype(np.float32))
    weights = (1 - _squares(chances)).clip(0)
    falls = weights * (squares @ spreads.astype(np.float32)) / (1 + weights * squares.sum(1))
    return np.asarray(falls.clip(0), float)


def gradient_sketches(candidates: Candidates) -> Vectors:
    """Each word's gradient for its predicted tag, shortened so as to keep inner products."""
    posterior, random = candidates.posterior, candidates.random
    residuals = posterior.marginals.copy()
    residuals[np.arange(len(residuals)), posterior.best_path] -= 1
    by_tag, by_axis = (
        random.choice(np.array([-1, 1], np.float32), (part.shape[1], _SKETCH_WIDTH))
        for part in (residuals, posterior.hidden)
    )
    sketches = posterior.hidden @ (by_axis / _SKETCH_WIDTH**0.5)
    sketches *= residuals @ by_tag
    return np.asarray(sketches)


def _fisher(chances: Vectors, hidden: Vectors) -> Scores:
    return np.asarray(((1 - _squares(chances)).clip(0)[:, None] * hidden).T @ hidden, float)


def _squares(rows: Vectors) -> Vectors:
    return np.asarray(np.einsum("ij,ij->i", rows, rows))
