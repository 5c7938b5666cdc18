import os
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import settings

import seqal
from seqal.cli import main
from seqal.files import shipped
from seqal.simulation.oracle import Oracle

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    """The processes that tests start treat warnings as the tests do."""
    os.environ["PYTHONWARNINGS"] = ",".join(config.getini("filterwarnings"))


@pytest.fixture(autouse=True)
def no_prefetching(monkeypatch):
    monkeypatch.setenv("SEQAL_PREFETCH", "0")


@pytest.fixture(scope="session")
def tiny():
    """Settings for the smallest real encoder, and a short training."""
    return {
        "encoder.name": "google/bert_uncased_L-2_H-128_A-2",
        "head.hidden": 64,
        "head.input_noise": 0.2,
        "training.steps": 60,
        "training.learning_rate": 0.01,
        "final.steps_times": 1,
        "final.rate_times": 1,
        "final.self_training": "false",
        "final.alone_words": 0,
    }


@pytest.fixture(scope="session")
def sample():
    return seqal.read(shipped("data") / "train.conll")


@pytest.fixture(scope="session")
def small(sample):
    return sample.select(np.arange(200))


@pytest.fixture(scope="session")
def separate():
    """Tagged text that shares no sentence with the sample, to score on."""
    return seqal.read(shipped("data") / "test.conll").select(np.arange(200))


@pytest.fixture(scope="session")
def oracle(sample):
    """It answers for `small` too, which is the start of the sample."""
    return Oracle(sample)


@pytest.fixture(scope="session")
def model(sample, tiny):
    return seqal.train(sample, settings=tiny)


@pytest.fixture
def new_project(tmp_path, small, tiny):
    def create(name="project", pool=small, settings=None, **options):
        return seqal.Project.create(
            tmp_path / name, pool, settings=tiny | (settings or {}), **options
        )

    return create


@pytest.fixture
def project(new_project):
    return new_project()


@pytest.fixture
def play(oracle):
    """Ask one round and answer it truly."""

    def round_of(project, budget="100w", strategy="auto"):
        questions = project.ask(budget, strategy)
        project.answer_all(seqal.Reply.to(one, oracle.answer(one)) for one in questions)
        return questions

    return round_of


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run a command in a scratch folder, and require the given exit code."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, code=0):
        capsys.readouterr()
        with pytest.raises(SystemExit) as exit:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        assert exit.value.code == code, err
        return SimpleNamespace(out=out, err=err)

    return run


@pytest.fixture(scope="session")
def tiny_options(tiny):
    return [part for key, value in tiny.items() for part in ("--set", f"{key}={value}")]
