"""The sample corpus in data/ is well formed, and its two splits are separate."""

from pathlib import Path

import pytest

DATA = Path(__file__).resolve().parents[1] / "data"
LABELS = {"PER", "ORG", "LOC", "PRODUCT", "EVENT", "WORK"}


def read(split: str) -> list[tuple[tuple[str, ...], tuple[str, ...]]]:
    """Return the words and tags of each sentence, without using seqal's own reader."""
    text = (DATA / f"{split}.conll").read_bytes().decode("utf-8")
    assert text.startswith("-DOCSTART-\tO\n\n")
    sentences = []
    for block in text.rstrip("\n").split("\n\n"):
        if block != "-DOCSTART-\tO":
            words, tags = zip(*(line.split("\t") for line in block.split("\n")), strict=True)
            sentences.append((words, tags))
    return sentences


@pytest.mark.parametrize("split", ["train", "test"])
def test_tags_are_valid_iob2(split: str) -> None:
    for words, tags in read(split):
        for previous, tag in zip(("O", *tags), tags, strict=False):
            assert tag == "O" or (tag[:2] in {"B-", "I-"} and tag[2:] in LABELS), words
            if tag.startswith("I-"):
                assert previous[2:] == tag[2:], words


@pytest.mark.parametrize("split", ["train", "test"])
def test_every_label_occurs(split: str) -> None:
    assert {tag[2:] for _, tags in read(split) for tag in tags if tag != "O"} == LABELS


def test_no_test_sentence_is_in_train() -> None:
    train = {words for words, _ in read("train")}
    assert not [words for words, _ in read("test") if words in train]
