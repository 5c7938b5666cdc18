"""The `fast` preset, beside spaCy's CNN entity recognizer trained on the same labels."""

from pathlib import Path

import seqal
from timing.bench import Bench
from timing.processes import run_seqal
from timing.tagging import Comparison, by_document, time_tag

# About ten passes over CoNLL-2003, by when its dev score has levelled off.
SPACY_STEPS = 4000


def documents_of(tagged: seqal.TaggedCorpus) -> list[tuple[list[list[str]], ...]]:
    parts = (
        by_document(tagged.corpus, rows) for rows in (list(tagged.corpus), tagged.sentence_tags())
    )
    return list(zip(*parts, strict=True))


def trained_spacy(bench: Bench) -> Path:
    folder = bench.out / "spacy-ner"
    if not folder.exists():
        dev, draft = seqal.read(bench.file("dev")), bench.out / "spacy-ner-unfinished"
        splits = {"train": documents_of(bench.train), "dev": documents_of(dev)}
        bench.peer("spacy_ner", "train", folder=draft, splits=splits, steps=SPACY_STEPS)
        draft.rename(folder)
    return folder


def run(bench: Bench) -> None:
    model, table = bench.out / "fast", Comparison(bench, bench.test)
    if not model.exists():
        run_seqal("train", bench.file("train"), "--config", "fast", "--out", model)
    table.start("Both have all labels, and are given words.")
    with bench.attempt("spaCy"):
        finished = bench.peer("spacy_ner", "tag", folder=trained_spacy(bench), **table.inputs)
        table.add("spaCy's CNN", finished)
    table.add("`model.tag`, `fast`", bench.apart(time_tag, model=model, **table.inputs))
    table.add_component(model)
