"""Reading and writing in parts gives what reading and writing whole gives."""

import io
import json
import sys
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

import seqal
from seqal.corpus import Corpus, Metadata, bounds_of
from seqal.errors import InputError
from seqal.formats import read_parts
from seqal.formats.streaming import parts as parts_module
from seqal.formats.streaming import reader
from seqal.formats.streaming.parts import in_documents, joined
from seqal.models import tagging_files

LINE_BASED = ["conll", "bioes", "csv", "conllu", "ontonotes", "jsonl", "text"]


@pytest.fixture(autouse=True)
def short_parts(monkeypatch, tmp_path):
    monkeypatch.setattr(reader, "PART_SIZE", 700)
    monkeypatch.chdir(tmp_path)


def everything(tagged):
    corpus = tagged.corpus
    return (
        list(tagged),
        tagged.scheme,
        list(corpus.document_bounds),
        corpus.sources,
        corpus.metadata,
    )


def outcome(caplog, action):
    caplog.clear()
    try:
        return action(), caplog.messages
    except InputError as error:
        return error.faults


def write(path, text, encoding="utf-8"):
    path.write_bytes(text.encode(encoding))
    return path


def grouped(tagged, sizes, named=False):
    metadata = tuple(Metadata(f"d{n}" if named else None) for n in range(len(sizes)))
    corpus = replace(tagged.corpus, document_bounds=bounds_of(sizes), metadata=metadata)
    return replace(tagged, corpus=corpus)


@pytest.fixture(params=["sentences", "documents", "one document", "late document", "gaps"])
def corpus(request, small):
    tagged = small.select(np.arange(80))
    if request.param == "gaps":
        tags = ["?" if n % 90 == 0 or 300 < n < 500 else tag for n, tag in enumerate(tagged.tags)]
        return grouped(replace(tagged, tags=tuple(tags)), [30, 30, 20])
    sizes = {"sentences": [1] * 80, "documents": [3, 7] * 8, "one document": [80]}
    return grouped(tagged, sizes.get(request.param, [1] * 78 + [2]), request.param == "documents")


@pytest.mark.parametrize(
    ("source", "target"),
    [(name, "jsonl") for name in LINE_BASED]
    + [("jsonl", name) for name in [*LINE_BASED, "prodigy"]]
    + [("conllu", "conllu"), ("text", "text"), ("text", "conllu")],
)
def test_converting_in_parts_gives_the_same_bytes(corpus, source, target, tmp_path, caplog):
    seqal.write(corpus, "in", format=source)
    assert len(read_parts("in")) > 3

    def written(convert):
        convert()
        return (tmp_path / "out").read_bytes()

    def whole():
        seqal.write(seqal.read("in"), "out", format=target)

    expected = outcome(caplog, lambda: written(whole))
    assert (
        outcome(caplog, lambda: written(lambda: seqal.convert("in", "out", to=target))) == expected
    )


def rows(*cells, sentences=300):
    return ("".join(f"{row}\n" for row in cells) + "\n") * sentences


def conllu(misc, upos="PROPN"):
    return f"# text = Ana\n1\tAna\t_\t{upos}\t_\t_\t0\troot\t_\t{misc}\n\n" * 100


def onto(name, mark, sentences):
    return f"{name} 0 0 Ana NNP * - - - - {mark} -\n\n" * sentences


def lines(record, count=150):
    return (json.dumps(record) + "\n") * count


