"""The page's server, the desk behind it, and annotators' own cost models."""

import json
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from http.client import HTTPException
from types import SimpleNamespace
from urllib.error import HTTPError
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

import numpy as np
import pytest
import uvicorn
from pytest import approx

import seqal
from seqal.project.desk import Desk
from seqal.project.ranking import Ranker
from seqal.selection.pace import fit_pace
from seqal.tagset import spans_of
from seqal.web import hosting
from seqal.web.guard import Tokens
from seqal.web.page import make_page


def test_ten_annotators_and_a_kill_lose_nothing(project, serve, oracle):
    server, saved = serve(project), []

    def annotate(name):
        with suppress(OSError, HTTPException):
            while card := server.call(f"/api/next?name={name}", {})[1]["card"]:
                tags = oracle.answer(SimpleNamespace(**card))
                body = {
                    "key": name + card["id"],
                    "question": card["id"],
                    "sentence": card["sentence"],
                }
                assert server.call(f"/api/answer?name={name}", body | {"tags": tags})[0] == 200
                saved.append((name, card["id"]))

    with ThreadPoolExecutor(10) as people:
        work = [people.submit(annotate, f"p{number}") for number in range(10)]
        while len(saved) < 120 and not any(one.done() for one in work):
            time.sleep(0.01)
        server.kill()
    assert [one.result() for one in work] == [None] * 10
    logged = [entry.answer for entry in Desk(project.path)._history.answers.entries]
    assert len(saved) >= 120 and set(saved) <= {(one.annotator, one.question) for one in logged}
    answered_by = np.unique([question for _, question in saved], return_counts=True)[1]
    assert answered_by.max() == 2 and 0.04 < np.mean(answered_by == 2) < 0.15


def test_refusals(project, serve):
    server = serve(project)
    answer = {"key": "k", "sentence": 0, "tags": ["O"]}
    refused = {
        403: [
            ("/", None, {"Host": "example.org"}),
            ("/api/next", {}, {"Origin": "http://example.org"}),
            ("/api/next", {}, {"Origin": "null"}),
        ],
        413: [("/api/answer", b"", {"Content-Length": "2000000"})],
        422: [
            ("/api/answer", b"{"),
            ("/api/answer", answer | {"seconds": -1}),
            ("/api/try", {"text": "x" * 5001}),
            ("/api/labels", {"name": "\ud800"}),
        ],
        400: [
            ("/api/answer", answer),
            ("/api/answer", answer | {"sentence": 10**30}),
            ("/api/answer", answer | {"question": "q9"}),
            ("/api/labels", {"name": "a b"}),
        ],
    }
    for status, requests in refused.items():
        for request in requests:
            code, reply = server.call(*request)
            assert code == status and isinstance(reply["detail"], str), request
    assert server.call("/api/next", {})[1]["card"]["id"] == "q1"
    server.process.send_signal(signal.SIGINT)
    server.process.communicate()
    assert (server.process.returncode, project.recall(), project.status().words_labelled) == (
        0,
        [],
        0,
    )


def test_a_token_names_its_holder(project):
    tokens = Tokens(project.path)
    listener, address = hosting.listen("127.0.0.1", 0)
    running = uvicorn.Server(uvicorn.Config(make_page(project.path, tokens), log_level="error"))
    thread = threading.Thread(target=running.run, args=([listener],))
    thread.start()
    try:
        token, opener = (
            Tokens(project.path).of("Zoë"),
            build_opener(ProxyHandler({}), HTTPCookieProcessor()),
        )
        for query in ("", f"?token={token[:-1]}", f"?token=62{token[8:]}"):
            with pytest.raises(HTTPError, match="401"):
                opener.open(f"{address}/{query}")
        opener.open(f"{address}/?token={token}").close()
        asked = Request(
            f"{address}/api/state?name=ben", b"{}", {"Content-Type": "application/json"}
        )
        assert json.load(opener.open(asked))["annotator"] == "Zoë"
        # A second link in one browser replaces the cookie under a tab that is already open.
        opener.open(f"{address}/?token={tokens.of('ben')}").close()
        asked = Request(
            f"{address}/api/state?tab=Zo%C3%AB", b"{}", {"Content-Type": "application/json"}
        )
        with pytest.raises(HTTPError, match="409"):
            opener.open(asked)
    finally:
        running.should_exit = True
        thread.join()


