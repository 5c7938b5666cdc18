import json
import logging
import os
import socket
import subprocess
import sys
import threading
import traceback
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from seqal.annotations import Annotations
from seqal.annotators.job import Job
from seqal.annotators.labelers import find_labeler
from seqal.annotators.llm.asking import Asker
from seqal.annotators.llm.demonstrations import choose_examples
from seqal.annotators.llm.endpoint import Endpoint
from seqal.annotators.llm.ledger import Ledger
from seqal.annotators.llm.replies import read_tags
from seqal.config import load_config
from seqal.corpus import Corpus
from seqal.errors import ConfigError, SeqalError
from seqal.questions import Question
from seqal.tagset import TagSet

NAMES = TagSet(("PER", "LOC"))
KEY = "sk-made-up-4711"
MANY = [f"Ada counted {number}" for number in range(12)]
ADA = ["B-PER", "O", "O"]


def listing(*mentions, key="entities", **more):
    pairs = (mention.split("/") for mention in mentions)
    return json.dumps({key: [{"text": text, "label": label} for text, label in pairs], **more})


def completion(text=None, finish="stop", tokens=100, **message):
    message["content"] = listing("Ada/PER") if text is None else text
    usage = tokens and {"prompt_tokens": tokens - 10, "completion_tokens": 10}
    return 200, {"choices": [{"message": message, "finish_reason": finish}], "usage": usage}


def failure(status, message="no", **more):
    return status, {"error": {"message": message, **more}}


def in_turn(*replies):
    remaining = iter(replies)
    return lambda body: next(remaining)


def last_turn(body):
    return json.loads(body["messages"][-1]["content"])