PLAIN = rows("Ana\tB-PER", "left\tO")
PROSE = "Ana left Rome, and Bo stayed. Then it rained.\n"
WRAPPED = "The board of the firm met on a cold day in the\nspring and chose a new head for all of its\nports.\n\n"  # noqa: E501
LATE_EVIDENCE = {
    "marks": PLAIN + "-DOCSTART-\tO\n\n" + PLAIN,
    "marks everywhere": "-DOCSTART- O\n\nAna B-PER\n\n# newdoc id = a\n\nBo B-PER\n\n" * 150,
    "busier column": rows("Ana\tB-PER\tO", "left\tO\tO") + rows("Bo\tO\tB-X", "Li\tO\tB-X"),
    "empty column": rows("Ana\t_", "left\t_") + rows("Bo\tNOUN", "ran\tVERB"),
    "no prefixes": rows("Ana\tPER", "left\tO", sentences=9) + rows("it\tO", "ran\tO") * 2
    + rows("Bo\tPER", "ran\tO"),
    "bare prefixes": rows("it\tO", "ran\tO") * 2 + rows("Bo\tB", "Li\tI"),
    "escapes": PLAIN * 2 + '""""\tO\n\n',
    "title and header": "My corpus of short news stories\n\nword;tag\n"
    + rows("Ana;B-PER", "left;O") + "word;tag\n" + rows("Bo;B-PER"),
    "no-break space": rows("Ana B-PER", "left O") + "10\xa0000 O\n\n",
    "comments at the end": PLAIN + "# the end of it\n\n" * 200,
    "faults": (PLAIN + "Bo\tB_PER\nran\tO\textra\n\n") * 3,
    "many faults": PLAIN + rows("Bo\tB_PER", "ran\tO", "off\tO"),
    "many labels": "".join(f"Ana\tB-L{n}\n\n" for n in range(600)),
    "NUL": PLAIN + "\0\tO\n",
    "entities in MISC": conllu("_") + conllu("NE=B-PER") + conllu("_"),
    "parts of speech": conllu("_", "_") + conllu("_"),
    "newdoc": conllu("_") + ("# newdoc id = x\n" + conllu("_")[:150].rpartition("#")[0]) * 60,
    "declared": "# global.columns = FORM NER\n" + rows("Ana\t_") * 2 + rows("Bo\tB-PER", "ran\tO"),
    "entities in a part": onto("a", "*", 90) + onto("a", "(X)", 1) + onto("b", "*", 90),
    "tags": lines({"tokens": ["Ana"]}) + lines({"tokens": ["Bo"], "ner_tags": ["B-PER"]}),
    "scheme": lines({"tokens": ["Ana"], "tags": ["O"]})
    + lines({"tokens": ["Bo"], "tags": ["B-X"], "scheme": "plain"}, 1),
    "bad record": lines({"tokens": ["Ana"]}) * 2 + "{oops\n" + lines({"tokens": 3}, 2),
    "texts": lines({"text": "Ana left.", "id": 1}) + lines({"text": ""}) + lines({"text": "Bo."}),
    "split words": PROSE * 70 + "Bo ran , and fell .\n" * 400,
    "blank line": PROSE * 100 + "\n" + PROSE,
    "indents": f"  {PROSE}{PROSE}\n" * 60,
    "wrapped": WRAPPED * 60,
}  # fmt: skip


@pytest.mark.parametrize(
    ("case", "line_end"),
    [(case, "\n") for case in LATE_EVIDENCE]
    + [(case, end) for case in ("faults", "NUL", "newdoc", "indents") for end in ("\r\n", "\r")],
)
def test_what_comes_late_holds_for_the_whole_file(case, line_end, tmp_path, caplog, monkeypatch):
    path = write(tmp_path / "in.txt", LATE_EVIDENCE[case].replace("\n", line_end))
    expected = outcome(caplog, lambda: everything(seqal.read(path)))
    monkeypatch.delattr(reader.whole, "read_file")
    assert outcome(caplog, lambda: everything(joined(read_parts(path)))) == expected


@pytest.mark.parametrize(
    "text",
    [
        lines({"text": "Ana left."}) * 2 + lines({"text": "Bo ran.", "label": [[0, 2, "PER"]]}, 1),
        json.dumps([{"tokens": ["Ana"]}] * 300, indent=1),
        "id,text\n" + '1,"Ana left Rome today.\n\nBo did not."\n' * 200,
    ],
    ids=["doccano", "list", "sheet"],
)
def test_other_formats_are_read_whole(text, tmp_path):
    path = write(tmp_path / "in.txt", text)
    (part,) = read_parts(path)
    assert everything(part.tagged) == everything(seqal.read(path))


