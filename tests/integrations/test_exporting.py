import json
from dataclasses import replace

import numpy as np
import pytest
import spacy
import torch
import transformers

import seqal
from seqal.errors import ConfigError, ModelError, SeqalError
from seqal.integrations.exporting import export_spacy, export_transformers
from seqal.models.tagger import Tagger
from seqal.tagset import spans_of

TEXT = "She joined Norte Rail."


def test_a_project_becomes_a_pipeline(new_project, small, tmp_path):
    project = new_project(labelled=small)
    export_spacy(project.path, tmp_path / "out")
    nlp = spacy.load(tmp_path / "out")
    assert (
        [(ent.text, ent._.seqal_confidence) for ent in nlp(TEXT).ents]
        == [(one.text, one.confidence) for one in project.train().predict([TEXT])[0]]
        != []
    )
    assert nlp.lang == "en"
    assert nlp.meta["requirements"][0].startswith("seqal-ner>=")
    assert str(tmp_path) not in (tmp_path / "out" / "config.cfg").read_text("utf-8")
    with pytest.raises(ModelError, match="is a project; export to a folder of its own"):
        export_spacy(project, project.path, overwrite=True)


def test_the_language_and_replacing(model, model_folder, tmp_path):
    def language():
        return json.loads((out / "meta.json").read_text("utf-8"))["lang"]

    out = tmp_path / "out"
    with pytest.raises(ConfigError, match="no language 'klingon'"):
        export_spacy(model_folder, out, lang="klingon")
    export_spacy(model_folder, out)
    with pytest.raises(SeqalError, match="--force"):
        export_spacy(model_folder, out, lang="da")
    assert language() == "en"
    export_spacy(model_folder, out, lang="da", overwrite=True)
    assert language() == "da"
    export_spacy(replace(model, language="qu"), out, overwrite=True)
    assert language() == "xx"


def test_a_failed_export_leaves_nothing(model, tmp_path, monkeypatch):
    def fail(*_, **__):
        raise OSError("the disk is full")

    monkeypatch.setattr(Tagger, "save", fail)
    with pytest.raises(OSError):
        export_spacy(model, tmp_path / "out")
    assert list(tmp_path.iterdir()) == []


def test_transformers_gives_the_same_scores_and_entities(tuned, small, tmp_path):
    export_transformers(tuned, tmp_path / "out")
    find = transformers.pipeline("token-classification", str(tmp_path / "out"), device="cpu")
    assert find.tokenizer.model_max_length == 512
    compared = 0
    for words in list(small.corpus)[:40]:
        features = tuned.featurizer.features(seqal.Corpus.from_sentences([words]))
        ours = tuned.posterior(features, np.arange(1))
        given = find.tokenizer(words, is_split_into_words=True, return_tensors="pt")
        with torch.no_grad():
            theirs = find.model(**given).logits[
                0, list(map(given.word_ids().index, range(len(words))))
            ]
        assert theirs.numpy() == pytest.approx(ours.scores, abs=1e-3)
        is_legal = np.array_equal(ours.scores.argmax(1), ours.best_path)
        if is_legal and all(word.isalnum() or len(word) == 1 for word in words):
            text, spans = " ".join(words), spans_of(tuned.tag([words])[0])
            assert [
                (text[one["start"] : one["end"]], one["entity_group"])
                for one in find(text, aggregation_strategy="first")
            ] == [(" ".join(words[start:end]), label) for start, end, label in spans]
            compared += len(spans)
    assert compared > 20


def test_other_models_are_refused_with_the_remedy(model_folder, project, tuned, tmp_path):
    two_layers = replace(tuned, config=tuned.config.updated({"encoder.layers": [1, 2]}))
    for source in (model_folder, project.path, two_layers):
        with pytest.raises(ModelError, match="--config finetune"):
            export_transformers(source, tmp_path / "out")
    assert not (tmp_path / "out").exists()
