"""The round that other tools run: fine-tune the encoder on the answers, then tag the pool.

It gets every fair advantage: bfloat16, batches sorted by length, a fused optimizer, only the layers
that seqal itself uses, and no charge for loading the model or tokenizing.
"""

import time
from collections.abc import Iterator

import torch
from transformers import AutoModelForTokenClassification, AutoTokenizer

import seqal
from seqal.config import EncoderConfig
from seqal.models.hub import encoder_folder

EPOCHS = 8
TRAINING_BATCH = 16
TAGGING_BATCH = 64
IGNORED = -100


def time_usual_round(
    encoder: EncoderConfig, labelled: seqal.TaggedCorpus, pool: seqal.Corpus
) -> tuple[float, float]:
    """Seconds to train on `labelled`, and to tag `pool`."""
    folder = encoder_folder(encoder)
    tokenizer = AutoTokenizer.from_pretrained(folder, add_prefix_space=True)
    model = AutoModelForTokenClassification.from_pretrained(
        folder, num_labels=len(labelled.tagset), num_hidden_layers=max(encoder.layers)
    )

    def batches(sentences: list[list[str]], size: int) -> Iterator[tuple[list[int], dict]]:
        lengths = list(map(len, tokenizer(sentences, is_split_into_words=True)["input_ids"]))
        order = sorted(range(len(sentences)), key=lengths.__getitem__)
        for first in range(0, len(order), size):
            chosen = order[first : first + size]
            words = [sentences[index] for index in chosen]
            options = {"padding": True, "truncation": True, "return_tensors": "pt"}
            yield chosen, tokenizer(words, is_split_into_words=True, **options)

    tags, numbers, training = labelled.sentence_tags(), labelled.tagset.index, []
    for chosen, batch in batches(list(labelled.corpus), TRAINING_BATCH):
        rows = [
            [
                IGNORED if word is None else numbers[tags[index][word]]
                for word in batch.word_ids(row)
            ]
            for row, index in enumerate(chosen)
        ]
        training.append({**batch, "labels": torch.tensor(rows)})
    tagging = [batch for _, batch in batches(list(pool), TAGGING_BATCH)]

    began = time.perf_counter()
    optimizer = torch.optim.AdamW(model.train().parameters(), lr=5e-5, fused=True)
    for _ in range(EPOCHS):
        for index in torch.randperm(len(training)):
            with torch.autocast("cpu", torch.bfloat16):
                loss = model(**training[index]).loss
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
    trained = time.perf_counter()
    model = model.eval().to(torch.bfloat16)
    with torch.inference_mode():
        for batch in tagging:
            model(**batch).logits.softmax(-1).max(-1)
    return trained - began, time.perf_counter() - trained
