"""A spreadsheet must not run a word as a formula, and the word must read back unchanged."""

import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import load_workbook

import seqal
from seqal.formats import Part, read_parts, write_parts
from seqal.formats.formulas import escaped, unescaped

WORDS = ["=1+1", "@SUM(1)", "+A1", "-2+3", '"=A1"', "'=A1", "''@b", "a;=A1", "-", "'s", "Rome"]
SAFE = [*(f"'{word}" for word in WORDS[:7]), *WORDS[7:]]


def corpus(words=WORDS, tag="O"):
    return seqal.TaggedCorpus.from_sentences([words], [[tag] * len(words)])


def test_the_cells_of_a_csv_file(tmp_path):
    seqal.write(corpus(), path := tmp_path / "out.csv")
    lines = path.read_text().splitlines()[1:-1]
    assert [row[0] for row in csv.reader(lines)] == SAFE
    assert not any(cell[0] == "=" for row in csv.reader(lines, delimiter=";") for cell in row)
    assert list(seqal.read(path)) == list(corpus())


@pytest.mark.parametrize("format", ["conll", "bioes"])
def test_a_tsv_file_is_escaped_and_a_conll_file_is_not(format, tmp_path):
    for name, expected in (("out.tsv", SAFE), ("out.conll", WORDS)):
        seqal.write(corpus(), tmp_path / name, format=format)
        assert (tmp_path / name).read_text().split()[::2] == expected
        assert list(seqal.read(tmp_path / name)) == list(corpus())


@pytest.mark.parametrize("name", ["out.csv", "out.tsv"])
def test_plain_tags_and_documents_in_parts(name, tmp_path):
    parts = [Part(corpus(["=1+1", "b"], "=TAG")), Part(corpus(["@c"], "-LRB-"), continues=True)]
    write_parts([*parts, Part(corpus(["d"], "X"))], tmp_path / name)
    assert "'=TAG" in (tmp_path / name).read_text()
    ((back, _),) = read_parts(tmp_path / name)
    assert back.corpus.words == ("=1+1", "b", "@c", "d")
    assert back.document_tags() == [["=TAG", "=TAG", "-LRB-"], ["X"]]


def test_a_file_that_must_declare_its_columns(tmp_path):
    words = ["=1+1", "-DOCSTART-", "b"]
    seqal.write(corpus(words), path := tmp_path / "out.tsv")
    assert path.read_text().startswith("# global.columns = FORM NER\n'=1+1\t")
    assert list(seqal.read(path)) == list(corpus(words))


@given(st.text("'\"=+-@ a1"))
def test_any_cell_comes_back(cell):
    assert unescaped(escaped(cell)) == cell


def test_batches(new_project, tmp_path):
    project = new_project(pool=corpus(), labels=["PER"])
    seqal.write_batch(project, sheet := tmp_path / "batch.xlsx", "100w", "random")
    cells = [cell for row in load_workbook(sheet)["batch"].iter_rows() for cell in row]
    assert {cell.data_type for cell in cells if cell.value in WORDS} == {"s"}
    seqal.write_batch(project, path := tmp_path / "batch.tsv", None)
    assert [line.split("\t")[0] for line in path.read_text().splitlines() if "\t" in line] == SAFE
    path.write_text(path.read_text().replace("\t_", "\tO"))
    seqal.read_batch(project, path)
    assert list(project.export()) == list(corpus())
