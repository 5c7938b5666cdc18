import json

import pytest

from seqal.corpus import Source


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize("name", ["f.jsonl", "f.txt"])
def test_tags_and_documents_are_optional(load, name):
    text = lines(
        {"tokens": ["Ana", "left"], "tags": ["S-PER", None], "document": "a", "id": 7},
        {"tokens": ["Yes"], "tags": None, "document": "a"},
        {"tokens": ["No"]},
        {"tokens": ["So"]},
    )
    tagged = load(text, name)
    assert tagged.sentence_tags() == [["B-PER", "?"], ["?"], ["?"], ["?"]]
    assert tagged.corpus.document_bounds.tolist() == [0, 2, 3, 4]


@pytest.mark.parametrize("extra", [{}, {"offsets": [[0, 1], [2, 6]]}])
def test_offsets_count_code_points(load, extra):
    tagged = load(lines({"tokens": ["😀", "Rome"], "text": "😀 Rome", **extra}), "f.jsonl")
    assert tagged.corpus.sources == (Source("😀 Rome", ((0, 1), (2, 6))),)


def test_tags_under_another_key_get_a_note(load, caplog):
    assert load(lines({"tokens": ["Ana"], "ner_tags": [1]}), "f.jsonl").tags == ("?",)
    assert "ner_tags" in caplog.text


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("{broken", "JSON object"),
        ("[1]", "JSON object"),
        ('{"text": "Ana"}', '"tokens" is missing'),
        ('{"tokens": "Ana"}', "'Ana'"),
        ('{"tokens": []}', "no words"),
        ('{"tokens": [3]}', "3 is not a word"),
        ('{"tokens": ["\\ud83d"]}', "half a character"),
        ('{"tokens": ["a"], "tags": "O"}', "give a list"),
        ('{"tokens": ["a"], "tags": ["O", "O"]}', "2 tags for 1"),
        ('{"tokens": ["a"], "tags": [0]}', "not a string"),
        ('{"tokens": ["a"], "tags": ["PER"]}', "'PER'"),
        ('{"tokens": ["a"], "offsets": [[0, 1]]}', '"text"'),
        ('{"tokens": ["a"], "text": "a", "offsets": []}', '"offsets"'),
        ('{"tokens": ["a"], "text": "a", "offsets": [[0, 9]]}', "[0, 9]"),
    ],
)
def test_a_bad_line(refusal, line, shown):
    (fault,) = refusal(lines({"tokens": ["Ana"], "tags": ["B-PER"]}) + line, "f.jsonl")
    assert fault.startswith("f.jsonl:2: ")
    assert shown in fault