def test_a_shared_server_prints_a_link_for_each(cli, project, monkeypatch):
    monkeypatch.setattr(hosting, "listen", lambda host, port: (None, f"http://{host}:{port}"))
    monkeypatch.setattr(hosting, "run", lambda *_: None)
    printed = cli("annotate", project.path, "--host", "192.0.2.1", "--annotator", "ana,ben").out
    holders = [
        Tokens(project.path).holder(line.partition("token=")[2]) for line in printed.splitlines()
    ]
    assert holders == ["ana", "ben"]


def test_leases(new_project):
    desk = Desk(new_project(settings={"page": {"lease_s": 100, "overlap": 0}}).path)
    first = desk.lease("ana")
    assert desk.lease("ana") == first != desk.lease("ben")
    assert Desk(desk.path).lease("ana") == first
    desk.configure({"page.lease_s": 1e-9})
    assert desk.lease("cy") == first
    desk.configure({"page.lease_s": 100})
    assert desk.lease("ana") != first
    desk.answer(first, ["?"] * len(desk.question(first).tokens), "cy")
    held = []
    for _ in range(3):
        held.append(desk.lease("dee", held))
    assert first in held


def test_answers_change_the_ranking_and_the_estimate(project, oracle):
    desk, ranker, afresh = Desk(project.path), Ranker(project.path), []
    for _ in range(12):
        for _ in range(8 if len(afresh) < 9 else 1):
            question = desk.question(desk.lease("ana"))
            desk.answer(question, oracle.answer(question))
        ranking = ranker.rank("auto")
        assert ranking.common != desk.ranking.common and ranker.rank("auto") is None
        desk.ranking = ranking
        question = desk.question(desk.lease("ana"))
        desk.answer(question, oracle.answer(question))
        ranker.keep_score()
        afresh.append(ranker._learner.is_afresh)
    assert afresh[1] and not all(afresh)
    now = project.status()
    kinds = [project.question(f"q{number + 1}").kind for number in range(now.questions_asked)]
    assert 2 <= kinds.count("audit") <= 15 and len(now.curve) > 3
    assert "?" not in desk.ranking.common[0].suggested


def test_a_pace_is_recovered_from_timings(project):
    random, true = np.random.default_rng(0), [2, 0.1, 3, 0.5, 6]
    is_afresh = random.random(400) < 0.3
    entities, read, fixes = random.poisson([1.5, 12, 0.7], (400, 3)).T
    counts = np.stack(
        [np.ones(400), read, entities * is_afresh, entities * ~is_afresh, fixes * ~is_afresh], 1
    )
    pace = fit_pace(
        np.column_stack([counts, counts @ true * random.normal(1, 0.1, 400)]), project.config.effort
    )
    fitted = [
        pace.effort.question_s,
        pace.effort.word_s,
        pace.effort.entity_s,
        pace.check_s,
        pace.fix_s,
    ]
    assert fitted == approx(true, rel=0.25)


def test_a_time_budget_and_the_mode_follow_each_annotator(project, oracle):
    def seconds(question, tags, fix_s):
        asked = slice(question.start, question.end)
        marking = 0.5 * len(spans_of(tags))
        if "?" not in question.suggested[asked]:
            marking = fix_s * np.not_equal(tags[asked], question.suggested[asked]).sum()
        return 0.5 + 0.05 * (question.end - question.start) + float(marking)

    def work(name, budget, fix_s):
        replies = [
            seqal.Reply.to(one, oracle.answer(one)) for one in project.ask(budget, annotator=name)
        ]
        questions = [project.question(one.question) for one in replies]
        times = [
            seconds(one, reply.tags, fix_s) for one, reply in zip(questions, replies, strict=True)
        ]
        project.answer_all(
            replace(one, seconds=time) for one, time in zip(replies, times, strict=True)
        )
        return sum(times), np.mean(
            [set(one.suggested) == {"?"} for one in questions if one.kind == "label"]
        )

    for budget in ("250w", "100w"):
        work("quick", budget, 0.1), work("fussy", budget, 9)
    (taken, afresh), (unknown_taken, _) = work("quick", "1min", 0.1), work("new", "1min", 0.1)
    assert taken == approx(60, rel=0.35) and unknown_taken < 20
    assert afresh < 0.5 < work("fussy", "30s", 9)[1]