@pytest.mark.parametrize(
    ("saved", "named"),
    [("utf-16", "utf-16"), ("utf-16-le", "utf-16"), ("utf-8-sig", "utf-8"), ("cp1252", "utf-8")],
)
def test_encodings(saved, named, tmp_path, caplog):
    path = write(tmp_path / "in.conll", (PLAIN + rows("Zoë\tB-PER")).replace("\n", "\r\n"), saved)
    expected = outcome(caplog, lambda: everything(seqal.read(path, encoding=named)))
    assert outcome(caplog, lambda: everything(joined(read_parts(path, encoding=named)))) == expected


def test_a_late_word_has_the_columns_declared_from_the_start(tmp_path):
    write(tmp_path / "in.jsonl", lines({"tokens": ["Ana"]}) + lines({"tokens": ["-DOCSTART-"]}, 1))
    seqal.convert("in.jsonl", "out.conll")
    seqal.write(seqal.read("in.jsonl"), "whole.conll")
    assert (tmp_path / "out.conll").read_text() == (tmp_path / "whole.conll").read_text()
    assert (tmp_path / "out.conll").read_text().startswith("# global.columns")


@pytest.mark.parametrize("out", ["out.conll", "-"])
@pytest.mark.parametrize(("last", "cause"), [("a\tb", "the word 'a\\tb'"), (3, "in.jsonl:301")])
def test_a_late_failure_writes_nothing(out, last, cause, cli, tmp_path):
    write(tmp_path / "in.jsonl", lines({"tokens": ["Ana"]}, 300) + lines({"tokens": [last]}, 1))
    write(tmp_path / "out.conll", "old")
    result = cli("convert", "in.jsonl", out, "--force", code=1)
    assert cause in result.err
    assert not result.out
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.jsonl", "out.conll"]
    assert (tmp_path / "out.conll").read_text() == "old"


def test_pipes(cli, monkeypatch):
    class Pipe(io.BytesIO):
        def seekable(self):
            return False

    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(Pipe(PLAIN.encode())))
    assert cli("convert", "-", "-").out == PLAIN


def test_memory_does_not_grow_with_one_long_document(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "PART_SIZE", 5000)

    def peak(copies):
        write(tmp_path / "in.conll", "-DOCSTART-\tO\n\n" + rows(*["Ana\tB-PER"] * 15) * copies)
        tracemalloc.start()
        try:
            seqal.convert("in.conll", "out.jsonl")
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(1) * 1.5 > peak(4)


def test_a_document_with_no_cut_in_step_is_still_cut(tmp_path, monkeypatch):
    monkeypatch.setattr(parts_module, "_MOST_WORDS_HELD", 200)
    path = write(tmp_path / "in.conll", "-DOCSTART-\tO\n\n" + PLAIN * 2)
    parts = list(in_documents(read_parts(path), step=10_007))
    assert max(len(part.tagged.tags) for part in parts) < 400
    assert everything(joined(parts)) == everything(seqal.read(path))


@pytest.mark.parametrize(("is_one_document", "name"), [(False, "in.conll"), (True, "in.parquet")])
def test_tagging_in_parts_gives_the_same_tags(is_one_document, name, sample, model, monkeypatch):
    monkeypatch.setattr(reader, "PART_SIZE", 5000)
    monkeypatch.setattr(tagging_files, "PART_WORDS", 700)
    # Sentences of one length meet a multiple of the model's context within so short a text.
    sentences = [sample.corpus.words[n : n + 30] for n in range(0, 9000, 30)]
    documents = [sentences[n : n + 7] for n in range(0, len(sentences), 7)]
    corpus = Corpus.from_documents([sentences] if is_one_document else documents)
    seqal.write(seqal.TaggedCorpus.untagged(corpus), name)
    assert seqal.tag_file(model, name, "out.conll") == len(corpus.words)
    assert everything(seqal.read("out.conll")) == everything(model.tag_corpus(corpus))


def test_a_folder_as_the_output_is_refused_before_any_tagging(tmp_path):
    with pytest.raises(InputError, match="is a folder, and conll is written as one file"):
        seqal.tag_file(tmp_path / "no model", tmp_path / "no text", tmp_path)
