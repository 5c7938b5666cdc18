import json

import numpy as np
import pytest
import torch

import seqal
from seqal.errors import InputError, ModelError, SeqalError
from seqal.files import shipped
from seqal.tagset import to_iob2


def test_it_learns_the_sample(model):
    assert model.evaluate(seqal.read(shipped("data") / "test.conll")).f1 > 0.35


def test_tags_do_not_depend_on_the_rest_of_the_batch(model, small):
    sentences = list(small.corpus)[:60]
    assert model.tag(sentences) == [model.tag([words])[0] for words in sentences]


@pytest.mark.parametrize(
    "words",
    [
        ["Ana", "joined", "Norte", "Rail"] * 500,
        ["\u200b", "\x07", "Rome", "\n" * 1000, "😀"],
        ["x" * 10_000, "[SEP]", "[MASK]"],
    ],
    ids=["2,000 words", "no subwords", "long and special"],
)
def test_one_legal_tag_a_word(model, words):
    (tags,) = model.tag([words])
    assert len(tags) == len(words)
    assert tags == to_iob2(tags)


def test_a_long_sentence_is_tagged_to_its_end(model):
    (tags,) = model.tag([["They", "flew", "to", "Paris", "yesterday", "."] * 340])
    assert "B-LOC" in tags[-60:]


def test_empty_input_and_strings(model):
    assert model.tag([]) == []
    assert [len(tags) for tags in model.tag([[], ["Rome"]])] == [0, 1]
    with pytest.raises(InputError, match="list of words"):
        model.tag(["Ana joined Norte Rail"])
    with pytest.raises(InputError, match="over the limit"):
        model.tag([["x" * 10_001]])


def test_training_is_repeatable_and_leaves_global_randomness_alone(small, tiny):
    state = torch.get_rng_state()
    first, second = (seqal.train(small, settings=tiny).network.weights() for _ in range(2))
    assert all(torch.equal(first[name], second[name]) for name in first)
    assert torch.equal(state, torch.get_rng_state())


def test_unknown_is_not_learned_as_outside(small, tiny):
    """With most entities hidden behind `?`, a model that read them as `O` would find few."""
    hidden = np.random.default_rng(0).random(len(small)) < 0.7

    def recall(mask):
        rows = zip(small.sentence_tags(), hidden, strict=True)
        tags = [[mask] * len(row) if hide else row for row, hide in rows]
        tagged = seqal.TaggedCorpus.from_sentences(small.corpus, tags)
        return seqal.train(tagged, settings=tiny).evaluate(small).recall

    assert recall("?") > recall("O") + 0.1


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_plain_tags_from_one_tiny_sentence(tiny, precision):
    tagged = seqal.TaggedCorpus.from_sentences([["Dogs", "bark"]], [["NOUN", "VERB"]])
    trained = seqal.train(tagged, settings=tiny | {"hardware.precision": precision})
    assert trained.tag(tagged) == [["NOUN", "VERB"]]
    assert trained.evaluate(tagged).mode == "accuracy by word"


class TestSaving:
    @pytest.fixture
    def saved(self, model, tmp_path):
        model.save(tmp_path / "model")
        return tmp_path / "model"

    def test_round_trip(self, model, saved, small):
        assert seqal.load(saved).tag(small) == model.tag(small)
        assert sorted(path.suffix for path in saved.iterdir()) == [".json", ".safetensors"]
        card = json.loads((saved / "model.json").read_text())
        assert card["format_version"] == 2
        assert len(card["config"]["encoder.revision"]) == 40

    def test_nothing_is_replaced_unasked(self, model, saved):
        (saved / "notes.txt").write_text("mine")
        with pytest.raises(SeqalError, match="already exists"):
            model.save(saved)
        model.save(saved, overwrite=True)
        assert (saved / "notes.txt").read_text() == "mine"

    @pytest.mark.parametrize("name", ["model.json", "weights.safetensors"])
    def test_a_truncated_file_is_named(self, saved, name):
        (saved / name).write_bytes((saved / name).read_bytes()[:200])
        with pytest.raises(ModelError, match=name):
            seqal.load(saved)

    @pytest.mark.parametrize(
        ("change", "message"),
        [
            ({"labels": ["PER"]}, "do not fit"),
            ({"labels": list("ABCDEF")}, "labels"),
            ({"config": {"encoder.layers": [2]}}, "encoder"),
            ({"format_version": 99}, "upgrade seqal"),
        ],
    )
    def test_a_card_that_does_not_match(self, saved, change, message):
        card = json.loads((saved / "model.json").read_text())
        (saved / "model.json").write_text(json.dumps(card | change))
        with pytest.raises(ModelError, match=message):
            seqal.load(saved)
