"""The decoder of Shen et al. 2018: an LSTM that reads each word and the tag before it."""

import numpy as np
import torch
from torch import Tensor, nn

from seqal.config import DecoderConfig
from seqal.corpus import Indices
from seqal.models.crf import CRF
from seqal.models.decoders.base import Decoder, Inference, pointwise_loss
from seqal.models.kernels import Doubles, Floats
from seqal.models.recurrent import run_lstm
from seqal.runs import Runs
from seqal.tagset import TagSet

_TAG_EMBEDDING = 16


class LSTMDecoder(Decoder):
    """Its "marginals" are each word's distribution given the tags chosen before it."""

    def __init__(self, inputs: int, tagset: TagSet, settings: DecoderConfig) -> None:
        super().__init__(2 * settings.hidden, tagset)
        self._beam = settings.beam
        self.entry = nn.Linear(inputs, settings.hidden)
        self.tags = nn.Embedding(len(tagset), _TAG_EMBEDDING)
        self.lstm = nn.LSTM(settings.hidden + _TAG_EMBEDDING, settings.hidden)
        self.tag_axes |= {"tags.weight": (0,)}

    def forward(self, hidden: Tensor) -> Tensor:
        return nn.functional.gelu(self.entry(hidden))

    def loss(self, scores: Tensor, runs: Runs, evidence: Floats) -> Tensor:
        """Where a tag is not known, the next word is fed the decoder's own guess."""
        path = evidence.argmax(1)
        if np.count_nonzero(evidence == 1) > len(evidence):
            path = self._search(scores, runs, self._feasible(runs, evidence), beam=1)[0]
        return pointwise_loss(self._logits(scores, runs, path), evidence)

    @torch.no_grad()
    def infer(self, scores: Floats, runs: Runs, evidence: Floats | None) -> Inference:
        inputs, allowed = torch.from_numpy(scores), self._feasible(runs, evidence)
        path = self._search(inputs, runs, allowed, self._beam)[0]
        previous = torch.from_numpy(np.roll(path, 1))
        starts = torch.from_numpy(runs.positions == 0)
        allowed = allowed + torch.where(starts[:, None], 0, self._limits[previous])
        local = (self._logits(inputs, runs, path) + allowed).log_softmax(1).numpy()
        chosen = local[np.arange(len(path)), path].astype(np.float64)
        return Inference(np.exp(local), path, np.add.reduceat(chosen, runs.bounds[:-1]))

    def best_log_probabilities(
        self, scores: Floats, runs: Runs, evidence: Floats | None, count: int
    ) -> Doubles:
        allowed, beam = self._feasible(runs, evidence), max(count, self._beam)
        return self._search(torch.from_numpy(scores), runs, allowed, beam)[1][:, :count]

    @property
    def _limits(self) -> Tensor:
        return torch.from_numpy(self.tagset.legal).float().log()

    def _feasible(self, runs: Runs, evidence: Floats | None) -> Tensor:
        """Log evidence, less the tags that lead nowhere, so that a greedy step is never stuck."""
        flat = np.zeros((runs.bounds[-1], len(self.tagset)), np.float32)
        reachable = CRF(self.tagset).marginals(flat, runs, evidence)[1] > 0
        return torch.from_numpy(reachable * (flat + 1 if evidence is None else evidence)).log()

    def _logits(self, inputs: Tensor, runs: Runs, path: Indices) -> Tensor:
        follows = torch.from_numpy(runs.positions > 0)[:, None]
        before = self.tags(torch.from_numpy(np.roll(path, 1))) * follows
        states = run_lstm(self.lstm, torch.cat([inputs, before], 1), runs)
        logits: Tensor = self.output(torch.cat([inputs, states], 1))
        return logits

    @torch.no_grad()
    def _search(
        self, inputs: Tensor, runs: Runs, allowed: Tensor, beam: int
    ) -> tuple[Indices, Doubles]:
        """The best path, and the log probability of each path in each run's last beam.

        All runs are searched at once, longest first, so the live ones are a prefix.
        """
        order = np.argsort(-runs.lengths, stable=True)
        firsts, lengths = torch.from_numpy(runs.bounds[order]), runs.lengths[order]
        size, limits = len(self.tagset), self._limits
        totals = torch.full((len(runs), beam), -torch.inf)
        totals[:, 0] = 0
        last = torch.zeros(len(runs), beam, dtype=torch.int64)
        state = [torch.zeros(1, len(runs) * beam, self.lstm.hidden_size)] * 2
        choices = torch.zeros(len(inputs), beam, dtype=torch.int64)
        live_counts = [int(np.count_nonzero(lengths > step)) for step in range(lengths[0])]
        for step, live in enumerate(live_counts):
            rows, last = firsts[:live] + step, last[:live]
            words = inputs[rows].repeat_interleave(beam, 0)
            fed = torch.cat([words, self.tags(last.flatten()) * (step > 0)], 1)
            out, state = self.lstm(fed[None], tuple(part[:, : live * beam] for part in state))
            logits = self.output(torch.cat([words, out[0]], 1)).view(live, beam, size)
            logits = logits + allowed[rows, None] + (limits[last] if step else 0)
            # An empty slot in the beam has no legal tag, which gives NaN.
            local = logits.log_softmax(2).nan_to_num(-torch.inf, neginf=-torch.inf)
            totals[:live], choices[rows] = (totals[:live, :, None] + local).flatten(1).topk(beam)
            last = choices[rows] % size
            parents = (choices[rows] // size + beam * torch.arange(live)[:, None]).flatten()
            state = [part[:, parents] for part in state]

        path, slots = torch.zeros(len(inputs), dtype=torch.int64), torch.zeros_like(firsts)
        for step, live in reversed(list(enumerate(live_counts))):
            rows = firsts[:live] + step
            chosen = choices[rows, slots[:live]]
            path[rows], slots[:live] = chosen % size, chosen // size
        return path.numpy(), totals.double().numpy()[np.argsort(order)]
