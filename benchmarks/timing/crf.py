"""The CRF's loss with its gradient, and its decoding, beside pytorch-crf's."""

from functools import partial
from itertools import product
from typing import Any

import numpy as np
from peers.job import quickest, serve

from seqal.runs import Runs
from seqal.tagset import TagSet
from timing.bench import Bench, duration, ratio

TAGS = (9, 37, 73)
SENTENCES = (32, 256)
LENGTH = 16
SECONDS_EACH = 0.25


def measure(tags: int, sentences: int, length: int, seconds: float) -> dict[str, float]:
    import torch

    from seqal.models.crf import CRF

    tagset = TagSet(tuple(f"L{number}" for number in range(tags // 2)))
    crf, runs = CRF(tagset), Runs.of_sentences(np.full(sentences, length))
    emissions = torch.randn(sentences * length, tags, requires_grad=True)
    gold = crf.best_paths(torch.randn_like(emissions).numpy(), runs)[0]
    evidence = np.eye(tags, dtype=np.float32)[gold]
    return {
        "loss": quickest(lambda: crf.loss(emissions, runs, evidence).backward(), seconds),
        "decode": quickest(partial(crf.best_paths, emissions.detach().numpy(), runs), seconds),
    }


def measure_all(cases: list[dict[str, Any]]) -> list[dict[str, float]]:
    return [measure(**case) for case in cases]


def run(bench: Bench) -> None:
    cases = [
        {"tags": tags, "sentences": sentences, "length": LENGTH, "seconds": SECONDS_EACH}
        for tags, sentences in product(TAGS, SENTENCES)
    ]
    own = bench.apart(measure_all, cases=cases)
    peer = bench.peer("pytorch_crf", "measure_all", cases=cases)
    bench.table(
        f"A batch of sentences of {LENGTH} words, with full labels. Peak memory is {own.peak} for "
        f"seqal, and {peer.peak} for pytorch-crf.",
        *("Tags", "Sentences", "Loss and gradient", "pytorch-crf", "Times faster"),
        *("Decoding", "pytorch-crf", "Times faster"),
    )
    for case, ours, theirs in zip(cases, own.result, peer.result, strict=True):
        cells = []
        for part in ("loss", "decode"):
            cells += duration(ours[part]), duration(theirs[part]), ratio(theirs[part] / ours[part])
        bench.row(case["tags"], case["sentences"], *cells)


if __name__ == "__main__":
    serve(measure_all)
