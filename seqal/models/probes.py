"""Small networks that strategies train on a tagger's vectors."""

from collections import deque
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from seqal.config import Config
from seqal.models.kernels import Floats
from seqal.models.network import seeded
from seqal.models.training import descend

_STEPS = 300
_BATCH = 128
_HIDDEN = 64
_LATENT = 16
_SETTINGS = {"learning_rate": 3e-3, "weight_decay": 0.01, "gradient_limit": 0}


@torch.no_grad()
def predict_loss(known: Floats, losses: Floats, asked: Floats, config: Config) -> Floats:
    """Scores above zero for `asked`, from a module taught which of two known rows lost more."""
    inputs, targets = torch.from_numpy(known), torch.from_numpy(losses)
    with seeded(config.seed):
        module = _layers(inputs.shape[1], 1)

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
    signs = torch.tensor([1.0, -1.0]).repeat_interleave(_BATCH)[:, None]
    with seeded(config.seed):
        encoder, decoder = _layers(width, 2 * _LATENT), _layers(_LATENT, width)
        judge = _layers(_LATENT, 1)

        def loss() -> Tensor:
            rows = torch.cat([part[torch.randint(len(part), (_BATCH,))] for part in both]) / scale
            mean, log_variance = encoder(rows).chunk(2, 1)
            code = mean + torch.randn_like(mean) * (log_variance / 2).exp()
            error = (decoder(code) - rows).square().sum(1) / 2
            divergence = (mean.square() + log_variance.exp() - log_variance - 1).sum(1) / 2
            # Each player's loss reaches its own weights alone.
            frozen = {name: weights.detach() for name, weights in judge.named_parameters()}
            fooling = softplus(torch.func.functional_call(judge, frozen, mean))
            judging = softplus(signs * judge(mean.detach()))
            return torch.mean(error + divergence + (fooling + judging)[:, 0])

        _fit(nn.ModuleList([encoder, decoder, judge]), loss, config)
    odds: Tensor = judge(encoder(both[1] / scale)[:, :_LATENT])[:, 0]
    return odds.numpy()


def _layers(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, _HIDDEN), nn.ReLU(), nn.Linear(_HIDDEN, outputs))


def _fit(module: nn.Module, loss: Callable[[], Tensor], config: Config) -> None:
    deque(descend(module, loss, _STEPS, config.training.model_copy(update=_SETTINGS)), 0)
