import shutil

import numpy as np
import pytest
import torch

import seqal
from seqal.config import load_config
from seqal.models.cached import fit_cached
from seqal.models.hub import pin_encoder
from seqal.models.passages import MAX_PASSAGE_WORDS, Passages
from seqal.models.transformer import Transformer


@pytest.fixture
def encoded(monkeypatch):
    """The number of words in each call to the encoder."""
    counts, real = [], Transformer.encode

    def counting(self, passages):
        vectors = real(self, passages)
        counts.append(len(vectors))
        return vectors

    monkeypatch.setattr(Transformer, "encode", counting)
    return counts


@pytest.fixture
def config(tiny, small):
    return pin_encoder(load_config(settings=tiny), small.corpus)


def everything(features):
    features.encode()
    return torch.from_numpy(features.take(np.arange(len(features.corpus.words))))


def test_text_is_encoded_once_whatever_the_seed(small, config, tmp_path, encoded):
    first = everything(fit_cached(small.corpus, config, tmp_path))
    again = everything(fit_cached(small.corpus, config.updated({"seed": 7}), tmp_path))
    assert sum(encoded) == len(small.corpus.words)
    assert torch.equal(first, again)


def test_a_deleted_or_damaged_cache_is_made_again(small, config, tmp_path):
    features = fit_cached(small.corpus, config, tmp_path / "cache")
    first = everything(features)
    shutil.rmtree(tmp_path / "cache")
    assert torch.equal(everything(features), first)
    del features
    for path in (tmp_path / "cache").rglob("*.shard"):
        path.write_bytes(path.read_bytes()[:150])
    assert torch.equal(everything(fit_cached(small.corpus, config, tmp_path / "cache")), first)


def test_context_is_the_document_and_nothing_else(model):
    target, neighbour = ["Jordan", "won"], ["The", "river", "flooded"]

    def vector(documents):
        return everything(model.featurizer.features(seqal.Corpus.from_documents(documents)))[:2]

    assert torch.equal(vector([[target]]), vector([[target], [neighbour]]))
    assert not torch.equal(vector([[target]]), vector([[target, neighbour]]))


def test_a_model_that_learned_without_documents_reads_each_sentence_alone(small, tiny):
    alone = seqal.TaggedCorpus.from_sentences(small.corpus, small.sentence_tags())
    trained = seqal.train(alone, settings=tiny | {"training.steps": 10})
    assert trained.tag(small) == trained.tag(alone)


def test_word_vectors_are_subword_means_of_the_real_network(config):
    from transformers import AutoModel, AutoTokenizer

    words, name = ["Unbelievably", "Zyxtra", "won"], config.encoder.name
    batch = AutoTokenizer.from_pretrained(name)(
        words, is_split_into_words=True, return_tensors="pt"
    )
    layers = AutoModel.from_pretrained(name)(**batch, output_hidden_states=True).hidden_states
    states, owners = torch.cat(layers[1:], -1)[0], np.array(batch.word_ids())
    expected = torch.stack([states[owners == word].mean(0) for word in range(3)])
    got = Transformer(config.encoder, torch.float32, torch.device("cpu")).encode([[words]])
    torch.testing.assert_close(got, expected, atol=1e-4, rtol=1e-4)


def test_a_huge_document_is_cut_into_passages():
    passages = Passages(seqal.Corpus.from_documents([[["a"] * 10] * 1000, [["b"]]]), True)
    assert passages.sizes.tolist() == [MAX_PASSAGE_WORDS] * 5 + [1]


def test_the_first_batch_does_not_wait_for_the_pool(new_project, sample, encoded):
    pool = [[f"no{copy}", *words] for copy in range(4) for words in sample.corpus]
    project = new_project(pool=pool, labels=["PER"])
    assert not encoded
    assert project.ask("10min")
    assert sum(encoded) < project.status().words / 4
    project.encode()
    assert sum(encoded) == project.status().words
