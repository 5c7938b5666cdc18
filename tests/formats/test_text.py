import textwrap
from importlib.util import find_spec

import pytest

from seqal.errors import ConfigError

PARAGRAPH = (
    "Dr. Ruiz took the night train from Lisbon and slept through most of the long trip. "
    "She woke near the border, where two guards asked for her papers and her ticket. "
    "Nobody on board could say when they would arrive."
)
either_tokenizer = pytest.mark.parametrize("lang", [None, "en"])


def assert_offsets_hold(corpus, text):
    assert "".join(source.text for source in corpus.sources) == text
    for words, source in zip(corpus, corpus.sources, strict=True):
        assert [source.text[start:end] for start, end in source.offsets] == words


@pytest.mark.parametrize(
    "text",
    [
        "Ana joined Norte Rail\nShe left\n",
        "Ana joined Norte Rail .\nBo joined Sur Air .\nAna left Sur Air .\n",
        "Where is Rome ?\nWho is Ana ?\n",
        "O gato dorme\nO rio corre\n",
        "Take vitamin B-12\n",
        "Yes, I do\nNo, I don't\n",
        "#Paris wins again\n# of goals is high\nWow\n",
        "Hello there\nGood morning\nThank you\n",
        "see you all at the station later tonight\nanyone know a good place to eat round here\n",
    ],
)
def test_one_sentence_a_line(load, text):
    tagged = load(text, "f.txt")
    assert list(tagged.corpus) == [line.split() for line in text.splitlines()]
    assert set(tagged.tags) == {"?"}
    assert not tagged.corpus.has_documents
    assert_offsets_hold(tagged.corpus, text)


@either_tokenizer
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("width", [60, 1000])
def test_paragraphs_are_documents_of_sentences(load, width, newline, lang):
    text = f"{textwrap.fill(PARAGRAPH, width)}\n\n".replace("\n", newline) * 2
    corpus = load(text, "f.txt", lang=lang).corpus
    assert [words[0] for words in corpus] == ["Dr.", "She", "Nobody"] * 2
    assert corpus.document_bounds.tolist() == [0, 3, 6]
    assert_offsets_hold(corpus, text)


@either_tokenizer
def test_offsets_survive_emoji_and_many_line_breaks(load, lang):
    text = "😀 Rome" + "\n" * 1000 + "Ali 😀 زار دبي"
    corpus = load(text, "f.txt", lang=lang).corpus
    assert corpus.sources[0].offsets[1] == (2, 6)
    assert corpus.words[-1] == "دبي"
    assert_offsets_hold(corpus, text)


@either_tokenizer
def test_a_long_sentence_stays_whole(load, lang):
    assert [len(words) for words in load("so on " * 1000, "f.txt", lang=lang).corpus] == [2000]


@either_tokenizer
def test_a_word_over_the_limit(refusal, lang):
    (fault,) = refusal("It is fine.\nIt is " + "(" * 20_000, "f.txt", lang=lang)
    assert fault.startswith("f.txt:2: ")


def test_spacy_splits_punctuation_in_a_text_over_its_max_length(load):
    corpus = load(f"We didn't{' ' * 1000}go. " * 1000, "f.txt", lang="en").corpus
    assert list(corpus) == [["We", "did", "n't", "go", "."]] * 1000


@pytest.mark.parametrize("lang", [None, "en"])
def test_text_without_spaces_needs_its_language(refusal, lang):
    (fault,) = refusal("我今天去北京。\n他在上海工作。\n", "f.txt", lang=lang)
    assert fault.startswith("f.txt:1: ")
    assert "--lang" in fault


def test_chinese(load):
    assert list(load("我去。他来。", "f.txt", lang="zh").corpus) == [list("我去。"), list("他来。")]


@pytest.mark.parametrize("lang", ["english", "punctuation", "../x"])
def test_an_unknown_language(load, lang):
    with pytest.raises(ConfigError, match="--lang"):
        load("Some words here.", "f.txt", lang=lang)


@pytest.mark.skipif(find_spec("sudachipy") is not None, reason="the tokenizer is installed")
def test_a_missing_tokenizer_says_what_to_install(load):
    with pytest.raises(ConfigError, match="pip install sudachipy"):
        load("東京に行きました。", "f.txt", lang="ja")
