"""The formats, by name."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from seqal.errors import ConfigError, quote, suggest
from seqal.formats import columns, conllu, jsonl, ontonotes, schemes, text
from seqal.formats.reading import Reading
from seqal.tagged import TaggedCorpus
from seqal.tagset import Scheme


@dataclass(frozen=True)
class Format:
    """`render` offers texts for a corpus, best first; the first that reads back is written.

    `schemes` are the kinds of tag that the format can hold.
    """

    summary: str
    read: Callable[[Reading], TaggedCorpus]
    render: Callable[[TaggedCorpus], Iterator[str]] | None
    extensions: tuple[str, ...] = ()
    schemes: tuple[Scheme, ...] = ("spans", "plain")
    says_unknown: bool = True


def _span_columns(name: str, spell: schemes.Speller, extension: str) -> Format:
    render = partial(columns.render, spell=spell)
    return Format(f"columns with {name} tags", columns.read, render, (extension,), ("spans",))


FORMATS: dict[str, Format] = {
    "conll": Format(
        "columns as in CoNLL-2002 and 2003; reads any tag scheme, writes word, tab, IOB2 tag",
        columns.read,
        columns.render,
        (".conll", ".conll03", ".conll2003", ".iob", ".iob2", ".bio", ".ner", ".pos", ".tsv"),
    ),
    "iob1": _span_columns("IOB1", schemes.to_iob1, ".iob1"),
    "bioes": _span_columns("BIOES", schemes.to_bioes, ".bioes"),
    "bilou": _span_columns("BILOU", schemes.to_bilou, ".bilou"),
    "bmes": _span_columns("BMES", schemes.to_bmes, ".bmes"),
    "csv": Format(
        "columns as a spreadsheet saves them", columns.read, columns.render_csv, (".csv",)
    ),
    "io": Format(
        "columns where a run of one bare label, such as PER, is an entity (reading only)",
        partial(columns.read, spelling="io"),
        None,
    ),
    "plain": Format(
        "columns whose tags are one for each word, however they look (reading only)",
        partial(columns.read, spelling="plain"),
        None,
    ),
    "conllu": Format(
        "CoNLL-U and CoNLL-U Plus: entities if there are any, or else UPOS",
        conllu.read,
        conllu.render,
        (".conllu", ".conllup"),
    ),
    "ontonotes": Format(
        "OntoNotes in CoNLL-2012 columns: a file, or a folder of *gold_conll files",
        ontonotes.read,
        ontonotes.render,
        ("_conll", ".ontonotes"),
        ("spans",),
        says_unknown=False,
    ),
    "jsonl": Format(
        'one sentence a line, as {"tokens": [...], "tags": [...]}, with any text and offsets',
        jsonl.read,
        jsonl.render,
        (".jsonl", ".ndjson"),
    ),
    "text": Format(
        "plain text with no tags, split at white space or by spaCy's tokenizer for --lang",
        text.read,
        text.render,
        (".text", ".md"),
        (),
    ),
}


def known_format(name: str) -> str:
    """The name as `FORMATS` spells it."""
    if name.lower() not in FORMATS:
        raise ConfigError(f"there is no --format {quote(name)}; {suggest(name, FORMATS)}")
    return name.lower()
