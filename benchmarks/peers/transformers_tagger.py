"""A token classifier in transformers: the usual way to tag, and the usual round.

It gets batches sorted by length, the quickest of several batch sizes and a fused optimizer, and is
not charged for loading the model or for tokenizing a batch.
"""

from collections.abc import Iterator
from functools import partial
from itertools import batched
from typing import Any

import torch
from job import Sentences, serve, settle, timed
from transformers import AutoModelForTokenClassification, AutoTokenizer, BatchEncoding

TRAINING_SENTENCES = 16
BATCH_SUBWORDS = (512, 1024, 2048)
TRIAL_SENTENCES = 120
IGNORED = -100


class Tagger:
    def __init__(self, folder: str, layers: int, tags: int) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(folder, add_prefix_space=True)
        self.model = AutoModelForTokenClassification.from_pretrained(
            folder, num_labels=tags, num_hidden_layers=layers
        )

    def encoded(self, sentences: Sentences) -> BatchEncoding:
        options = {"padding": True, "truncation": True, "return_tensors": "pt"}
        return self.tokenizer(sentences, is_split_into_words=True, **options)

    def by_length(self, sentences: Sentences) -> list[tuple[int, int]]:
        """Each sentence's subwords and number, shortest first."""
        rows = self.tokenizer(sentences, is_split_into_words=True)["input_ids"]
        return sorted((len(row), number) for number, row in enumerate(rows))

    def batches(self, sentences: Sentences, subwords: int) -> Iterator[BatchEncoding]:
        chosen: Sentences = []
        for length, number in self.by_length(sentences):
            if chosen and length * (len(chosen) + 1) > subwords:
                yield self.encoded(chosen)
                chosen = []
            chosen.append(sentences[number])
        yield self.encoded(chosen)

    def train(self, sentences: Sentences, tags: list[list[int]], epochs: int) -> float:
        order, batches = [number for _, number in self.by_length(sentences)], []
        for chosen in batched(order, TRAINING_SENTENCES, strict=False):
            batch = self.encoded([sentences[number] for number in chosen])
            rows = [
                [IGNORED if word is None else tags[number][word] for word in batch.word_ids(row)]
                for row, number in enumerate(chosen)
            ]
            batches.append({**batch, "labels": torch.tensor(rows)})

        def descend() -> None:
            optimizer = torch.optim.AdamW(self.model.train().parameters(), lr=5e-5, fused=True)
            for _ in range(epochs):
                for index in torch.randperm(len(batches)):
                    with torch.autocast("cpu", torch.bfloat16):
                        loss = self.model(**batches[index]).loss
                    optimizer.zero_grad()
                    loss.backward()
                    optimizer.step()

        return timed(descend)

    @torch.inference_mode()
    def run(self, batches: list[BatchEncoding]) -> None:
        for batch in batches:
            self.model(**batch).logits.softmax(-1).max(-1)

    def tag(self, sentences: Sentences, precision: str) -> float:
        self.model.eval().to(getattr(torch, precision))
        order = [number for _, number in self.by_length(sentences)]
        # Sentences of like length, or a trial would charge the large batches for padding.
        trial = [sentences[number] for number in order[len(order) // 2 :][:TRIAL_SENTENCES]]
        self.run([self.encoded(trial[:1])])
        size = min(BATCH_SUBWORDS, key=partial(self._seconds, trial))
        return self._seconds(sentences, size)

    def _seconds(self, sentences: Sentences, subwords: int) -> float:
        batches = list(self.batches(sentences, subwords))
        settle()
        return timed(partial(self.run, batches))


def usual_round(
    model: dict[str, Any], labelled: Sentences, tags: list[list[int]], pool: Sentences, epochs: int
) -> dict[str, float]:
    tagger = Tagger(**model)
    return {"train": tagger.train(labelled, tags, epochs), "tag": tagger.tag(pool, "bfloat16")}


def tag(
    model: dict[str, Any], precision: str, documents: list[Sentences], alone: Sentences
) -> dict[str, Any]:
    """Its classifier is untrained, which changes nothing in its speed."""
    tagger = Tagger(**model)
    seconds = tagger.tag([words for document in documents for words in document], precision)
    each = [timed(lambda words=words: tagger.run([tagger.encoded([words])])) for words in alone]
    return {"seconds": seconds, "each": each}


if __name__ == "__main__":
    serve(usual_round, tag)
