"""The backend, over HTTP on loopback.

To test it against a real Label Studio too, set SEQAL_LABEL_STUDIO to that program's path.
"""

import json
import os
import socket
import subprocess
import threading
import time
from contextlib import ExitStack, suppress
from types import SimpleNamespace

import pytest
import requests
import uvicorn

import seqal
from seqal.models import transformer
from seqal.web import label_studio
from seqal.web.label_studio import REFUSED, Backend

CONFIG = """<View><Labels name="ner" toName="body">
<Label value="PER"/><Label value="Org"/><Label value="LOC"/>
</Labels><Text name="body" value="$story"/></View>"""
STUDIO_PROJECT = {"id": 1, "created_at": "2026-01-01T00:00:00Z", "label_config": CONFIG}
POOL = ["Ana joined Norte Rail .", "Bo left Rome .", "😀 Eve saw Lisbon,", "It rained ."]
NEW = "😀 Ana met Bo.\nThey left."


def http():
    session = requests.Session()
    session.trust_env = False
    return session


def eventually(check, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def result(text, marks, from_name="ner", to_name="body"):
    values = (
        {"start": text.index(part), "end": text.index(part) + len(part), "labels": [label]}
        for part, label in marks
    )
    names = {"type": "labels", "from_name": from_name, "to_name": to_name}
    return [names | {"value": value} for value in values]


def answers(project):
    return {" ".join(words): tags for words, tags in seqal.Project.open(project.path).export()}


@pytest.fixture
def project(new_project):
    return new_project(pool=[text.split() for text in POOL], labels=["PER", "ORG", "LOC"])


@pytest.fixture
def serve():
    def start(project):
        backend = stack.enter_context(Backend(project.path))
        listener, address = backend.listen(0)
        server = uvicorn.Server(uvicorn.Config(backend.app, log_level="error", ws="none"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)

        def post(path, body, status=200):
            response = http().post(address + path, json=body, timeout=60)
            assert response.status_code == status, response.text
            return response.json()

        def annotate(number, text, marks, action="CREATED", status=200, data=None, **fields):
            annotation = {"id": number, "completed_by": 7, "result": result(text, marks)} | fields
            event = {"annotation": annotation, "task": {"id": 3, "data": data or {"story": text}}}
            event |= {"action": f"ANNOTATION_{action}", "project": STUDIO_PROJECT}
            return post("/webhook", event, status)

        def delete(number):
            event = {"action": "ANNOTATIONS_DELETED", "annotations": [{"id": number}]}
            return post("/webhook", event | {"project": STUDIO_PROJECT})

        def predict(*data):
            tasks = [{"data": {"story": one} if isinstance(one, str) else one} for one in data]
            return post("/predict", {"tasks": tasks, "label_config": CONFIG})["results"]

        def version():
            return post("/setup", {"schema": CONFIG})["model_version"]

        return SimpleNamespace(**locals())

    with ExitStack() as stack:
        yield start


@pytest.fixture
def untrained(project, serve, monkeypatch):
    monkeypatch.setattr(seqal.Project, "can_train", lambda _: False)
    return serve(project)


def test_setup_reads_the_labeling_config(untrained, caplog):
    assert http().get(f"{untrained.address}/health").json()["status"] == "UP"
    untrained.post("/setup", {"schema": CONFIG.replace("LOC", "PLACE")})
    assert "config lacks LOC" in caplog.text
    assert "project lacks PLACE" in caplog.text
    for schema, clue in (("<View/>", "no <Labels>"), ("<View", "not XML")):
        assert clue in untrained.post("/setup", {"schema": schema}, 400)["detail"]
    assert [one["result"] for one in untrained.predict("Ana left", {})] == [[], []]


def test_annotations_are_created_updated_and_deleted(project, untrained):
    text = "Bo left Rome."
    untrained.annotate(1, text, [("Bo", "PER"), ("Rome", "Org")])
    assert answers(project) == {POOL[1]: ["B-PER", "O", "B-ORG", "O"]}
    untrained.annotate(1, text, [("Rome", "LOC")], "UPDATED")
    stored = (project.path / "project.sqlite").read_bytes()
    untrained.annotate(1, text, [("Rome", "LOC")], "UPDATED")
    assert (project.path / "project.sqlite").read_bytes() == stored
    untrained.annotate(2, text, [("Rome", "LOC")])
    untrained.delete(1)
    assert answers(project) == {POOL[1]: ["O", "O", "B-LOC", "O"]}
    assert [answer.annotator for answer in project.undo()] == ["label-studio-7"]
    assert (answers(project), len(project.pool)) == ({}, 4)


def test_new_text_joins_the_pool_once(project, untrained):
    untrained.annotate(1, NEW, [("Ana", "PER")])
    untrained.annotate(1, NEW, [("Bo", "PER")], "UPDATED")
    untrained.annotate(2, "Skipped.", [], was_cancelled=True)
    assert answers(project) == {"😀 Ana met Bo .": [*"OOO", "B-PER", "O"], "They left .": [*"OOO"]}
    assert "".join(source.text for source in project.pool.sources[4:]) == NEW


def test_a_span_inside_a_word_of_the_pool_is_kept(project, untrained):
    untrained.annotate(1, POOL[2], [("Lisbon", "LOC")])
    assert answers(project) == {"😀 Eve saw Lisbon ,": ["O", "O", "O", "B-LOC", "O"]}


def test_a_task_of_a_batch_answers_its_question(project, untrained, tmp_path):
    (question,) = seqal.write_batch(project, tmp_path / "b.json", "1w")
    (task,) = json.loads((tmp_path / "b.json").read_text("utf-8"))
    word = question.tokens[question.start]
    untrained.annotate(1, task["data"]["text"], [(word, "LOC")], data=task["data"])
    assert (project.recall(), project.status().words_labelled) == ([], 1)
    untrained.delete(1)
    assert project.recall() == [question]


@pytest.mark.parametrize(
    ("text", "marks", "fields", "clue"),
    [
        (NEW, [("Ana", "PERSON")], {}, "did you mean 'PER'"),
        (NEW, [("Ana", "PER"), ("Ana met", "LOC")], {}, "overlaps"),
        (NEW, [], {"parent_prediction": 4, "lead_time": None}, "copy of a prediction"),
        ("half \ud83d", [], {}, "half a character"),
    ],
)
def test_what_cannot_be_taken_is_kept(project, untrained, caplog, text, marks, fields, clue):
    assert clue in untrained.annotate(1, text, marks, status=400, **fields)["detail"]
    assert clue in caplog.text
    kept = json.loads((project.path / REFUSED).read_text())
    assert (kept["data"], kept["annotations"][0]["result"]) == (
        {"story": text},
        result(text, marks),
    )
    assert (answers(project), len(project.pool)) == ({}, 4)


def test_training_delays_no_request(project, serve, monkeypatch):
    backend = serve(project)
    started, allowed, train = threading.Event(), threading.Event(), seqal.Project.train

    def held(self):
        with self._lock:
            started.set()
            assert allowed.wait(100)
            return train(self)

    monkeypatch.setattr(seqal.Project, "train", held)
    transformer.forget_loaded()
    first = backend.version()
    backend.annotate(1, POOL[0], [("Ana", "PER"), ("Norte Rail", "Org")])
    assert started.wait(60)
    backend.annotate(2, POOL[3], [])
    assert backend.predict(POOL[0])[0]["model_version"] == backend.version() == first
    allowed.set()
    second = eventually(lambda: {backend.version()} - {first})
    backend.annotate(3, NEW, [("Ana", "PER"), ("Bo", "PER")])
    eventually(lambda: backend.predict(NEW)[0]["model_version"] not in {first, *second})
    assert transformer.load_tokenizer.cache_info().misses == 1
    assert transformer.load_network.cache_info().misses <= 1
    assert transformer.load_int8.cache_info().misses <= 1


def test_predictions(new_project, serve, model, small, tmp_path):
    model.save(tmp_path / "source")
    project = new_project(warm_start=tmp_path / "source")
    project.hold_out("100w")
    seqal.write_batch(project, tmp_path / "b.json", "3q", "holdout")
    blind = [task["data"] for task in json.loads((tmp_path / "b.json").read_text("utf-8"))]
    assert all(data["seqal_sent"] == "nothing" for data in blind)
    backend = serve(project)
    texts = ["😀 Ana Silva joined Norte Rail.", "It was.", "x" * 20_000]
    doubtful, sure, too_long = backend.predict(*texts)
    assert 0 < doubtful["score"] < sure["score"] <= 1
    assert (sure["result"], too_long["result"]) == ([], [])
    values = [one["value"] for one in doubtful["result"]]
    found = [(texts[0][one["start"] : one["end"]], *one["labels"]) for one in values]
    assert found == [("Ana Silva", "PER"), ("Norte Rail", "Org")]
    assert {(one["from_name"], one["to_name"]) for one in doubtful["result"]} == {("ner", "body")}
    for one in backend.predict(*blind, *(data["text"] for data in blind)):
        assert (one["result"], one["score"]) == ([], 0)


@pytest.fixture
def as_if_shared(monkeypatch):
    monkeypatch.setattr(label_studio, "is_loopback", lambda _: False)


def test_any_other_address_needs_the_token(as_if_shared, project, untrained):
    bare = "http://" + untrained.address.partition("@")[2]
    assert http().post(f"{bare}/webhook", json={"action": "START_TRAINING"}).status_code == 401
    assert untrained.version() == "seqal-untrained"


def test_the_command_names_a_port_that_is_taken(cli, project):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"127.0.0.1:{port}" in cli("serve", project.path, "--port", port, code=1).err


@pytest.fixture
def studio(tmp_path):
    """Calls the API of a new Label Studio, on loopback and with nothing sent out."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    off = (
        "COLLECT_ANALYTICS",
        "LATEST_VERSION_CHECK",
        "ML_BLOCK_LOCAL_IP",
        "SSRF_PROTECTION_ENABLED",
    )
    settings = dict.fromkeys(off, "false") | {"SENTRY_DSN": "", "FRONTEND_SENTRY_DSN": ""}
    options = f"--no-browser --internal-host 127.0.0.1 --port {port} --enable-legacy-api-token"
    options += " --username eve@example.test --password for-a-test --user-token for-a-test"
    command = [os.environ["SEQAL_LABEL_STUDIO"], "start", "--data-dir", tmp_path, *options.split()]

    def call(method, path, body=None):
        address, headers = (
            f"http://127.0.0.1:{port}/api/{path}",
            {"Authorization": "Token for-a-test"},
        )
        response = http().request(method, address, json=body, headers=headers, timeout=120)
        assert response.ok, response.text
        return response.json() if response.content else None

    def is_up():
        assert process.poll() is None, (tmp_path / "log").read_text()
        with suppress(requests.ConnectionError):
            return call("GET", "projects")

    with (tmp_path / "log").open("w") as log:
        environment = settings | {"HOME": str(tmp_path), "PATH": os.defpath}
        process = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
    try:
        eventually(is_up, 600)
        yield call
    finally:
        process.terminate()
        process.wait()


@pytest.mark.skipif("SEQAL_LABEL_STUDIO" not in os.environ, reason="needs SEQAL_LABEL_STUDIO")
def test_with_a_real_label_studio(as_if_shared, project, new_project, serve, studio, tmp_path):
    def submit(task, spans, **fields):
        body = {"result": spans, "lead_time": 1.5} | fields
        return studio("POST", f"tasks/{task['id']}/annotations", body)

    backend = serve(project)
    body = {"title": "live", "label_config": CONFIG, "sampling": "Uncertainty sampling"}
    number = studio("POST", "projects", body)["id"]
    studio("POST", f"projects/{number}/import", [{"story": text} for text in (NEW, *POOL)])
    body = {"project": number, "url": backend.address, "title": "seqal"}
    assert studio("POST", "ml", body)["readable_state"] == "Connected"
    first, second, *_ = studio("GET", f"projects/{number}/tasks")[::-1]
    assert first["data"]["story"] == NEW
    made = submit(first, result(NEW, [("Ana", "PER")]))
    assert eventually(lambda: answers(project))["😀 Ana met Bo ."] == ["O", "B-PER", *"OOO"]
    both = result(NEW, [("Ana", "PER"), ("Bo", "PER")])
    studio("PATCH", f"annotations/{made['id']}", {"result": both})
    eventually(lambda: answers(project)["😀 Ana met Bo ."].count("B-PER") == 2)
    other = submit(second, result(POOL[0], [("Ana", "PER"), ("Norte Rail", "Org")]))
    eventually(lambda: POOL[0] in answers(project))
    eventually(lambda: len(backend.predict(POOL[0])[0]["result"]) == 2)
    offered = studio("GET", f"projects/{number}/next")
    (prediction,) = offered["predictions"]
    assert prediction["model_version"] != "seqal-untrained"
    assert 0 < prediction["score"] <= 1
    everything = {"selectedItems": {"all": True, "excluded": []}}
    studio("POST", f"dm/actions?project={number}&id=retrieve_tasks_predictions", everything)
    values = [
        one["value"] for one in studio("GET", f"tasks/{first['id']}")["predictions"][-1]["result"]
    ]
    assert [(one["start"], one["end"]) for one in values] == [(2, 5), (10, 12)]
    studio("DELETE", f"annotations/{other['id']}")
    eventually(lambda: POOL[0] not in answers(project))
    assert not (project.path / REFUSED).exists()

    questions = seqal.write_batch(project, tmp_path / "b.json", "4q", "random")
    body = {"title": "batch", "label_config": (tmp_path / "b.seqal.xml").read_text()}
    number = studio("POST", "projects", body)["id"]
    studio(
        "POST", f"projects/{number}/import", json.loads((tmp_path / "b.json").read_text("utf-8"))
    )
    assert studio("GET", f"projects/{number}/next")["predictions"][0]["model_version"] == "seqal"
    tasks = {task["data"]["text"]: task for task in studio("GET", f"projects/{number}/tasks")}
    assert len(tasks) == len(questions) == 4
    submit(tasks[POOL[2]], result(POOL[2], [("Eve", "PER")], "label", "text"))
    submit(tasks[POOL[3]], [])
    submit(tasks[POOL[1]], [], was_cancelled=True)
    selected = {"selectedItems": {"all": False, "included": [tasks[POOL[0]]["id"]]}}
    studio("POST", f"dm/actions?project={number}&id=predictions_to_annotations", selected)
    for kind, counts in (("JSON_MIN", (2, 0, 1)), ("JSON", (1, 2, 1))):
        export = studio(
            "GET", f"projects/{number}/export?exportType={kind}&download_all_tasks=true"
        )
        (tmp_path / kind).write_text(json.dumps(export))
        receipt = seqal.read_batch(project, tmp_path / kind)
        assert (receipt.new, receipt.unchanged, receipt.unanswered) == counts
        assert answers(project)[POOL[2]] == ["O", "B-PER", "O", "O"]
        assert answers(project).keys().isdisjoint(POOL[:2])
