"""spaCy's and Hugging Face's own objects, made and opened with their own libraries."""

import datetime

import pytest
from datasets import ClassLabel, Dataset, DatasetDict, List
from pyarrow import feather
from spacy.tokens import Doc, DocBin, Span
from spacy.vocab import Vocab

from seqal.corpus import Metadata
from seqal.errors import InputError
from seqal.formats import read, to_dataset, write
from seqal.founding import as_parts, as_tagged
from seqal.tagged import TaggedCorpus

PARTIAL = TaggedCorpus.from_sentences([["Ana", "left", "us"]], [["B-PER", "?", "O"]])


def test_a_docbin_is_read(tmp_path, caplog):
    vocab, words = Vocab(), ["Ana", "\n", "left"]
    full = Doc(vocab, words, ents=["B-PER", "O", "O"], lemmas=words, user_data={"id": 3})
    grouped = Doc(vocab, words)
    grouped.spans["sc"] = [Span(grouped, 2, 3, "ACT")]
    docs = [full, Doc(vocab, words), grouped]
    DocBin(docs=docs, store_user_data=True).to_disk(tmp_path / "f.spacy")
    tagged = read(tmp_path / "f.spacy")
    assert tagged.sentence_tags() == [["B-PER", "O"], ["?", "?"], ["O", "B-ACT"]]
    assert tagged.corpus.metadata[0] == Metadata(3)
    assert "lemmas (1)" in caplog.text


def test_spacy_sees_unknown_as_missing(tmp_path):
    write(PARTIAL, tmp_path / "f.spacy")
    (doc,) = DocBin().from_disk(tmp_path / "f.spacy").get_docs(Vocab())
    assert (doc.text, [token.ent_iob_ for token in doc]) == ("Ana left us", ["B", "", "O"])


@pytest.mark.parametrize("name", ["f.spacy", "f.parquet", "f.arrow"])
def test_a_file_that_is_cut_short(tmp_path, name):
    write(PARTIAL, tmp_path / name)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:100])
    with pytest.raises(InputError, match=f"{name}: .*save it again"):
        read(tmp_path / name)


@pytest.fixture
def dataset():
    columns = {
        "id": ["a", "b", "c"],
        "tokens": [["No"], ["Ana", "left", "us"], []],
        "pos_tags": [["X"], ["N", "V", "P"], []],
        "ner_tags": [[0], [1, -1, 0], []],
    }
    return Dataset.from_dict(columns).cast_column(
        "ner_tags", List(ClassLabel(names=["O", "B-PER"]))
    )


def test_class_labels(dataset, caplog):
    tagged = as_tagged(dataset.select([1, 2]))
    assert list(tagged) == list(PARTIAL)
    assert tagged.corpus.metadata == (Metadata("b", {"pos_tags": ["N", "V", "P"]}),)
    assert "empty rows (1)" in caplog.text


def test_string_tags_and_texts():
    tagged = Dataset.from_dict({"words": [["Ana"]], "labels": [["S-PER"]]})
    raw = Dataset.from_dict({"text": ["Go, Bo."], "day": [datetime.date(2020, 1, 2)]})
    first, second = as_parts([tagged, raw])
    assert first.tags == ("B-PER",)
    assert second.corpus.words == ("Go", ",", "Bo", ".")
    assert second.corpus.metadata == (Metadata(None, {"day": "2020-01-02"}),)


def test_splits_need_choosing(dataset):
    with pytest.raises(InputError, match="splits train, test"):
        as_tagged(DatasetDict(train=dataset, test=dataset))


def test_files_that_other_libraries_saved(dataset, tmp_path):
    dataset.to_parquet(tmp_path / "f.parquet")
    dataset.save_to_disk(tmp_path / "saved")
    feather.write_feather(dataset.data.table, tmp_path / "f.feather")
    for path in (tmp_path / "f.parquet", tmp_path / "f.feather", *tmp_path.glob("saved/*.arrow")):
        assert read(path).tags == ("O", *PARTIAL.tags)


def test_a_data_set_goes_out_with_class_labels(tmp_path):
    write(PARTIAL, tmp_path / "f.arrow")
    for dataset in (to_dataset(PARTIAL), Dataset.from_file(str(tmp_path / "f.arrow"))):
        assert dataset.to_list() == [{"tokens": ["Ana", "left", "us"], "ner_tags": [1, -1, 0]}]
        assert dataset.features["ner_tags"].feature.names == ["O", "B-PER", "I-PER"]
