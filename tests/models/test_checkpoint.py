"""A Hugging Face token classifier is read as transformers runs it."""

import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModelForTokenClassification, AutoTokenizer

from seqal.config import load_config
from seqal.errors import ModelError
from seqal.models.checkpoint import checkpoint_marginals
from seqal.models.passages import Passages
from seqal.models.sources import Source

TAGS = ["O", "B-PER", "B-LOC", "B-ORG"]
SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
ARCHITECTURES = {
    "bert": SIZES,
    # It has a layer between the encoder and the classifier.
    "modernbert": SIZES,
    # Its convolutions read the padding.
    "convbert": SIZES | {"embedding_size": 32},
    "gpt2": SIZES,
    "t5": {"d_model": 32, "d_ff": 32, "num_layers": 2},
}


@pytest.fixture
def saved(tiny, tmp_path):
    def save(kind, tags=TAGS, **options):
        tokenizer, folder = AutoTokenizer.from_pretrained(tiny["encoder.name"]), tmp_path / kind
        marks = {"pad_token_id": 0, "bos_token_id": 101, "eos_token_id": 102}
        described = AutoConfig.for_model(
            kind,
            vocab_size=len(tokenizer),
            id2label=dict(enumerate(tags)),
            initializer_range=0.3,
            **marks | ARCHITECTURES[kind],
        )
        torch.manual_seed(0)
        network = AutoModelForTokenClassification.from_config(described).eval()
        network.save_pretrained(folder, **options)
        tokenizer.save_pretrained(folder)
        return folder, network, tokenizer

    return save


@pytest.mark.parametrize("kind", ARCHITECTURES)
def test_the_probabilities_are_those_of_transformers(saved, small, kind):
    folder, network, tokenizer = saved(kind, max_shard_size="1MB")
    corpus = small.corpus.select(np.arange(8))
    config = load_config(settings={"hardware.precision": "float32"})
    source = Source.find(folder, None, config, corpus)
    got = checkpoint_marginals(source.config, source.tagset, Passages(corpus, False), np.arange(8))
    expected = []
    for words in corpus:
        batch = tokenizer(words, is_split_into_words=True, return_tensors="pt")
        firsts = [batch.word_ids().index(word) for word in range(len(words))]
        expected.append(network(batch["input_ids"]).logits[0, firsts].softmax(1).detach())
    columns = [source.tagset.index[tag] for tag in TAGS]
    np.testing.assert_allclose(got[:, columns], torch.cat(expected), atol=1e-4)


def test_one_that_cannot_be_the_encoder_still_teaches(saved, new_project, small, tiny):
    settings = {"encoder.name": "auto", "encoder.english": tiny["encoder.name"]}
    project = new_project(pool=small.corpus, warm_start=saved("t5")[0], settings=settings)
    assert project.config.encoder.name == tiny["encoder.name"]
    assert project.tagset.labels == ("LOC", "ORG", "PER")


def test_bare_labels_beside_o_are_entities(saved, small):
    source = Source.find(saved("bert", ["O", "PER", "LOC"])[0], None, load_config(), small.corpus)
    assert (source.tagset.scheme, source.tagset.labels) == ("spans", ("PER", "LOC"))


def test_one_with_no_head_is_refused(saved, new_project, small, tmp_path):
    folder, network, _ = saved("modernbert")
    kept = {name: one for name, one in network.state_dict().items() if "head." not in name}
    network.save_pretrained(folder, state_dict=kept)
    with pytest.raises(ModelError, match=r"lacks the weights head\."):
        new_project(pool=small.corpus, warm_start=folder)
    assert not (tmp_path / "project").exists()
