"""An annotation that Label Studio made from a prediction is still a prediction."""

import json

import pytest

import seqal

TEXT = "Ana left"
REGION = {"start": 0, "end": 3, "labels": ["PER"]}
COPY = {"result": [{"type": "labels", "value": REGION}], "parent_prediction": 3, "lead_time": None}
ROW = {"text": TEXT, "label": [REGION], "annotation_id": 9, "lead_time": None}


def full(*annotations):
    return {"data": {"text": TEXT}, "annotations": annotations}


@pytest.fixture
def saved(tmp_path):
    def save(*tasks):
        (tmp_path / "export.json").write_text(json.dumps(tasks))
        return tmp_path / "export.json"

    return save


@pytest.mark.parametrize("task", [full(COPY), ROW], ids=["JSON", "JSON-MIN"])
def test_it_is_read_only_as_a_prediction(task, saved, caplog):
    assert seqal.read(saved(task), complete=True).tags == ("?", "?")
    assert "--predictions reads their tags" in caplog.text
    taken = seqal.read(saved(task), predictions=True)
    assert (taken.tags, taken.predicted) == (("B-PER", "O"), True)


@pytest.mark.parametrize("task", [full(COPY | {"lead_time": 2.5}), ROW | {"lead_time": 2.5}])
def test_once_submitted_it_is_an_answer(task, saved):
    read = seqal.read(saved(task))
    assert (read.tags, read.predicted) == (("B-PER", "O"), False)


def test_a_later_copy_does_not_hide_a_persons_annotation(saved):
    person = {"result": [], "lead_time": 4, "updated_at": "2024"}
    assert seqal.read(saved(full(person, COPY | {"updated_at": "2025"}))).tags == ("O", "O")


@pytest.mark.parametrize("task", [full(COPY), ROW], ids=["JSON", "JSON-MIN"])
def test_add_logs_no_answer_for_it(task, saved, new_project, cli):
    project = new_project(pool=[["Ana", "left"], ["Bo", "ran"]], labels=["PER"])
    answered = json.loads(json.dumps(task).replace("null", "2").replace(TEXT, "Bob ran"))
    cli("add", project.path, "--labelled", saved(task, answered))
    assert list(project.export()) == [(["Bob", "ran"], ["B-PER", "O"])]
