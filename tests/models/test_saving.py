"""What a saved model holds, what it must not hold, and which saved models load."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import spacy
import torch

import seqal
from seqal.errors import ConfigError, ModelError
from seqal.integrations.exporting import export_spacy, export_transformers
from seqal.models import hub, vectors
from seqal.models.api import train_further
from seqal.models.transformer import forget_loaded

OLD = Path(__file__).parent.parent / "fixtures" / "model-format-1"
EXPECTED = json.loads((OLD / "expected.json").read_text("utf-8"))
SENTENCES = [sentence.split() for sentence in EXPECTED["sentences"]]
BRIEF = {"training.steps": 3, "words.width": 16, "words.vector_dimensions": 8}


def tags(model):
    return [" ".join(row) for row in model.tag(SENTENCES)]


def contents(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def card(folder):
    return json.loads((folder / "model.json").read_text("utf-8"))


@pytest.fixture
def text(small):
    return small.select(np.arange(30))


@pytest.fixture
def encoder(model, tmp_path):
    return shutil.copytree(hub.encoder_folder(model.config.encoder), tmp_path / "mine" / "encoder")


class TestFormat1:
    @pytest.mark.parametrize("name", EXPECTED["tags"])
    def test_it_gives_the_same_tags_and_so_does_a_new_copy(self, name, tmp_path, caplog):
        old = seqal.load(OLD / name)
        assert tags(old) == EXPECTED["tags"][name]
        old.save(tmp_path / "new")
        assert tags(seqal.load(tmp_path / "new")) == EXPECTED["tags"][name]
        assert b"/data" not in contents(tmp_path / "new")
        assert b"llm.example" not in contents(tmp_path / "new")
        assert ("still lists the words" in caplog.text) == (name in ("fast", "shen"))

    def test_inside_a_spacy_pipeline(self):
        found = spacy.load(OLD / "spacy")(EXPECTED["spacy"]["text"]).ents
        assert [f"{one.text}/{one.label_}" for one in found] == EXPECTED["spacy"]["entities"]

    def test_as_a_projects_warm_start(self, small, tmp_path):
        settings = {"hardware.precision": "float32"}
        project = seqal.Project.create(
            tmp_path / "p", small, warm_start=OLD / "default", settings=settings
        )
        shutil.copytree(OLD / "warm-start", project.path / "warm-start", dirs_exist_ok=True)
        assert tags(seqal.Project.open(project.path).train()) == EXPECTED["tags"]["warm-start"]

    @pytest.mark.parametrize("name", ["gazetteer", "shen"])
    def test_a_new_project_starts_from_it(self, name, small, tmp_path):
        project = seqal.Project.create(
            tmp_path / "p",
            small,
            warm_start=OLD / name,
            config="shen" if name == "shen" else "default",
            settings={"hardware.precision": "float32", "training.soft_words": 0},
        )
        assert tags(project.train()) == EXPECTED["tags"][name]


class TestSettings:
    def test_only_the_models_own_are_kept(self, text, tmp_path):
        project = {"llm.url": "http://llm.example/v1", "stopping.budget": "2h", "tree.A": ["PER"]}
        settings = {"words.vectors": "none", "training.steps": 2, "encoder.name": "/nowhere"}
        seqal.train(text, "fast", project | settings).save(tmp_path)
        kept = card(tmp_path)["config"]
        assert {key.split(".")[0] for key in kept} == {"model", "words", "training", "hardware"}
        assert kept["words.layers"] == 3  # Needed, so kept even at its default.
        assert seqal.load(tmp_path).config.training.learning_rate == 2e-3

    @pytest.mark.parametrize("name", ["default", "new"])
    def test_unknown_ones_are_passed_over(self, name, tmp_path):
        if name == "new":
            seqal.load(OLD / "default").save(tmp_path)
        else:
            shutil.copytree(OLD / name, tmp_path, dirs_exist_ok=True)
        later = card(tmp_path) | {"licence": "MIT"}
        later["config"] |= {"new": {"key": 1}, "head.new": [2], "sampling.method": "new"}
        later["config"] |= {"words.characters": "new", "llm.url": "http://a@b"}
        (tmp_path / "model.json").write_text(json.dumps(later))
        assert tags(seqal.load(tmp_path)) == EXPECTED["tags"]["default"]

    def test_an_unknown_kind_of_model_is_refused(self, model, tmp_path):
        model.save(tmp_path)
        later = card(tmp_path)
        later["config"]["model.decoder"] = "new"
        (tmp_path / "model.json").write_text(json.dumps(later))
        with pytest.raises(ModelError, match=r"model\.decoder cannot be 'new'.*upgrade seqal"):
            seqal.load(tmp_path)


class TestPaths:
    @pytest.mark.parametrize("kind", ["default", "finetune", "fast", "vectors"])
    def test_no_model_or_export_has_one(self, kind, text, tiny, encoder, tmp_path):
        seqal.write(text, file := encoder.parent / "file.conll")
        (table := encoder.parent / "vectors.txt").write_text("rome 1 0\nparis 0 1\n")
        named = {
            "default": {"head.gazetteer": str(file), "training.target": str(file)},
            "vectors": {"words.vectors": str(table)},
        }.get(kind, {}) | dict.fromkeys(["encoder.name", "encoder.english"], str(encoder))
        settings = tiny | BRIEF | named | {"training.tasks": [str(file)]}
        trained = seqal.train(text, "fast" if kind == "vectors" else kind, settings)
        trained.save(tmp_path / "out" / "model")
        expected = tags(trained)
        shutil.rmtree(encoder.parent)
        forget_loaded()
        export_spacy(tmp_path / "out" / "model", tmp_path / "out" / "spacy")
        if kind == "finetune":
            export_transformers(tmp_path / "out" / "model", tmp_path / "out" / "checkpoint")
        assert tmp_path.name.encode() not in contents(tmp_path / "out")
        assert tags(seqal.load((tmp_path / "out").rename(tmp_path / "moved") / "model")) == expected

    def test_the_same_settings_train_it_further(self, text, tiny, tmp_path):
        settings = tiny | BRIEF | {"head.gazetteer": str(OLD / "names.tsv")}
        seqal.train(text, settings=settings).save(tmp_path)
        source = seqal.load(tmp_path)
        assert source.config.head.gazetteer == "copy:names.tsv"
        assert train_further(source, text, settings).featurizer is source.featurizer

    def test_another_shape_needs_the_gazetteers_file(self, text, tmp_path):
        with pytest.raises(ConfigError, match=r"copy of names\.tsv .* --set head\.gazetteer=FILE"):
            seqal.Project.create(
                tmp_path / "p", text, warm_start=OLD / "gazetteer", settings={"head.hidden": 8}
            )


class TestPoolText:
    SECRETS = ("Zbyszko", "Quillfeather", "MRN4821937")

    @pytest.fixture
    def private(self, new_project, text):
        pool = [*text.corpus, *[["Patient", *self.SECRETS, "left"]] * 3]
        return new_project(pool=pool, labelled=text)

    @pytest.mark.parametrize("preset", ["default", "fast", "shen", "shen-protocol", "bilstm-crf"])
    def test_no_model_or_export_has_any(self, preset, private, tiny, tmp_path):
        trained = private.train(preset, tiny | BRIEF)
        trained.save(tmp_path / "out" / "model")
        export_spacy(trained, tmp_path / "out" / "spacy")
        saved = contents(tmp_path / "out").lower()
        assert [word for word in self.SECRETS if word.lower().encode() in saved] == []

    def test_the_embeddings_rows_do_not_give_words_away(self, private, tiny):
        """Many words that the pool never had must also fall in a row that training moved."""
        trained = private.train("fast", tiny | BRIEF | {"training.steps": 40})
        rows = list(trained.featurizer.rows(f"MRN{number}" for number in range(5000)))
        assert trained.network.encoder.embedding.weight[rows].any(1).float().mean() > 1 / 3

    def test_word_vectors_are_not_chosen_by_the_pool(self, private, tmp_path, monkeypatch):
        monkeypatch.setattr(vectors, "MAX_LISTED_WORDS", 2)
        (path := tmp_path / "vectors.txt").write_text("the 1 0\nof 0 1\nzbyszko 1 1\n")
        trained = private.train("fast", BRIEF | {"words.vectors": str(path)})
        assert trained.featurizer.vectors.lookup == ["the", "of"]
        assert not torch.any(trained.featurizer.vectors(["Zbyszko"]))
