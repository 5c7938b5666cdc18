"""pytorch-crf, in its own axis order, on sentences of one length so that nothing is padded."""

from functools import partial

import torch
from job import quickest, serve
from torchcrf import CRF


def measure(tags: int, sentences: int, length: int, seconds: float) -> dict[str, float]:
    crf, emissions = CRF(tags), torch.randn(length, sentences, tags, requires_grad=True)
    gold, mask = torch.randint(tags, (length, sentences)), torch.ones(length, sentences).bool()
    loss = quickest(lambda: crf(emissions, gold, mask).backward(), seconds)
    with torch.inference_mode():
        return {"loss": loss, "decode": quickest(partial(crf.decode, emissions, mask), seconds)}


def measure_all(cases: list[dict]) -> list[dict[str, float]]:
    return [measure(**case) for case in cases]


if __name__ == "__main__":
    serve(measure_all)
