"""The examples in docs/spacy.md run."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import spacy
from spacy.cli import app as spacy_app
from spacy.tokens import DocBin
from typer.main import get_command

PAGE = (Path(__file__).parent.parent.parent / "docs" / "spacy.md").read_text("utf-8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_component(model_folder, capsys):
    shutil.copytree(model_folder, "model")
    exec(blocks("python")[0], {})
    assert "('Norte Rail', 'ORG', 0." in capsys.readouterr().out
    assert spacy.load("my-pipeline").pipe_names == ["seqal"]


def test_training(small, tiny, as_docs):
    docs = as_docs(small, spacy.blank("en").vocab)
    DocBin(docs=docs).to_disk("dev.spacy")
    for doc in docs:
        doc.set_ents([], missing=[next(doc.sents)], default="unmodified")
    DocBin(docs=docs).to_disk("train.spacy")
    config = spacy.util.load_config_from_str(blocks("ini")[0])
    config["components"]["seqal"]["settings"] |= tiny
    config.to_disk("config.cfg")
    command = shlex.split(blocks("sh")[0].removeprefix("python -m spacy "))
    get_command(spacy_app).main(command, standalone_mode=False)
    nlp = spacy.load("trained/model-best")
    assert nlp.meta["performance"]["ents_f"] > 0.6
    assert nlp.get_pipe("seqal").tagger.config.head.hidden == tiny["head.hidden"]


def test_the_exports(new_project, small, cli, capsys):
    new_project("news", labelled=small)
    for line in "".join(blocks("sh")[1:]).splitlines():
        command = shlex.split(line)[1:]
        quick = ["training.steps=20", "training.pretrained_learning_rate=1e-3"]
        cli(*command, *(f"--set={one}" for one in quick if command[0] == "train"))
    assert spacy.load("news-pipeline")("She joined Norte Rail.").ents
    exec(blocks("python")[1], {})
    assert "'entity_group': " in capsys.readouterr().out
