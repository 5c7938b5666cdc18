"""A round in Flair: a BiLSTM-CRF on a frozen transformer's stored embeddings.

It gets bfloat16 for the transformer, sorted batches, and the quickest precision and batch size for
the tagger. A bare loop stands in for its trainer, which would also log, evaluate and save.
"""

from functools import partial
from itertools import batched, product
from typing import Any

import torch
from flair.data import Dictionary, Sentence
from flair.embeddings import TransformerWordEmbeddings
from flair.models import SequenceTagger
from job import Sentences, serve, settle, timed

BATCH_SENTENCES = 32
PREDICTION_BATCHES = (32, 128)
HIDDEN = 256


def in_batches(sentences: list[Sentence]) -> list[list[Sentence]]:
    ordered = sorted(sentences, key=len, reverse=True)
    return list(map(list, batched(ordered, BATCH_SENTENCES, strict=False)))


def embed(embeddings: TransformerWordEmbeddings, sentences: list[Sentence]) -> None:
    for batch in in_batches(sentences):
        embeddings.embed(batch)
        for token in (token for sentence in batch for token in sentence):
            token.set_embedding(embeddings.name, token.get_embedding().float())


def label(sentences: list[Sentence], tags: Sentences, kind: str) -> Dictionary:
    """Tags go on words, which keeps Flair's CRF as small as seqal's."""
    known = Dictionary(add_unk=False)
    for sentence, row in zip(sentences, tags, strict=True):
        for token, tag in zip(sentence, row, strict=True):
            name = tag.replace("-", "_")
            token.add_label(kind, name)
            known.add_item(name)
    return known


def train(tagger: SequenceTagger, batches: list[list[Sentence]], bfloat16: bool) -> None:
    optimizer = torch.optim.SGD(tagger.train().parameters(), lr=0.1)
    for batch in batches:
        with torch.autocast("cpu", torch.bfloat16, bfloat16):
            loss, _ = tagger.forward_loss(batch)
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(tagger.parameters(), 5)
        optimizer.step()


def predict(tagger: SequenceTagger, pool: list[Sentence], size: int, bfloat16: bool) -> None:
    with torch.autocast("cpu", torch.bfloat16, bfloat16):
        tagger.eval().predict(pool, size, label_name="predicted", embedding_storage_mode="cpu")


def one_pass(
    folder: str, layers: int, labelled: Sentences, taggings: list[Sentences], pool: Sentences
) -> list[dict[str, Any]]:
    """For each tagging: the seconds of an epoch, of embedding the pool, and of predicting it."""
    embeddings = TransformerWordEmbeddings(
        folder,
        layers="-1",
        fine_tune=False,
        transformers_config_kwargs={"num_hidden_layers": layers},
    )
    embeddings.model.to(torch.bfloat16)
    known, unknown = ([Sentence(words) for words in part] for part in (labelled, pool))
    embed(embeddings, known)
    embedding, results = timed(partial(embed, embeddings, unknown)), []
    for number, tags in enumerate(taggings):
        kind = f"tagging{number}"
        tagger = SequenceTagger(embeddings, label(known, tags, kind), kind, hidden_size=HIDDEN)
        batches = in_batches(known)
        train(tagger, batches[-1:], False)
        settle()
        epoch = min(timed(partial(train, tagger, batches, half)) for half in (False, True))
        choices = product(PREDICTION_BATCHES, (False, True))
        tagging = min(timed(partial(predict, tagger, unknown, *choice)) for choice in choices)
        results.append({"epoch": epoch, "embed": embedding, "tag": tagging})
    return results


if __name__ == "__main__":
    serve(one_pass)
