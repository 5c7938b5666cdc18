import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from safetensors.torch import load_file

import seqal
from seqal.errors import ConfigError, InputError, ModelError
from seqal.models import hub
from seqal.models.masked import MaskedModel
from seqal.models.transformer import forget_loaded
from seqal.project.adapting import adapt

BRIEF = {"adaptation.words": 4000, "adaptation.batch_words": 200, "adaptation.learning_rate": 1e-4}


@pytest.fixture(scope="module")
def adapted(tmp_path_factory, sample, tiny):
    folder = tmp_path_factory.mktemp("adapted") / "encoder"
    return folder, adapt(sample, folder, settings=tiny | BRIEF)


@pytest.fixture
def read_words(monkeypatch):
    """The lists of words that are trained on, and then those that are held out."""
    parts, rows = [], MaskedModel.rows
    monkeypatch.setattr(MaskedModel, "rows", lambda *given: parts.append(given[1]) or rows(*given))
    return parts


def test_the_held_out_loss_falls_within_the_words_allowed(adapted):
    _, done = adapted
    assert done.loss_after < done.loss_before
    assert 4000 <= done.words_read < 4500


def test_transformers_loads_it_whole(adapted):
    from transformers import pipeline

    assert pipeline("fill-mask", model=str(adapted[0]))("she works in [MASK] .")


def test_a_model_trains_on_it_with_the_same_layers(adapted, small, tiny, model):
    other = seqal.train(small, settings=tiny | {"encoder.name": str(adapted[0])})
    assert other.config.encoder.layers == model.config.encoder.layers
    before, after = (one.transformer().encode([[["Ana", "left"]]]) for one in (model, other))
    assert not before.allclose(after, atol=0.01)


def test_tags_make_no_difference(adapted, sample, tiny, tmp_path):
    adapt(sample.corpus, tmp_path / "bare", settings=tiny | BRIEF)
    tagged, bare = (load_file(one / "model.safetensors") for one in (adapted[0], tmp_path / "bare"))
    assert all(tagged[name].equal(bare[name]) for name in tagged)


def test_only_hidden_positions_are_predicted_and_as_the_whole_head_would(model):
    import torch

    masked = MaskedModel(model.config.updated({"hardware.precision": "float32"}))
    ids = torch.arange(2000, 2012).view(2, 6)
    hidden, present = ids % 5 == 0, torch.ones_like(ids)
    expected = masked.network(input_ids=ids, attention_mask=present).logits[hidden]
    assert masked._logits(ids, present, hidden).allclose(expected, atol=1e-4)


def test_a_sentence_longer_than_the_encoder_is_read_whole(model):
    rows = MaskedModel(model.config).rows([["word"] * 1200])
    assert sum((row.words >= 0).sum() for row in rows) == 1200
    assert max(len(row.ids) for row in rows) <= 512


def test_copies_of_held_out_text_are_not_trained_on(small, tiny, tmp_path, read_words):
    adapt(list(small.corpus)[:30] * 3, tmp_path / "out", settings=tiny | {"adaptation.passes": 1})
    taught, held_out = ({tuple(words) for words in part} for part in read_words)
    assert held_out and not taught & held_out


def test_a_project_hands_on_its_layers_and_keeps_back_its_holdout(
    cli, new_project, small, read_words
):
    distinct = list(dict.fromkeys(map(tuple, small.corpus)))
    labels = small.tagset.labels
    project = new_project(pool=distinct, labels=labels, settings={"encoder.layers": [1]})
    project.hold_out("300w")
    held = {distinct[one] for one in project._history.holdout}
    project.add(labelled=small.select(np.arange(40)))
    said = cli("adapt", project.path, "--out", "enc", "--set", "adaptation.passes=1").out
    assert held and not held & {tuple(words) for part in read_words for words in part}
    assert re.search(r"loss: \d\.\d+ before, \d\.\d+ after", said)
    cli(*said.split("Next: seqal ")[1].split())
    encoder = seqal.load("MODEL").config.encoder
    assert (encoder.name, encoder.layers) == (str(Path("MODEL/encoder").resolve()), (1,))
    held, adapted = (
        safetensors.torch.load_file(f"{folder}/model.safetensors")
        for folder in (encoder.name, "enc")
    )
    table = next(name for name in held if "word_embeddings" in name)
    assert torch.equal(held[table], next(adapted[name] for name in adapted if name.endswith(table)))


def test_the_command_on_raw_text(cli, small, tiny_options):
    Path("raw.txt").write_text("\n".join(map(" ".join, small.corpus)), "utf-8")
    command = "adapt", "raw.txt", "--out", "enc", "--words", 1, *tiny_options
    assert int(re.search(r"on ([\d,]+) words", cli(*command).out)[1].replace(",", "")) < 1500
    assert "already exists" in cli(*command, code=1).err
    cli(*command, "--force")
    cli("init", "news", "--pool", "raw.txt", "--set", "encoder.name=enc")


def test_refusals(adapted, small, tiny, model, project, tmp_path):
    from transformers import AutoModel, AutoTokenizer

    out, headless = tmp_path / "out", tmp_path / "headless"
    for kind in (AutoModel, AutoTokenizer):
        kind.from_pretrained(hub.encoder_folder(model.config.encoder)).save_pretrained(headless)
    with pytest.raises(ModelError, match="no masked-word head"):
        adapt(small, out, settings={"encoder.name": str(headless)})
    with pytest.raises(ConfigError, match="no transformer to adapt"):
        adapt(small, out, "shen")
    with pytest.raises(InputError, match="nothing to train on"):
        adapt([["Ana", "left"]], out, settings=tiny)
    with pytest.raises(ModelError, match="is a project"):
        adapt(small, project.path, settings=tiny, overwrite=True)
    with pytest.raises(ModelError, match="is the encoder to adapt"):
        adapt(small, adapted[0], settings={"encoder.name": str(adapted[0])}, overwrite=True)
    assert not out.exists()


def test_a_diverged_encoder_is_not_saved(small, tiny, tmp_path):
    with pytest.raises(ModelError, match=r"diverged.*adaptation\.learning_rate"):
        adapt(small, tmp_path / "out", settings=tiny | BRIEF | {"adaptation.learning_rate": 1e9})
    assert not (tmp_path / "out").exists()


def test_a_project_says_that_its_encoder_has_moved(adapted, small, new_project, tmp_path):
    shutil.copytree(adapted[0], folder := tmp_path / "encoder")
    project = new_project(labelled=small, settings={"encoder.name": str(folder)})
    folder.rename(tmp_path / "moved")
    forget_loaded()
    with pytest.raises(ModelError, match=r"gone from .*encoder; put it back"):
        project.train()
