"""spaCy's CNN entity recognizer, in its efficiency config.

It is not charged for making Docs, and gets the quickest of several batch sizes.
"""

from functools import partial
from pathlib import Path
from typing import Any

import spacy
from job import Sentences, serve, settle, timed
from spacy.cli.init_config import init_config
from spacy.cli.train import train as train_pipeline
from spacy.tokens import DocBin
from spacy.vocab import Vocab
from spacy_docs import as_doc, tags_of

BATCH_SIZES = (4, 16, 128)


def train(folder: str, splits: dict[str, list[list[Sentences]]], steps: int) -> None:
    """`splits` has each document's words and tags. The weights that do best on dev are kept."""
    place, vocab = Path(folder), Vocab()
    place.mkdir(parents=True, exist_ok=True)
    overrides: dict[str, Any] = {"training.max_steps": steps, "training.eval_frequency": 400}
    for split, documents in splits.items():
        docs = [as_doc(vocab, *document) for document in documents]
        DocBin(docs=docs).to_disk(place / f"{split}.spacy")
        overrides[f"paths.{split}"] = str(place / f"{split}.spacy")
    init_config(lang="en", pipeline=["ner"], optimize="efficiency").to_disk(place / "config.cfg")
    train_pipeline(place / "config.cfg", place, overrides=overrides)


def tag(folder: str, documents: list[Sentences], alone: Sentences) -> dict[str, Any]:
    nlp = spacy.load(Path(folder, "model-best"))
    each = [timed(partial(nlp, as_doc(nlp.vocab, [words]))) for words in alone]
    seconds = []
    for size in BATCH_SIZES:
        docs = [as_doc(nlp.vocab, document) for document in documents]
        settle()
        seconds.append(timed(partial(list, nlp.pipe(docs, batch_size=size))))
    return {"seconds": min(seconds), "each": each, "tags": tags_of(docs)}


if __name__ == "__main__":
    serve(train, tag)
