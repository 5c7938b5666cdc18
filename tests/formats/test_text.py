import textwrap
from importlib.util import find_spec
from io import BytesIO

import pytest
import spacy
from hypothesis import assume, given
from hypothesis import strategies as st

from seqal.errors import ConfigError, InputError
from seqal.formats.arriving import arriving_text
from seqal.formats.tokenizing import blank_pipeline, is_tokenised, split_words

PARAGRAPH = (
    "Dr. Ruiz took the night train from Lisbon and slept through most of the long trip. "
    "She woke near the border, where two guards asked for her papers and her ticket. "
    "Nobody on board could say when they would arrive."
)
PIECES = [
    "Ana",
    "Dr",
    "l",
    "s",
    "1",
    "東",
    "دبي",
    "👩",
    "🇪",
    "https://",
    *" \n\u00a0\u0301\u200d.,'-@#",
]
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
        "Take vitamin B-12 .\n",
        "Yes , I do . No , I do n't .\nAcme Corp. is U.S.-based , see a.org/x\n",
        "東京 都 に 行く 。\n大阪 に 住む 。\n",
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
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Ana Costa, 41, joined Norte Rail. She left.",
            "Ana Costa , 41 , joined Norte Rail . / She left .",
        ),
        ("Yes, I do\nno, I say\n", "Yes , I do / no , I say"),
        ("Bonjour ! Tu vas bien, Ana ?", "Bonjour ! / Tu vas bien , Ana ?"),
        ("It is late , Ana. Go home, Bo.", "It is late , Ana . / Go home , Bo ."),
        ("An Oslo-based firm ( Norte ) grew .", "An Oslo-based firm ( Norte ) grew ."),
    ],
)
def test_prose_is_split_and_split_text_is_kept(load, lang, text, expected):
    corpus = load(text, "f.txt", lang=lang).corpus
    assert " / ".join(map(" ".join, corpus)) == expected
    assert [
        words for part in arriving_text(BytesIO(text.encode()), lang=lang) for words in part
    ] == list(corpus)


def test_a_bad_byte_in_a_stream_has_its_line():
    with pytest.raises(InputError, match="input:5001: the byte 0xff"):
        list(arriving_text(BytesIO(b"Ana left us.\r\n" * 5000 + b"\xff\n")))


@pytest.fixture(scope="module")
def saved_tokenizer():
    return spacy.blank("xx").tokenizer.from_bytes(blank_pipeline("xx").tokenizer.to_bytes())


@given(text=st.lists(st.sampled_from(PIECES)).map("".join))
def test_a_saved_spacy_tokenizer_splits_by_the_same_rules(saved_tokenizer, text):
    assume(not is_tokenised(text))
    tokens = [token for token in saved_tokenizer(text) if not token.is_space]
    assert [(token.idx, token.idx + len(token)) for token in tokens] == split_words(text)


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


def test_text_without_spaces_under_another_language(refusal):
    (fault,) = refusal("我今天去北京。\n他在上海工作。\n", "f.txt", lang="en")
    assert fault.startswith("f.txt:1: ")
    assert "--lang" in fault


@pytest.mark.parametrize("lang", [None, "zh"])
def test_chinese(load, lang):
    assert list(load("我去。他来。", "f.txt", lang=lang).corpus) == [list("我去。"), list("他来。")]


@pytest.mark.parametrize("lang", ["english", "punctuation", "../x"])
def test_an_unknown_language(load, lang):
    with pytest.raises(ConfigError, match="--lang"):
        load("Some words here.", "f.txt", lang=lang)


@pytest.mark.skipif(find_spec("sudachipy") is not None, reason="the tokenizer is installed")
def test_a_missing_tokenizer_says_what_to_install(load):
    with pytest.raises(ConfigError, match="pip install sudachipy"):
        load("東京に行きました。", "f.txt", lang="ja")
