"""Small networks that strategies train on a tagger's vectors."""

from collections import deque
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from seqal.config import Config
from seqal.models.kernels import Floats
from seqal.models.latent import LatentSpace, two_layers
from seqal.models.network import seeded
from seqal.models.training import descend

_STEPS = 300
_BATCH = 128
_SETTINGS = {"learning_rate": 3e-3, "weight_decay": 0.01, "gradient_limit": 0}


@torch.no_grad()
def predict_loss(known: Floats, losses: Floats, asked: Floats, config: Config) -> Floats:
    """Scores above zero for `asked`, from a module taught which of two known rows lost more."""
    inputs, targets = torch.from_numpy(known), torch.from_numpy(losses)
    with seeded(config.seed):
        module = two_layers(inputs.shape[1], 1)

        def ranking_loss() -> Tensor:
            pairs = torch.randint(len(inputs), (2, _BATCH))
            (first, second), (lost, other) = module(inputs[pairs])[..., 0], targets[pairs]
            # A pair counts by its gap, or the order among losses near zero would be all it learnt.
            return torch.mean(
                (lost - other).abs() * (1 - (lost - other).sign() * (first - second)).relu()
            )

        _fit(module, ranking_loss, config)
    scores: Tensor = softplus(module(torch.from_numpy(asked))[:, 0])
    return scores.numpy()


@torch.no_grad()
def looks_unlabelled(labelled: Floats, unlabelled: Floats, config: Config) -> Floats:
    """A discriminator's log odds for each unlabelled row, on a VAE's code that tries to fool it."""
    both = torch.from_numpy(labelled), torch.from_numpy(unlabelled)
    width, scale = labelled.shape[1], both[1][:10_000].square().mean().sqrt().clamp(min=1e-6)
    is_labelled = torch.arange(2 * _BATCH) < _BATCH
    with seeded(config.seed):
        space = LatentSpace(width)

        def loss() -> Tensor:
            rows = torch.cat([part[torch.randint(len(part), (_BATCH,))] for part in both]) / scale
            return space.loss(rows, is_labelled, rows[:, :0])

        _fit(space, loss, config)
    return space.odds(both[1] / scale).numpy()


def _fit(module: nn.Module, loss: Callable[[], Tensor], config: Config) -> None:
    deque(
        descend(module, loss, _STEPS, config.training.model_copy(update=_SETTINGS), is_small=True),
        0,
    )
