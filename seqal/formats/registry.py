"""The formats, by name."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from seqal.errors import ConfigError, quote, suggest
from seqal.formats import columns, conllu, cuts, jsonl, ontonotes, pools, records, schemes, text
from seqal.formats.cuts import Cuts
from seqal.formats.reading import Reading
from seqal.formats.tools import brat, docbin, doccano, huggingface, label_studio, prodigy, webanno
from seqal.formats.tools.filesets import FileSet
from seqal.tagged import TaggedCorpus
from seqal.tagset import UNKNOWN, Scheme


@dataclass(frozen=True)
class Format:
    """`render` offers texts for a corpus, best first; the first that reads back is written.

    `schemes` are the kinds of tag that the format can hold. `holds` is whether it can hold
    a document with these tags, some of which are unknown. A format with a file for each document
    has `files` in place of `render`. One that `needs_starts` cannot say `? I-LOC`.

    A format with `cuts` is read in parts, unless the start of a file shows that it `is_one_piece`.
    Its `render` also takes the `place` of a part.
    """

    summary: str
    read: Callable[[Reading], TaggedCorpus]
    render: Callable[..., Iterator[str | bytes]] | None
    extensions: tuple[str, ...] = ()
    schemes: tuple[Scheme, ...] = ("spans", "plain")
    holds: Callable[[Sequence[str]], bool] = lambda tags: True
    files: FileSet | None = None
    needs_starts: bool = False
    cuts: Cuts = ()
    is_one_piece: Callable[[Reading], bool] = lambda head: False


def _is_unannotated(tags: Sequence[str]) -> bool:
    return set(tags) == {UNKNOWN}


def _tool(
    summary: str,
    read: Callable[[Reading], TaggedCorpus],
    render: Callable[[TaggedCorpus], Iterator[str]],
    *extensions: str,
) -> Format:
    return Format(summary, read, render, extensions, ("spans",), _is_unannotated)


def _file_set(summary: str, files: FileSet, *extensions: str) -> Format:
    return Format(summary, files.read, None, extensions, ("spans",), _is_unannotated, files)


def _read_csv(reading: Reading) -> TaggedCorpus:
    is_sheet = not reading.piece and pools.is_sheet_of_texts(reading)
    return pools.read_sheet(reading) if is_sheet else columns.read(reading)


def _span_columns(name: str, spell: schemes.Speller, extension: str) -> Format:
    render = partial(columns.render, spell=spell)
    return Format(
        f"columns with {name} tags",
        columns.read,
        render,
        (extension,),
        ("spans",),
        cuts=cuts.SENTENCES,
    )


FORMATS: dict[str, Format] = {
    "conll": Format(
        "columns as in CoNLL-2002 and 2003; reads any tag scheme, writes word, tab, IOB2 tag",
        columns.read,
        columns.render,
        (".conll", ".conll03", ".conll2003", ".iob", ".iob2", ".bio", ".ner", ".pos", ".tsv"),
        cuts=cuts.SENTENCES,
    ),
    "iob1": _span_columns("IOB1", schemes.to_iob1, ".iob1"),
    "bioes": _span_columns("BIOES", schemes.to_bioes, ".bioes"),
    "bilou": _span_columns("BILOU", schemes.to_bilou, ".bilou"),
    "bmes": _span_columns("BMES", schemes.to_bmes, ".bmes"),
    "csv": Format(
        "columns as a spreadsheet saves them; also reads a column of raw texts",
        _read_csv,
        columns.render_csv,
        (".csv",),
        cuts=cuts.SENTENCES,
        is_one_piece=pools.is_sheet_of_texts,
    ),
    "io": Format(
        "columns where a run of one bare label, such as PER, is an entity (reading only)",
        partial(columns.read, spelling="io"),
        None,
        cuts=cuts.SENTENCES,
    ),
    "plain": Format(
        "columns whose tags are one for each word, however they look (reading only)",
        partial(columns.read, spelling="plain"),
        None,
        cuts=cuts.SENTENCES,
    ),
    "conllu": Format(
        "CoNLL-U and CoNLL-U Plus: entities if there are any, or else UPOS",
        conllu.read,
        conllu.render,
        (".conllu", ".conllup"),
        cuts=cuts.SENTENCES,
    ),
    "ontonotes": Format(
        "OntoNotes in CoNLL-2012 columns: a file, or a folder of *gold_conll files",
        ontonotes.read,
        ontonotes.render,
        ("_conll", ".ontonotes"),
        ("spans",),
        holds=lambda tags: False,
        cuts=cuts.MARKED_PARTS,
    ),
    "jsonl": Format(
        'one sentence a line, as {"tokens": [...], "tags": [...]}; also reads raw texts',
        jsonl.read,
        jsonl.render,
        (".jsonl", ".ndjson"),
        cuts=cuts.LINES,
        is_one_piece=records.is_one_value,
    ),
    "text": Format(
        "plain text with no tags: prose, or words with spaces between",
        text.read,
        text.render,
        (".text", ".md"),
        (),
        cuts=cuts.PARAGRAPHS,
    ),
    "spacy": Format(
        "spaCy's DocBin", docbin.read, docbin.render, (".spacy",), ("spans",), needs_starts=True
    ),
    "parquet": Format(
        "a Hugging Face data set in Parquet: tokens and tags, or raw texts",
        huggingface.read_parquet,
        huggingface.render_parquet,
        (".parquet",),
    ),
    "arrow": Format(
        "the same in Arrow",
        huggingface.read_arrow,
        huggingface.render_arrow,
        (".arrow", ".feather"),
    ),
    "label-studio": _tool(
        "Label Studio's JSON; also reads JSON-MIN", label_studio.read, label_studio.render, ".json"
    ),
    "prodigy": Format(
        "Prodigy's JSONL, manual or binary",
        prodigy.read,
        prodigy.render,
        (),
        ("spans",),
        prodigy.holds,
        needs_starts=True,
    ),
    "doccano": _tool(
        'doccano\'s JSONL; writes "label", and reads either kind', doccano.read, doccano.render
    ),
    "doccano-rel": _tool(
        'doccano\'s JSONL for projects with relations; writes "entities"',
        doccano.read,
        doccano.render_entities,
    ),
    "brat": _file_set("brat standoff: a .txt and .ann pair, or a folder", brat.FILES, ".ann"),
    "webanno": _file_set("WebAnno and INCEpTION TSV 3: a file or a folder", webanno.FILES),
}


def known_format(name: str, option: str = "--format") -> str:
    """The name as `FORMATS` spells it."""
    if name.lower() not in FORMATS:
        raise ConfigError(f"there is no {option} {quote(name)}; {suggest(name, FORMATS)}")
    return name.lower()