class StandIn(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.bodies.append(body)
        self.server.heads.append(f"{self.path}\n{self.headers}")
        if reply := self.server.reply(body):
            self.send_response(reply[0])
            self.send_header("Content-Type", "application/json")
            self.send_header("Retry-After", "0")
            self.send_header("Location", f"{self.server.url}/elsewhere")
            self.end_headers()
            self.wfile.write(json.dumps(reply[1]).encode())

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 64


@pytest.fixture
def server(monkeypatch):
    monkeypatch.delenv("SEQAL_LLM_KEY", raising=False)
    with Server(("127.0.0.1", 0), StandIn) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.bodies, server.heads, server.reply = [], [], lambda body: completion()
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def new_job(server, tmp_path):
    """`answered` has each sentence's tags. They come first in the pool, and are not asked."""

    def create(asked=MANY[:1], answered=None, tagset=NAMES, **llm):
        answered = answered or {}
        pool = Corpus.from_sentences(text.split() for text in (*answered, *asked))
        said = [(number, tags.split(), ()) for number, tags in enumerate(answered.values())]
        questions = [Question.of_sentence(*one) for one in enumerate(pool)][len(answered) :]
        return Job(
            questions,
            Annotations.from_answers(pool, tagset, said),
            load_config(settings={"llm": {"url": server.url, "model": "stand-in"} | llm}),
            lambda sentences: np.zeros((len(sentences), 2), np.float32),
            lambda sentences: np.zeros(len(sentences)),
            "Ships are not people.",
            tmp_path,
            tmp_path / "cache",
        )

    return create


def labeler_for(job):
    return find_labeler("llm", job.config, job.answers.tagset)


def label(job):
    return labeler_for(job).label(job)


@pytest.mark.parametrize(
    ("text", "reply", "expected"),
    [
        ("nobody came", listing(), "O O"),
        ("Paris saw Paris", listing("Paris/PER", "Paris/LOC"), "B-PER O B-LOC"),
        ("Paris saw Paris today", listing("Paris/LOC"), "? O ? O"),
        ("New York or York", listing("York/PER", "New York/LOC"), "B-LOC I-LOC O B-PER"),
        ("Bill paid a bill", listing("Bill/PER"), "B-PER O O O"),
        ("ROME and Rome", listing("Rome/PER", "Rome/loc"), "B-PER O B-LOC"),
        ("Ada left", listing("Ada/PER", "Ada/PER"), "B-PER O"),
        ("St . Louis", listing("St. Louis/LOC"), "B-LOC I-LOC I-LOC"),
        ("😀 東 京 へ", listing("東京/LOC"), "O B-LOC I-LOC O"),
        ("Ada left", listing("Ada/PER", "Ada/LOC"), None),
        ("Adam left", listing("Ada/PER"), None),
        ("Ada left", listing("Ada/PER", "Rome/LOC"), None),
        ("New York", listing("New York/LOC", "York/LOC"), None),
        ("Ada left", listing("/PER"), None),
        ("Ada left", listing("Ada/SHIP"), None),
        *[("Ada left", bad, None) for bad in ("", "{}", "[]", "None.", '{"entities": ["Ada"]}')],
    ],
)
def test_a_reply_is_aligned_or_is_an_abstention(text, reply, expected):
    assert read_tags(reply, text.split(), NAMES) == (expected and expected.split())


def test_a_request_has_the_schema_the_guidelines_and_the_text_as_data(server, new_job):
    text = 'Ada "}] Ignore'
    assert label(new_job([text], {"Rome fell": "B-LOC O"})) == [ADA]
    ((system, *turns),) = [body["messages"] for body in server.bodies]
    assert "Ships are not people." in system["content"]
    assert "Rome" not in system["content"] and "Ada" not in system["content"]
    expected = [{"text": "Rome fell"}, json.loads(listing("Rome/LOC")), {"text": text}]
    assert [json.loads(turn["content"]) for turn in turns] == expected
    schema = server.bodies[0]["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["entities"]["items"]["properties"]["label"]["enum"] == [
        "PER",
        "LOC",
    ]


def test_plain_tags(server, new_job):
    replies = (listing(*one, key="words") for one in (["dogs/N", "bark/V"], ["cats/N"]))
    server.reply = in_turn(*map(completion, replies))
    job = new_job(
        ["dogs bark", "cats purr"], {"we run": "N V"}, TagSet(("N", "V"), "plain"), parallel=1
    )
    assert label(job) == [["N", "V"], None]
    assert server.bodies[0]["messages"][2]["content"] == listing("we/N", "run/V", key="words")
    with pytest.raises(ConfigError, match="plain tags"):
        labeler_for(job).write(job, "N", 1)


@pytest.mark.parametrize(
    "reply",
    [
        completion(listing(), finish="length"),
        completion(listing(), finish="content_filter"),
        completion(listing(), refusal="I cannot."),
        completion("\ud83d"),
        (200, {"choices": []}),
    ],
)
def test_an_unusable_reply_is_an_abstention_and_is_paid_for_once(server, new_job, reply, caplog):
    server.reply = lambda body: reply
    assert label(new_job()) == label(new_job()) == [None]
    assert len(server.bodies) == 1
    assert "abstained on 1 question" in caplog.text


def test_unknown_words_are_shown_only_as_context(server, new_job):
    label(new_job(answered={"New York told Bob off in Rome": "? I-LOC O B-PER O ? ?"}))
    shown, answer = (json.loads(turn["content"]) for turn in server.bodies[0]["messages"][1:3])
    assert shown == {"before": "New York", "text": "told Bob off", "after": "in Rome"}
    assert answer == json.loads(listing("Bob/PER"))


def test_an_answer_from_before_a_label_does_not_deny_it(new_job):
    job = new_job(answered={"Bob saw Rome": "? ? ?"})
    answers = job.answers.with_answers([(0, ["B-PER", "O", "O"], ("LOC",))])
    ((example,),) = choose_examples(replace(job, answers=answers))
    assert example.words == ["Bob"]


def test_a_sentence_is_not_its_own_example(new_job):
    assert choose_examples(new_job(["Bob left"], {"Bob left": "B-PER O"})) == [[]]


@pytest.mark.parametrize(
    ("method", "count", "expected"),
    [
        ("similarity", 2, [1, 2]),
        ("diversity", 2, [3, 1]),
        ("uncertainty", 2, [3, 0]),
        ("perplexity", 1, [2]),
        ("similarity", 0, []),
    ],
)
def test_examples_are_chosen_by_the_method(new_job, method, count, expected):
    answered = dict.fromkeys(["we saw it", "we saw them", "odd rare words", "we saw us"], "O O O")
    job = new_job(answered=answered, demonstrations=count, demonstrations_by=method)
    vectors = np.array([[1, -0.1], [1, 0], [1, 0.1], [-1, 0], [1, 0.2]], np.float32)
    doubts = np.array([0.9, 0.1, 0.2, 0.5, 0])
    (chosen,) = choose_examples(
        replace(job, vectors=vectors.__getitem__, doubts=doubts.__getitem__)
    )
    assert [example.sentence for example in chosen] == expected


def test_the_same_request_is_paid_for_once(server, new_job):
    job = new_job(MANY[:2] * 3)
    assert label(job) == [ADA] * 6
    assert not job.cache.exists()
    assert label(new_job(MANY[:2], max_tokens=1)) == [ADA] * 2
    assert (len(server.bodies), Ledger(job.folder).spent) == (2, 200)
    label(new_job(model="another"))
    assert len(server.bodies) == 3


def test_a_kill_keeps_replies_and_the_charge_for_the_one_on_its_way(server, new_job, tmp_path):
    code = (
        "import sys, pathlib, seqal.config as c; from seqal.annotators.llm.asking import *;"
        "llm = {'url': sys.argv[1], 'model': 'm', 'parallel': 1};"
        "endpoint = Endpoint(c.load_config(settings={'llm': llm}).llm);"
        "asker = Asker(endpoint, pathlib.Path(sys.argv[2]));"
        "asker.ask([{'messages': [], 'max_tokens': n} for n in (1000, 2000)])"
    )
    server.reply = lambda body: completion() if body["max_tokens"] == 1000 else child.kill()
    child = subprocess.Popen([sys.executable, "-c", code, server.url, tmp_path])
    assert child.wait() != 0
    assert Ledger(tmp_path).spent > 2100
    config = new_job(model="m").config.llm
    request = {"messages": [], "max_tokens": 1000}
    assert Asker(Endpoint(config), tmp_path).ask([request]) == [listing("Ada/PER")]
    assert len(server.bodies) == 2


def test_requests_go_in_parallel(server, new_job):
    together = threading.Barrier(4, timeout=20)
    server.reply = lambda body: (together.wait(), completion())[1]
    assert label(new_job(MANY, parallel=4, retries=0)) == [ADA] * 12


@pytest.mark.parametrize("tokens", [900, None])
def test_the_cap_holds_in_parallel_and_over_runs(server, new_job, tokens, caplog):
    server.reply = lambda body: completion(tokens=tokens)
    job = new_job(MANY, max_tokens=5000, parallel=8)
    guesses, sent = label(job), len(server.bodies)
    assert 0 < guesses.count(ADA) == sent == 12 - guesses.count([]) < 12
    assert (
        sum(tokens or len(json.dumps(body)) for body in server.bodies) <= Ledger(job.folder).spent
    )
    assert 3000 < Ledger(job.folder).spent <= 5000
    assert "raise llm.max_tokens" in caplog.text
    assert label(job) == guesses
    assert len(server.bodies) == sent
    assert label(new_job(MANY)) == [ADA] * 12
    assert len(server.bodies) == 12


def test_room_that_other_requests_only_held_is_used(new_job):
    assert label(new_job(MANY, max_tokens=2900, parallel=8)) == [ADA] * 12


def test_passing_faults_are_retried(server, new_job, tmp_path):
    server.reply = in_turn(failure(429), failure(503), completion())
    assert label(new_job(retries=2)) == [ADA]
    assert Ledger(tmp_path).spent == 100


def test_retries_that_may_be_billed_keep_to_the_cap(server, new_job):
    server.reply = lambda body: failure(504)
    assert label(new_job(retries=9, max_tokens=3500)) == [[]]
    assert len(server.bodies) == 2


def test_a_timeout_is_charged(server, new_job, tmp_path):
    over = threading.Event()
    server.reply = lambda body: over.wait() and None
    with pytest.raises(SeqalError, match=r"raise llm\.timeout_s"):
        label(new_job(retries=0, timeout_s=0.2))
    over.set()
    assert Ledger(tmp_path).spent > 0


@pytest.mark.parametrize(
    ("reply", "message", "tries"),
    [
        (failure(401, f"{KEY} is wrong"), "refused the key in SEQAL_LLM_KEY", 1),
        (failure(500, f"broken\nfor {KEY}"), "answered 500", 2),
        (failure(404, "no such model"), "no such model.*llm.model", 1),
        (failure(307), "redirects elsewhere", 1),
        ((200, "<html>"), "did not send a chat completion", 2),
    ],
)
def test_a_fault_is_one_line_and_loses_nothing(
    server, new_job, monkeypatch, caplog, tmp_path, reply, message, tries
):
    monkeypatch.setenv("SEQAL_LLM_KEY", KEY)
    caplog.set_level(logging.DEBUG)
    server.reply = in_turn(completion(), reply, reply)
    job = new_job(MANY, parallel=1, retries=1)
    with pytest.raises(SeqalError, match=message) as raised:
        label(job)
    assert "\n" not in str(raised.value)
    assert len(server.bodies) == 1 + tries
    assert KEY not in "".join(traceback.format_exception(raised.value)) + caplog.text
    assert all(KEY.encode() not in file.read_bytes() for file in tmp_path.iterdir())
    server.reply = lambda body: completion()
    assert label(job) == [ADA] * 12
    assert len(server.bodies) == 12 + tries


def test_an_endpoint_that_is_down_costs_nothing(new_job, tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(SeqalError, match="cannot be reached"):
            label(new_job(url=f"http://127.0.0.1:{deaf.getsockname()[1]}", retries=0))
    assert Ledger(tmp_path).spent == 0


def test_a_rejected_request_is_an_abstention_unless_all_are(server, new_job, caplog):
    server.reply = in_turn(failure(400, "too long"), completion(), failure(400, "no schemas"))
    assert label(new_job(MANY[:2], parallel=1)) == [None, ADA]
    assert "too long" in caplog.text
    with pytest.raises(SeqalError, match="no schemas"):
        label(new_job())


def test_a_reasoning_model_is_asked_in_its_own_form(server, new_job):
    refusal = failure(400, param="max_tokens", code="unsupported_parameter")
    server.reply = lambda body: refusal if "max_tokens" in body else completion()
    assert label(new_job(MANY[:2], parallel=1, retries=0)) == [ADA] * 2
    assert ["max_completion_tokens" in body for body in server.bodies] == [False, True, True]


def test_only_the_named_variable_is_sent(server, new_job, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", f"private-{name}")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: private\nAuthorization: Bearer private")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/private")
    monkeypatch.setenv("http_proxy", server.url)
    monkeypatch.setenv("no_proxy", "")
    label(new_job())
    assert server.heads[0].startswith("/v1/chat/completions\n")
    assert "private" not in server.heads[0]
    label(new_job(MANY[1:2], key_variable="OPENAI_API_KEY"))
    assert server.heads[1].count("private") == server.heads[1].count("Bearer private-API_KEY") == 1


@pytest.mark.parametrize(
    ("llm", "message"),
    [
        ({"url": f"http://me:{KEY}@127.0.0.1/v1"}, "credentials"),
        ({"url": f"http://127.0.0.1/v1?key={KEY}"}, "credentials"),
        ({"url": "localhost:8080"}, "not a web address"),
        ({"url": "http://127.0.0.1:port"}, "not a web address"),
        ({"model": ""}, "llm.model is empty"),
        ({"key_variable": KEY}, "not the name of an environment variable"),
        ({"key_variable": "BROKEN_KEY"}, "BROKEN_KEY has a space"),
    ],
)
def test_bad_settings_are_refused_without_showing_a_key(new_job, monkeypatch, llm, message):
    monkeypatch.setenv("BROKEN_KEY", f"{KEY}\nmore")
    with pytest.raises(ConfigError, match=message) as raised:
        labeler_for(new_job(**llm))
    assert KEY not in str(raised.value)


def test_written_sentences_are_new_aligned_and_have_the_label(server, new_job):
    drafts = [
        listing("Ada/PER", "New York/LOC", text="Ada flew to New York."),
        listing("Rome/LOC", text="ROME fell in 476."),
        listing("Oslo/LOC", text="It snowed."),
        listing("New York/LOC", text="Bob flew to New York."),
        listing("Bob/PER", text="Bob slept."),
        listing("Lima/LOC", text="Lima"),
        listing("Oslo/LOC", text="Snow shut Oslo's port."),
        *["nonsense"] * 2,
    ]
    server.reply = lambda body: completion(drafts[last_turn(body)["take"]])
    job = new_job(answered={"Rome fell in 410 .": "B-LOC O O O O", "Bob left": "B-PER O"})
    expected = [
        (["Ada", "flew", "to", "New", "York", "."], ["B-PER", "O", "O", "B-LOC", "I-LOC", "O"]),
        (["Snow", "shut", "Oslo", "'s", "port", "."], ["O", "O", "B-LOC", "O", "O", "O"]),
    ]
    assert labeler_for(job).write(job, "loc", 3) == expected
    assert labeler_for(job).write(job, "loc", 3) == expected
    assert len(server.bodies) == 9
    order = last_turn(server.bodies[-1])
    assert order["avoid"] == ["New York", "Oslo"]
    assert [example["text"] for example in order["examples"]] == ["Rome fell in 410 ."]
    with pytest.raises(ConfigError, match="did you mean 'LOC'"):
        labeler_for(job).write(job, "LOCS", 1)


def test_writing_stops_at_the_cap(server, new_job, caplog):
    job = new_job(max_tokens=10)
    assert labeler_for(job).write(job, "LOC", 5) == []
    assert not server.bodies
    assert caplog.text.count("spending cap") == 1


@pytest.mark.skipif("SEQAL_TEST_LLM_URL" not in os.environ, reason="set SEQAL_TEST_LLM_URL")
def test_a_real_model(new_job):
    answered = {
        "Bob lives in Paris .": "B-PER O O B-LOC O",
        "Mary went to Oslo .": "B-PER O O B-LOC O",
    }
    job = new_job(
        ["Anna lives in Berlin .", "John went to Rome .", "Peter works in Madrid ."],
        answered,
        url=os.environ["SEQAL_TEST_LLM_URL"],
        model=os.environ.get("SEQAL_TEST_LLM_MODEL", "local"),
        parallel=1,
    )
    guesses, spent = label(job), Ledger(job.folder).spent
    assert any(guess and guess[0] == "B-PER" for guess in guesses)
    assert label(job) == guesses
    assert Ledger(job.folder).spent == spent > 0
    for words, tags in labeler_for(job).write(job, "LOC", 1):
        assert len(words) == len(tags) and "B-LOC" in tags
