import os
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import pytest
import spacy
from spacy.tokens import Doc

import seqal
from seqal.integrations.spacy.factory import NAME

ROOT = Path(__file__).parent.parent.parent


@pytest.fixture(scope="session")
def model_folder(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    model.save(folder)
    return folder


@pytest.fixture
def pipeline(model_folder):
    def make(**config):
        nlp = spacy.blank("en")
        nlp.add_pipe(NAME, config={"model": str(model_folder)} | config)
        return nlp

    return make


@pytest.fixture(scope="session")
def tuned(small, tiny):
    settings = {"training.steps": 80, "training.pretrained_learning_rate": 1e-3}
    precise = {"hardware.precision": "float32", "encoder.name": tiny["encoder.name"]}
    return seqal.train(small, "finetune", settings | precise)


@pytest.fixture(scope="session")
def as_docs():
    """A Doc for each document, with its entities. `?` becomes missing."""

    def convert(tagged, vocab, annotated=True):
        corpus, docs = tagged.corpus, []
        starts = set(corpus.sentence_bounds.tolist())
        for first, stop in pairwise(corpus.sentence_bounds[corpus.document_bounds].tolist()):
            tags = [None if tag == "?" else tag for tag in tagged.tags[first:stop]]
            words, opens = (
                list(corpus.words[first:stop]),
                [at in starts for at in range(first, stop)],
            )
            docs.append(Doc(vocab, words, sent_starts=opens, ents=tags if annotated else None))
        return docs

    return convert


@pytest.fixture
def python(tmp_path):
    """Run Python in a new process, in the scratch folder, and return what it prints."""

    def run(*arguments, **environment):
        search = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
        result = subprocess.run(
            [sys.executable, *map(str, arguments)],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": search} | environment,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=300,
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    return run
