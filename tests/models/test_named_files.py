"""The task, target and gazetteer files that settings name."""

import pickle
import tempfile
from pathlib import Path

import numpy as np
import pytest
import torch

import seqal
from seqal import founding
from seqal.config import load_config, split_task
from seqal.errors import ConfigError, InputError
from seqal.models.api import train_further
from seqal.simulation.bench import Bench
from seqal.spread.luggage import unpacking_into

KEYS = ["training.tasks", "training.target", "head.gazetteer"]


@pytest.fixture
def text(small):
    return small.select(np.arange(30))


@pytest.fixture
def file(small, tmp_path):
    seqal.write(small.select(np.arange(30, 60)), tmp_path / "file.conll")
    return tmp_path / "file.conll"


@pytest.fixture
def edit(small, file):
    return lambda: seqal.write(small.select(np.arange(60, 100)), file)


@pytest.fixture
def naming(tiny, file):
    def settings(*keys):
        named = {key: [f"{file}#2"] if key == "training.tasks" else str(file) for key in keys}
        return tiny | {"training.steps": 3} | named

    return settings


@pytest.mark.parametrize(
    "settings", [{"model.encoder": "finetuned"}, {"model.encoder": "cnn", "words.vectors": "none"}]
)
def test_a_target_needs_vectors(settings, new_project):
    with pytest.raises(ConfigError, match=r"training\.target needs word vectors"):
        new_project(settings=settings | {"training.target": "pool"})


def test_a_bad_task_column_is_refused_before_the_project_is_made(new_project, file, tmp_path):
    with pytest.raises(InputError, match=r"training\.tasks: .*no column 7; set the number after #"):
        new_project(settings={"training.tasks": [f"{file}#7"]})
    assert not (tmp_path / "project").exists()


@pytest.mark.parametrize("key", KEYS)
def test_a_removed_file_is_named(key, new_project, text, naming, file):
    project = new_project(pool=text, labelled=text, settings=naming(key))
    file.unlink()
    with pytest.raises(ConfigError, match=f"{key}: there is no file .*put it back"):
        project.train()


def test_an_edited_task_trains_a_new_model(new_project, text, naming, edit):
    project = new_project(pool=text, labelled=text, settings=naming("training.tasks"))
    before = project.train().network.weights()["decoder.output.weight"]
    edit()
    assert not torch.equal(project.train().network.weights()["decoder.output.weight"], before)


@pytest.mark.parametrize("key", KEYS)
def test_a_simulation_runs_again_after_an_edit(
    key, text, separate, naming, edit, tmp_path, monkeypatch
):
    def simulate():
        grid = {"strategies": ["random"], "budgets": ["50w"], "seeds": 1}
        seqal.simulate(text, separate, tmp_path / "out", settings=naming(key), **grid)

    simulate()
    monkeypatch.setattr(Bench, "__call__", lambda *_: 1 / 0)
    simulate()
    edit()
    with pytest.raises(ZeroDivisionError):
        simulate()


def test_a_bench_takes_its_files_along(text, naming, file, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    config = founding.first_config(
        load_config(settings=naming(*KEYS)), text.corpus, None, text.tagset
    )
    sent = pickle.dumps(Bench(text, text, None, config, None, Path(), Path(), Path()))
    file.unlink()
    with unpacking_into("node"):
        bench = pickle.loads(sent)
    assert split_task(bench.config.training.tasks[0])[1] == 2
    assert bench.all_labels()["words_labelled"] == len(text.tags)


def test_training_further_needs_no_files(text, naming, file):
    source = seqal.train(text, settings=naming(*KEYS))
    assert train_further(source, text, naming("training.tasks")).config.training.tasks
    file.unlink()
    assert not train_further(source, text, {}).config.training_files


def test_a_warm_start_refuses_an_edited_gazetteer(new_project, text, naming, file, edit, tmp_path):
    settings, start = naming("head.gazetteer"), tmp_path / "source"
    seqal.train(text, settings=settings).save(start)
    project = new_project(pool=text, settings=settings, warm_start=start)
    edit()
    for use in (project.train, lambda: new_project("new", text, settings, warm_start=start)):
        with pytest.raises(ConfigError, match=r"head\.gazetteer: .* has changed"):
            use()
    renamed = {"head.gazetteer": str(file.rename(tmp_path / "new.conll"))}
    old, new = (project.train(settings=one).featurizer.gazetteer for one in (None, renamed))
    assert old == seqal.load(start).featurizer.gazetteer != new


@pytest.mark.parametrize("key", KEYS)
def test_another_encoding_gets_a_remedy_that_works(key, new_project, naming, file):
    file.write_text(file.read_text("utf-8"), "utf-16")
    with pytest.raises(InputError, match=f"{key}: .*; save the file as UTF-8$"):
        new_project(settings=naming(key))
