"""Words are split as they are in running text, whatever the tokenizer's class."""

import json

import pytest
import torch
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers, processors, trainers
from transformers import AutoModelForMaskedLM, AutoTokenizer, PreTrainedTokenizerFast

import seqal
from seqal.config import load_config
from seqal.models import hub
from seqal.models.hardware import CPU
from seqal.models.masked import MaskedModel
from seqal.models.pretrained import load_network
from seqal.models.transformer import Transformer
from seqal.models.vectors import load_vectors

WORDS = ["Ana", "O'Brien-Reyes", "left", "the", "city", "in", "2019"]
SPECIAL = {f"{name}_token": f"[{name.upper()}]" for name in ("pad", "unk", "cls", "sep", "mask")}


def byte_level(**options):
    return pre_tokenizers.ByteLevel(add_prefix_space=False, **options)


# The normalizer and pre-tokenizer that each family of encoders has.
KINDS = {
    "ModernBERT": (normalizers.NFC(), byte_level()),
    "Llama": (
        None,
        pre_tokenizers.Sequence(
            [
                pre_tokenizers.Split(Regex(r" ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+"), "isolated"),
                byte_level(use_regex=False),
            ]
        ),
    ),
    "Gemma": (normalizers.Replace(" ", "▁"), pre_tokenizers.Split("▁", "merged_with_next")),
    "Metaspace": (None, pre_tokenizers.Metaspace(prepend_scheme="never")),
}


@pytest.fixture
def settings(request, small, tiny, tmp_path):
    """For the tiny encoder, under a tokenizer of transformers' generic class."""
    backend = Tokenizer(models.BPE(unk_token="[UNK]"))
    backend.normalizer, backend.pre_tokenizer = KINDS[getattr(request, "param", "ModernBERT")]
    trainer = trainers.BpeTrainer(vocab_size=900, special_tokens=[*SPECIAL.values()])
    backend.train_from_iterator(map(" ".join, [*small.corpus, WORDS]), trainer)
    backend.post_processor = processors.RobertaProcessing(
        ("[SEP]", 3), ("[CLS]", 2), add_prefix_space=False
    )
    if isinstance(backend.pre_tokenizer, pre_tokenizers.Sequence):
        backend.post_processor = processors.Sequence([backend.post_processor])
    folder = tmp_path / "encoder"
    PreTrainedTokenizerFast(tokenizer_object=backend, **SPECIAL).save_pretrained(folder)
    AutoModelForMaskedLM.from_pretrained(tiny["encoder.name"]).save_pretrained(folder)
    return tiny | {"encoder.name": str(folder), "training.steps": 20}


@pytest.mark.parametrize("settings", KINDS, indirect=True)
def test_every_use_of_a_tokenizer_gets_the_subwords_of_running_text(settings, small, tmp_path):
    config = hub.pin_encoder(load_config(settings=settings | {"encoder.layers": [2]}), small.corpus)
    original = AutoTokenizer.from_pretrained(config.encoder.name)
    expected = original(" " + " ".join(WORDS))["input_ids"]
    assert original(WORDS, is_split_into_words=True)["input_ids"] != expected

    (row,) = MaskedModel(config).rows([WORDS])
    assert row.ids.tolist() == expected

    transformer = Transformer(config.encoder, torch.float32, CPU)
    states = load_network(config.encoder, torch.float32, CPU)(torch.tensor([expected]))[0][0]
    means = torch.stack([states[row.words == word].mean(0) for word in range(len(WORDS))])
    torch.testing.assert_close(transformer.encode([[WORDS]]), means, atol=1e-4, rtol=1e-4)

    vectors = load_vectors(config)
    rows = vectors.table[row.ids[row.words == 2]].float()
    torch.testing.assert_close(vectors(WORDS)[2], rows.mean(0))

    transformer.save(tmp_path / "saved")
    saved = AutoTokenizer.from_pretrained(tmp_path / "saved")
    assert saved(WORDS, is_split_into_words=True)["input_ids"] == expected
    assert saved("the city", return_offsets_mapping=True)["offset_mapping"][1][0] == 0


def test_a_model_saved_without_the_setting_keeps_its_subwords(
    settings, small, new_project, tmp_path
):
    spaced = seqal.train(small, settings=settings)
    spaced.save(tmp_path / "model")
    assert seqal.load(tmp_path / "model").tag(small) == spaced.tag(small)

    card = tmp_path / "model" / "model.json"
    described = json.loads(card.read_text("utf-8"))
    del described["config"]["encoder.prefix_space"]
    card.write_text(json.dumps(described), "utf-8")
    older = seqal.load(tmp_path / "model")
    encoder = older.config.encoder
    original = AutoTokenizer.from_pretrained(encoder.name)
    ids = original(["the"], is_split_into_words=True)["input_ids"]
    layers = load_network(encoder, torch.float32, CPU)(
        torch.tensor([ids]), output_hidden_states=True
    ).hidden_states
    expected = torch.cat(layers[1:], -1)[0, 1:-1].mean(0, keepdim=True)
    got = Transformer(encoder, torch.float32, CPU).encode([[["the"]]])
    torch.testing.assert_close(got, expected, atol=1e-4, rtol=1e-4)
    assert older.featurizer.key != spaced.featurizer.key

    project = new_project(warm_start=tmp_path / "model", settings=settings)
    assert project.config.encoder.prefix_space


def test_a_project_saved_without_the_setting_keeps_its_subwords(new_project):
    path = new_project().path / "config.json"
    stored = json.loads(path.read_text("utf-8"))
    assert stored["encoder"].pop("prefix_space")
    path.write_text(json.dumps(stored), "utf-8")
    assert not seqal.Project.open(path.parent).config.encoder.prefix_space
