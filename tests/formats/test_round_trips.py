"""Whatever is written comes back: text, offsets, tags, ids and metadata."""

import io
import sys
from dataclasses import replace
from itertools import chain, count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import seqal
from seqal.corpus import Corpus, Metadata, Source
from seqal.errors import InputError
from seqal.formats import FORMATS, from_dataset, read, to_dataset, write
from seqal.store.database import Database
from seqal.store.texts import StoredCorpus
from seqal.tagged import TaggedCorpus
from seqal.tagset import to_iob2

# Each format that keeps documents whole, and a name to write it under.
NAMES = {
    "jsonl": "f.jsonl",
    "spacy": "f.spacy",
    "parquet": "f.parquet",
    "arrow": "f.arrow",
    "label-studio": "f.json",
    "prodigy": "f.jsonl",
    "doccano": "f.jsonl",
    "doccano-rel": "f.jsonl",
    "brat": "f",
    "webanno": "f",
}
SAYS_UNKNOWN = ["jsonl", "spacy", "parquet", "arrow"]
WORDS = [
    "Ana",
    "😀",
    "👩‍👩‍👧",
    "e\u0301te\u0301",
    "دبي",
    "שָׁלוֹם",
    "東京",
    "U.S.",
    ".",
    "New York",
    "_",
]
WORDS += ["*", "a|b[1]", "\\n", "->", '"', "#Text=", "don't", "-DOCSTART-", "007"]
GAPS = [" ", "", "  ", "\r\n", "\n\n", "\t", "\u00a0", "\u2028"]
TAGS = ["O", "B-PER", "I-PER", "B-A_B|[1]", "I-A_B|[1]"]
VALUES = st.sampled_from(["x", "😀\r\n", "", 0, 2.5, True, None, [1, "a"], ["a"], {"k": {}}, 2**62])
KEYS = st.sampled_from(["source", "meta", "label", "text", "tags", "spans", "id", "seqal", "data"])
IDS = st.sampled_from([0, 7, "7", "a", "a/b", "é 😀"])
quick = settings(derandomize=True, max_examples=25, deadline=None, database=None)


@st.composite
def corpora(draw, tags=TAGS, words=WORDS):
    token = st.tuples(st.sampled_from(words), st.sampled_from(GAPS), st.sampled_from(tags))
    sentence = st.lists(token, min_size=1, max_size=4)
    documents = draw(st.lists(st.lists(sentence, min_size=1, max_size=3), min_size=1, max_size=3))
    sources = []
    for document in documents:
        text = draw(st.sampled_from(GAPS))
        for tokens in document:
            offsets = []
            for word, gap, _ in tokens:
                offsets.append((len(text), len(text) + len(word)))
                text += word + gap
            sources.append(Source(text, tuple(offsets)))
            text = ""
    corpus = replace(
        Corpus.from_documents([[word for word, *_ in s] for s in one] for one in documents),
        sources=tuple(sources),
        metadata=tuple(
            Metadata(draw(IDS), draw(st.dictionaries(KEYS, VALUES, max_size=2))) for _ in documents
        ),
    )
    rows = (to_iob2(tag for *_, tag in tokens) for tokens in chain.from_iterable(documents))
    return TaggedCorpus(corpus, tuple(chain.from_iterable(rows)))


def contents(tagged):
    corpus = tagged.corpus
    return list(tagged), corpus.document_bounds.tolist(), corpus.sources, corpus.metadata


@pytest.fixture(scope="module")
def round_trip(tmp_path_factory):
    root, numbers = tmp_path_factory.mktemp("round-trips"), count()

    def round_trip(tagged, format):
        path = root / str(next(numbers)) / NAMES.get(format, "f.txt")
        write(tagged, path, format=format)
        return read(path)

    return round_trip


@pytest.mark.parametrize("format", NAMES)
@quick
@given(tagged=corpora())
def test_everything_comes_back(round_trip, format, tagged):
    assert contents(round_trip(tagged, format)) == contents(tagged)


@pytest.mark.parametrize("format", NAMES)
@quick
@given(tagged=corpora(["?"]))
def test_a_pool_stays_unknown(round_trip, format, tagged):
    assert contents(round_trip(tagged, format)) == contents(tagged)


