import json

import pytest

from seqal.errors import ConfigError, InputError
from seqal.formats import corpus_of_texts


def line(text, *spans):
    return json.dumps({"text": text, "label": spans}) + "\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ana's dog (Rex), 3.5 kg.", "Ana 's dog ( Rex ) , 3.5 kg ."),
        (
            "Dr. J. Ruiz left the U.S. in 1,999. Why?",
            "Dr. J. Ruiz left the U.S. in 1,999 . / Why ?",
        ),
        ('He said "Go." She didn\'t.', 'He said " Go . " / She didn\'t .'),
        ("AT&T, O'Brien, l'Espagne, Oslo-based", "AT&T , O'Brien , l' Espagne , Oslo - based"),
        ("See https://a.org/x?y=1, @ana #go a@b.org", "See https://a.org/x?y=1 , @ana #go a@b.org"),
        ("Title\r\nA line that\nwraps\n\nlast", "Title / A line that wraps / last"),
        ("cafe\u0301👩‍👩‍👧🇪🇸 नमस्ते، دبي", "cafe\u0301 👩‍👩‍👧 🇪🇸 नमस्ते ، دبي"),
        ("他在IBM。「好！」はい", "他 在 IBM 。 / 「 好 ！ 」 / は い"),
    ],
)
def test_raw_text_is_split(text, expected):
    corpus = corpus_of_texts([text])
    assert " / ".join(map(" ".join, corpus)) == expected
    assert "".join(source.text for source in corpus.sources) == text


def test_text_in_lower_case_still_gets_sentences():
    assert {len(words) for words in corpus_of_texts(["we go on. " * 31 * 3])} == {124}


def test_each_string_is_a_document_that_knows_its_index():
    corpus = corpus_of_texts(["Go. Now.", " ", "We didn't."], lang="en")
    assert list(corpus) == [["Go", "."], ["Now", "."], ["We", "did", "n't", "."]]
    assert [about.id for about in corpus.metadata] == [0, 2]
    assert len(corpus_of_texts([""])) == 0


@pytest.mark.parametrize("texts", ["Go.", ["Go.", None]])
def test_only_a_list_of_strings_is_split(texts):
    with pytest.raises(InputError, match="string"):
        corpus_of_texts(texts)


@pytest.mark.parametrize(
    ("text", "span", "expected"),
    [
        ("😀 Rome", [2, 6], [(["😀", "Rome"], ["O", "B-X"])]),
        ("Ali 😀 زار دبي", [10, 13], [(["Ali", "😀", "زار", "دبي"], ["O", "O", "O", "B-X"])]),
        ("antiRoman", [4.0, 8.0], [(["anti", "Roma", "n"], ["O", "B-X", "O"])]),
        ("to Rome now", [2, 8], [(["to", "Rome", "now"], ["O", "B-X", "O"])]),
        ("去北京", [1, 3], [(["去", "北", "京"], ["O", "B-X", "I-X"])]),
        (
            "Wham! Rap\nYes",
            [0, 9],
            [(["Wham", "!", "Rap"], ["B-X", "I-X", "I-X"]), (["Yes"], ["O"])],
        ),
    ],
)
def test_spans_become_tags(load, text, span, expected):
    assert list(load(line(text, [*span, "X"]), "f.jsonl")) == expected


def test_a_label_with_spaces(load, caplog):
    assert load(line("1999", [0, 4, "Date of birth"]), "f.jsonl").tags == ("B-Date_of_birth",)
    assert "'Date of birth' as Date_of_birth" in caplog.text


OVERLAPPING = line(
    "Bank of New York City", [0, 11, "A"], [8, 21, "B"], [12, 16, "C"], [12, 16, "C"]
)


def test_overlaps_are_named(refusal):
    first, _ = refusal(OVERLAPPING, "f.jsonl")
    assert first.startswith("f.jsonl:1: A 'Bank of New' (0 to 11) overlaps B 'New York City'")
    assert "--overlaps" in first


@pytest.mark.parametrize(
    ("rule", "tags"),
    [
        ("longest", "O O B-B I-B I-B"),
        ("shortest", "B-A I-A I-A B-C O"),
        ("first", "B-A I-A I-A B-C O"),
    ],
)
def test_a_rule_for_overlaps(load, caplog, rule, tags):
    assert load(OVERLAPPING, "f.jsonl", overlaps=rule).tags == tuple(tags.split())
    assert f"left out spans by --overlaps {rule}" in caplog.text


def test_a_misspelt_rule(load):
    with pytest.raises(ConfigError, match="did you mean 'longest'"):
        load(OVERLAPPING, "f.jsonl", overlaps="long")


@pytest.mark.parametrize(
    ("span", "shown"),
    [
        ([3, 8, "LOC"], "runs past the text of 6"),
        ([4, 2, "LOC"], "not a span"),
        (["2", 6, "LOC"], "not a span"),
        ([2, 6, 7], "the label 7"),
        ([2, 6, "O"], "'O' cannot be a label"),
        ([2, 6], "[start, end"),
    ],
)
def test_a_bad_span(refusal, span, shown):
    (fault,) = refusal(line("Ana", [0, 3, "PER"]) + line("😀 Rome", span), "f.jsonl")
    assert fault.startswith("f.jsonl:2: ")
    assert shown in fault
