from itertools import chain

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seqal.corpus import Corpus
from seqal.errors import ConfigError, InputError
from seqal.formats import FORMATS, read, write
from seqal.tagged import TaggedCorpus
from seqal.tagset import to_iob2

KEEPS_UNKNOWN = ["conll", "iob1", "bioes", "bilou", "bmes", "csv", "conllu", "jsonl"]
# A full, a partial and an entity-free sentence.
ANSWERS = TaggedCorpus.from_sentences(
    [["Ana", "Ruiz", "Paz", "Bo"], ["Ana", "left", "us"], ["Yes", "."]],
    [["B-PER", "I-PER", "I-PER", "B-PER"], ["B-PER", "?", "O"], ["O", "O"]],
)
AWKWARD = ["#", "?", "_", "O", "B-PER", "1", "-DOCSTART-", "# a = b", "New York", " a", '"', ","]
AWKWARD += ["word", "tag", "NN", "a\u2028b", "😀", "*", '{"a":', "# newdoc", '""""', "Ana", "go"]
SPAN_TAGS = ["O", "?", "B-PER", "I-PER", "B-A-B", "I-A-B", "B-NP"]
PLAIN_TAGS = ["NOUN", "?", "O", "B-X", "1", "#", "tag"]
quick = settings(derandomize=True, max_examples=60, deadline=None, database=None)


@st.composite
def corpora(draw, words, tags, scheme="spans"):
    pairs = st.tuples(words, st.sampled_from(tags))
    sentence = st.lists(pairs, min_size=1, max_size=4)
    documents = draw(st.lists(st.lists(sentence, min_size=1, max_size=2), min_size=1, max_size=3))
    corpus = Corpus.from_documents([[w for w, _ in s] for s in document] for document in documents)
    rows = [[tag for _, tag in s] for s in chain.from_iterable(documents)]
    flat = chain.from_iterable(map(to_iob2, rows) if scheme == "spans" else rows)
    return TaggedCorpus(corpus, tuple(flat), scheme)


def contents(tagged):
    return list(tagged), tagged.corpus.document_bounds.tolist()


def round_trip(tagged, path, format=None):
    write(tagged, path, format=format)
    return read(path)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("round-trips")


@pytest.mark.parametrize("format", [name for name in KEEPS_UNKNOWN if name != "csv"])
@quick
@given(tagged=corpora(st.sampled_from(AWKWARD), SPAN_TAGS))
def test_awkward_words_read_back(folder, format, tagged):
    assert contents(round_trip(tagged, folder / "f.txt", format)) == contents(tagged)


@pytest.mark.parametrize("name", ["f.conll", "f.conllu", "f.jsonl"])
@quick
@given(tagged=corpora(st.sampled_from(AWKWARD), PLAIN_TAGS, "plain"))
def test_plain_tags_read_back(folder, name, tagged):
    back = round_trip(tagged, folder / name)
    assert contents(back) == contents(tagged)
    assert back.scheme == "plain" or set(back.tags) == {"?"}


@quick
@given(tagged=corpora(st.sampled_from([w for w in AWKWARD if " " not in w]), ["O", "B-A", "I-A"]))
def test_ontonotes_reads_back(folder, tagged):
    assert contents(round_trip(tagged, folder / "f.txt", "ontonotes")) == contents(tagged)


@quick
@given(tagged=corpora(st.text(st.characters(codec="utf-8"), min_size=1), SPAN_TAGS))
def test_jsonl_holds_any_word(folder, tagged):
    assert contents(round_trip(tagged, folder / "f.jsonl")) == contents(tagged)


@pytest.mark.parametrize("format", KEEPS_UNKNOWN)
def test_unknown_survives(tmp_path, caplog, format):
    path = tmp_path / f"f{FORMATS[format].extensions[0]}"
    assert list(round_trip(ANSWERS, path)) == list(ANSWERS)
    assert caplog.messages == []


def test_ontonotes_is_given_only_complete_sentences(tmp_path, caplog):
    full, _, entity_free = ANSWERS
    assert list(round_trip(ANSWERS, tmp_path / "f.gold_conll")) == [full, entity_free]
    assert ["left out 1 of 3" in note for note in caplog.messages] == [True]


@pytest.mark.parametrize(
    ("format", "prefixes"),
    [(None, "BIIBB"), ("iob1", "IIIBI"), ("bioes", "BIESS"), ("bilou", "BILUU"), ("bmes", "BMESS")],
)
def test_column_files_are_word_tab_tag(tmp_path, format, prefixes):
    write(ANSWERS, tmp_path / "f.txt", format=format)
    expected = (
        "Ana\t{}-PER\nRuiz\t{}-PER\nPaz\t{}-PER\nBo\t{}-PER\n\nAna\t{}-PER\nleft\t?\nus\tO\n\n"
    )
    assert (tmp_path / "f.txt").read_text() == expected.format(*prefixes) + "Yes\tO\n.\tO\n\n"


def test_documents_get_marks(tmp_path):
    write(TaggedCorpus.untagged(Corpus.from_documents([[["a"], ["b"]]])), tmp_path / "f.conll")
    assert (tmp_path / "f.conll").read_text() == "-DOCSTART-\tO\n\na\t?\n\nb\t?\n\n"


@pytest.mark.parametrize("name", ["g.jsonl", "g.text"])
def test_original_text_survives(load, tmp_path, name):
    tagged = load(" 😀  Rome fell. It rose.\r\n\r\nSo it goes.", "f.txt")
    assert round_trip(tagged, tmp_path / name).corpus.sources == tagged.corpus.sources


def test_text_says_that_it_drops_tags(tmp_path, caplog):
    assert list(round_trip(ANSWERS, tmp_path / "f.txt", "text").corpus) == list(ANSWERS.corpus)
    assert ["no tags" in note for note in caplog.messages] == [True]


@pytest.mark.parametrize(
    ("word", "tag", "format", "shown"),
    [
        ("a\tb", "O", "conll", r"a\\tb"),
        ("a\nb", "O", "conllu", r"a\\nb"),
        ("New York", "O", "ontonotes", "New York"),
        ("New York", "O", "text", "New York"),
        ("Ana", "?", "ontonotes", r"cannot say \?"),
        ("Ana", "NOUN", "bioes", "only span tags"),
    ],
)
def test_a_refusal_says_why_and_leaves_the_file(tmp_path, word, tag, format, shown):
    (tmp_path / "f.txt").write_text("old")
    tagged = TaggedCorpus.from_sentences([["We", "go"], ["to", word]], [[tag] * 2] * 2)
    with pytest.raises(InputError, match=shown):
        write(tagged, tmp_path / "f.txt", format=format)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(("name", "format"), [("f.xlsx", None), ("f.txt", "io"), ("f", "jsnl")])
def test_a_format_that_cannot_be_written(tmp_path, name, format):
    with pytest.raises(ConfigError, match="--format"):
        write(ANSWERS, tmp_path / name, format=format)
