"""A saved model's speed on a file and on single sentences, from Python and in spaCy."""

import statistics
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

from peers.job import Sentences, serve, settle, timed

import seqal
from seqal.metrics import score
from timing.bench import Bench, drawn, duration, ratio
from timing.processes import Finished

ALONE_WORDS = 400
HEADINGS = ("Words a second", "Times the first", "One sentence", "F1", "Peak memory")


def time_tag(
    model: str, documents: list[Sentences], alone: Sentences, hidden: tuple[str, ...] = ()
) -> dict[str, Any]:
    """One pass, since a second would meet no new words. `hidden` capabilities seem absent."""
    import torch

    capabilities = torch.cpu.get_capabilities().items()
    kept = {name: value for name, value in capabilities if not name.startswith(tuple(hidden))}
    torch.cpu.get_capabilities = lambda: kept
    tagger, tags = seqal.load(model), []
    tagger.tag(alone)
    each = [timed(partial(tagger.tag, [words])) for words in alone]
    settle()
    seconds = timed(lambda: tags.extend(tagger.tag(seqal.Corpus.from_documents(documents))))
    return {"seconds": seconds, "each": each, "tags": list(chain.from_iterable(tags))}


def time_component(model: str, documents: list[Sentences], alone: Sentences) -> dict[str, Any]:
    import spacy
    from peers.spacy_docs import as_doc, tags_of

    from seqal.integrations.spacy.factory import NAME

    nlp = spacy.blank("en")
    nlp.add_pipe(NAME, config={"model": model})
    list(nlp.pipe(as_doc(nlp.vocab, [words]) for words in alone))
    each = [timed(partial(nlp, as_doc(nlp.vocab, [words]))) for words in alone]
    docs = [as_doc(nlp.vocab, document) for document in documents]
    settle()
    return {"seconds": timed(partial(list, nlp.pipe(docs))), "each": each, "tags": tags_of(docs)}


def by_document(corpus: seqal.Corpus, rows: Sentences) -> list[Sentences]:
    return [rows[first:stop] for first, stop in pairwise(corpus.document_bounds.tolist())]


@dataclass
class Comparison:
    """A table of taggers on one text, each beside the first."""

    bench: Bench
    text: seqal.TaggedCorpus
    first_seconds: float | None = None

    def start(self, caption: str) -> None:
        self.bench.table(f"{caption} The text has {len(self.text.tags):,} words.", "", *HEADINGS)

    @property
    def inputs(self) -> dict[str, Any]:
        """The sentences that are tagged alone also warm a model up, so they are other text."""
        return {
            "documents": by_document(self.text.corpus, list(self.text.corpus)),
            "alone": list(drawn(self.bench.train, ALONE_WORDS)[0].corpus),
        }

    def add(self, name: str, finished: Finished) -> None:
        result, f1 = finished.result, ""
        if "tags" in result:
            bounds = pairwise(self.text.corpus.sentence_bounds.tolist())
            predicted = [result["tags"][first:stop] for first, stop in bounds]
            f1 = f"{100 * score(self.text.sentence_tags(), predicted).f1:.1f}"
        self.first_seconds = self.first_seconds or result["seconds"]
        self.bench.row(
            name,
            f"{round(len(self.text.tags) / result['seconds'], -1):,.0f}",
            ratio(self.first_seconds / result["seconds"]),
            duration(statistics.median(result["each"])),
            f1,
            finished.peak,
        )

    def add_component(self, model: Path) -> None:
        with self.bench.attempt("the spaCy component"):
            finished = self.bench.apart(time_component, model=model, **self.inputs)
            self.add("seqal's spaCy component", finished)


if __name__ == "__main__":
    serve(time_tag, time_component)
