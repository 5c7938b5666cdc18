"""VAAL's latent space (Sinha et al. 2019)."""

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

_HIDDEN = 64
_LATENT = 16


class LatentSpace(nn.Module):
    """A VAE whose code tries to hide from a discriminator which rows are labelled.

    Its generator also reads `conditions` more numbers for each row.
    """

    def __init__(self, width: int, conditions: int = 0) -> None:
        super().__init__()
        self.coder = two_layers(width, 2 * _LATENT)
        self.generator = two_layers(_LATENT + conditions, width)
        self.judge = two_layers(_LATENT, 1)

    def loss(self, rows: Tensor, is_labelled: Tensor, conditions: Tensor) -> Tensor:
        mean, log_variance = self.coder(rows).chunk(2, 1)
        code = mean + torch.randn_like(mean) * (log_variance / 2).exp()
        rebuilt = self.generator(torch.cat([code, conditions], 1))
        error = (rebuilt - rows.detach()).square().sum(1) / 2
        divergence = (mean.square() + log_variance.exp() - log_variance - 1).sum(1) / 2
        # Each player's loss reaches its own weights alone.
        frozen = {name: weights.detach() for name, weights in self.judge.named_parameters()}
        fooling = softplus(torch.func.functional_call(self.judge, frozen, mean))
        judging = softplus(torch.where(is_labelled, 1.0, -1.0)[:, None] * self.judge(mean.detach()))
        return torch.mean(error + divergence + (fooling + judging)[:, 0])

    def generate(self, conditions: Tensor) -> Tensor:
        code = torch.randn(len(conditions), _LATENT)
        rows: Tensor = self.generator(torch.cat([code, conditions], 1))
        return rows

    def odds(self, rows: Tensor) -> Tensor:
        """The log odds that each row is unlabelled."""
        odds: Tensor = self.judge(self.coder(rows)[:, :_LATENT])[:, 0]
        return odds


def two_layers(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, _HIDDEN), nn.ReLU(), nn.Linear(_HIDDEN, outputs))
