import json
import pickle
import shutil

import pytest
import spacy
import transformers
from spacy.cli.package import package

import seqal
from seqal.errors import ModelError
from seqal.models import hub

TEXT = "She joined Norte Rail. They met Maria Costa in Porto."


def found(nlp):
    return [[ent.text, ent.label_, ent._.seqal_confidence] for ent in nlp(TEXT).ents]


def test_a_package_needs_no_other_folder_and_no_network(pipeline, model_folder, python, tmp_path):
    nlp = pipeline(model=str(shutil.copytree(model_folder, tmp_path / "model")))
    nlp.to_disk(tmp_path / "saved")
    shutil.rmtree(tmp_path / "model")
    package(tmp_path / "saved", tmp_path, name="news", version="1.0", create_sdist=False)
    shutil.rmtree(tmp_path / "saved")
    script = (
        f"import json, spacy; doc = spacy.load('en_news-1.0/en_news/en_news-1.0')({TEXT!r});"
        "print(json.dumps([[e.text, e.label_, e._.seqal_confidence] for e in doc.ents]))"
    )
    printed = python("-c", script, HF_HOME=str(tmp_path / "empty"), HF_HUB_OFFLINE="1")
    assert json.loads(printed) == [
        [*one[:2], pytest.approx(one[2], abs=0.01)] for one in found(nlp)
    ]
    assert "Norte Rail" in printed


@pytest.mark.parametrize("kind", ["model", "tuned", "word-level"])
def test_each_kind_of_model_survives_disk_bytes_and_pickle(kind, request, small, tmp_path):
    nlp = spacy.blank("en")
    settings = {"words.vectors": "none", "training.steps": 30, "training.learning_rate": 0.01}
    nlp.add_pipe("seqal").tagger = (
        seqal.train(small, "fast", settings)
        if kind == "word-level"
        else request.getfixturevalue(kind)
    )
    expected = found(nlp)
    nlp.to_disk(tmp_path / "saved")
    spacy.load(tmp_path / "saved").to_disk(tmp_path / "saved")
    loaded = spacy.load(tmp_path / "saved")
    shutil.rmtree(tmp_path / "saved")
    from_bytes = spacy.util.load_model_from_config(loaded.config).from_bytes(loaded.to_bytes())
    pickled = pickle.loads(pickle.dumps(from_bytes))
    assert found(loaded) == found(from_bytes) == found(pickled) == expected != []


def test_another_tuning_in_the_same_folder_is_read_afresh(tuned, small, tmp_path):
    other = seqal.train(small, tuned.config, {"training.steps": 1})
    for model in (tuned, other):
        model.save(tmp_path / "model", overwrite=True, with_encoder=True)
        assert seqal.load(tmp_path / "model").predict([TEXT]) == model.predict([TEXT])
    assert (tmp_path / "model" / "weights.safetensors").stat().st_size < 50_000


def test_an_encoder_that_lists_its_layers_is_saved_cut_short(model, small, tiny, tmp_path):
    tokenizer = transformers.AutoTokenizer.from_pretrained(hub.encoder_folder(model.config.encoder))
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    described = transformers.ModernBertConfig(num_hidden_layers=3, **sizes)
    for part in (tokenizer, transformers.AutoModel.from_config(described)):
        part.save_pretrained(tmp_path / "encoder")
    settings = {"encoder.name": str(tmp_path / "encoder"), "encoder.layers": [2]}
    cut = seqal.train(small, settings=tiny | settings)
    cut.save(tmp_path / "model", with_encoder=True)
    shutil.rmtree(tmp_path / "encoder")
    assert seqal.load(tmp_path / "model").predict([TEXT]) == cut.predict([TEXT]) != [[]]


def test_damage_is_named(pipeline, tmp_path):
    nlp = pipeline()
    with pytest.raises(ModelError, match="bytes are damaged"):
        nlp.get_pipe("seqal").from_bytes(b"half")
    nlp.to_disk(tmp_path / "saved")
    (tmp_path / "saved" / "seqal" / "encoder" / "model.safetensors").unlink()
    with pytest.raises(ModelError, match="holds no encoder"):
        spacy.load(tmp_path / "saved")