@pytest.mark.parametrize("format", SAYS_UNKNOWN)
@quick
@given(tagged=corpora(["O", "?", "B-PER"]))
def test_unknown_words_come_back(round_trip, format, tagged):
    assert contents(round_trip(tagged, format)) == contents(tagged)


@pytest.mark.parametrize("format", ["conll", "iob1", "bioes", "bilou", "bmes", "conllu"])
@quick
@given(tagged=corpora(["O", "?", "B-PER", "I-PER"]))
def test_column_formats_keep_words_in_any_script(round_trip, format, tagged):
    assert contents(round_trip(tagged, format))[:2] == contents(tagged)[:2]


ANSWERS = TaggedCorpus.from_sentences(
    [["Ana", "'s", "U.S.-born", "."], ["Ana", "left", "us"], ["Yes", "."]],
    [["B-PER", "O", "B-MISC", "O"], ["B-PER", "?", "O"], ["O", "O"]],
)


@pytest.mark.parametrize("format", [name for name in NAMES if name not in SAYS_UNKNOWN])
def test_a_partial_sentence_is_left_out_with_a_note(round_trip, caplog, format):
    full, _, entity_free = ANSWERS
    assert list(round_trip(ANSWERS, format)) == [full, entity_free]
    assert ["left out 1 of 3" in note for note in caplog.messages] == [True]


@pytest.mark.parametrize("format", ["spacy", "prodigy"])
def test_an_entity_with_no_start_is_written_as_unknown(round_trip, caplog, format):
    tagged = TaggedCorpus.from_sentences([["New", "York", "Ana"]], [["?", "I-LOC", "B-PER"]])
    assert round_trip(tagged, format).tags == ("?", "?", "B-PER")
    assert "start is unknown" in caplog.text


@quick
@given(tagged=corpora([*TAGS, "?"]))
def test_a_data_set_comes_back(tagged):
    assert contents(from_dataset(to_dataset(tagged))) == contents(tagged)


@quick
@given(tagged=corpora())
def test_the_store_keeps_everything(tmp_path_factory, tagged):
    database = Database.create(tmp_path_factory.mktemp("store") / "db")
    with database.transaction(write=True) as transaction:
        corpus = StoredCorpus.of([transaction.get_text(transaction.put_text(tagged.corpus))])
    assert contents(replace(tagged, corpus=corpus)) == contents(tagged)


def test_a_project_exports_what_it_was_given(load, tmp_path):
    text = '{"id": "a", "text": "No.", "page": 1}\n'
    text += (
        '{"id": "b", "text": " Ana  left.\\r\\nShe ran.", "label": [[1, 4, "PER"]], "page": 2}\n'
    )
    given = load(text, "in.jsonl")
    project = seqal.Project.create(tmp_path / "project", given, labelled=given, config="fast")
    assert contents(project.export(whole_pool=True)) == contents(given)
    assert project.export().corpus.metadata == (Metadata("b", {"page": 2}),)


def test_hashes_from_prodigy_do_not_hide_another_format(load, round_trip):
    text = '{"text": "No", "_task_hash": 1}\n'
    text += '{"text": "Bo", "_task_hash": 2, "label": [[0, 2, "PER"]]}\n'
    assert round_trip(load(text, "in.jsonl"), "doccano").tags == ("?", "B-PER")


def test_lost_ids_and_metadata_get_a_note(load, tmp_path, caplog):
    tagged = load('{"id": "a", "text": "Ana left.", "page": 1}', "in.jsonl")
    write(tagged, tmp_path / "f.conll")
    write(tagged, tmp_path / "f.conllu")
    assert "documents' ids or metadata;" in caplog.messages[0]
    assert "documents' metadata;" in caplog.messages[1]
    assert read(tmp_path / "f.conllu").corpus.metadata == (Metadata("a"),)


@pytest.mark.parametrize("format", [None, *(name for name in NAMES if not FORMATS[name].files)])
def test_pipes(monkeypatch, capsysbinary, format):
    tagged = TaggedCorpus.from_sentences([["😀", "Rome"]], [["O", "B-LOC"]])
    write(tagged, "-", format=format)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(capsysbinary.readouterr().out)))
    assert list(read("-")) == list(tagged)


def test_a_pair_of_files_cannot_go_down_a_pipe():
    with pytest.raises(InputError, match="two files"):
        write(ANSWERS, "-", format="brat")
