"""Crowds and machine labelers in the loop."""

import json
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

import seqal
from seqal.annotators import labelers
from seqal.annotators.routing import safe_to_trust, worth
from seqal.errors import ProjectError
from seqal.project.ranking import Ranker
from seqal.store.hints import Record


@pytest.fixture
def truthful(small):
    rows = {tuple(words): tags for words, tags in small}

    def truthful(words):
        return rows[tuple(words)]

    return truthful


def silent(words):
    return None


def blind(words):
    return ["O"] * len(words)


def answer(project, questions, oracle):
    project.answer_all(seqal.Reply.to(one, oracle.answer(one)) for one in questions)


def test_the_aggregate_is_trained_on_and_a_ruling_overrides_it(cli, new_project, small, oracle):
    project = new_project(pool=small.select(np.arange(40)), settings={"audit.share": 0})
    questions = project.ask("100%", "random")
    for name in ("ana", "ben"):
        project.answer_all([seqal.Reply.to(one, oracle.answer(one)) for one in questions], name)
    project.answer_all([seqal.Reply.to(one, blind(one.tokens)) for one in questions], "idle")
    truth = small.select(np.arange(40))
    assert project.export().tags == truth.tags and project.train().evaluate(truth).f1 > 0.9
    table = json.loads(cli("aggregate", project.path, "--out", "all.conll", "--json").out)
    assert [one["recall"] for one in table["annotators"]] == [1, 1, 0]
    ruled = next(one for one in questions if set(oracle.answer(one)) != {"O"})
    project.answer_all(
        [replace(seqal.Reply.to(ruled, blind(ruled.tokens)), origin="adjudicated")], "ana"
    )
    assert set(project.export().sentence_tags()[ruled.sentence]) == {"O"}
    project.configure({"crowd.method": "latest"})
    assert project.train().evaluate(truth).f1 == 0


def test_simulated_workers_are_each_paid(small, separate, tiny, tmp_path):
    def words(each):
        settings = tiny | {"simulation": {"workers": 5, "answers_each": each}}
        results = seqal.simulate(
            small,
            separate,
            tmp_path,
            strategies=["random"],
            budgets=["900w"],
            seeds=1,
            settings=settings,
        )
        return results["runs"][0]["points"][0]["words_labelled"]

    assert (words(1), words(3)) == (approx(900, abs=40), approx(300, abs=40))


def test_machine_labels_teach_but_stay_apart(project, small, truthful):
    first, second = (project.label_with(truthful, "600w", "random") for _ in range(2))
    assert first.asked > 20 and project.labelers()["truthful"].asked == first.asked + second.asked
    assert project.status().words_labelled == len(project.export()) == 0
    assert project.train().evaluate(small).f1 > 0.5
    given = project.export(whole_pool=True, machine=True).tags
    said = [(tag, true) for tag, true in zip(given, small.tags, strict=True) if tag != "?"]
    assert len(said) > 1100 and all(tag == true for tag, true in said)
    project.forget("truthful")
    assert not project.can_train()
    with pytest.raises(ProjectError, match="no labels by"):
        project.forget("truthful")


def test_a_persons_answer_outweighs_a_machines_and_an_abstention_says_nothing(project, small):
    assert project.label_with(silent, "10q") == Record(10, 10) and not project.can_train()
    project.label_with(blind, "100%", "random")
    assert project.label_with(blind, "100%", "random").asked == 0
    audited = [one.sentence for one in project.ask("600w") if one.kind == "audit"]
    assert audited and not np.isin(audited, Ranker(project.path)._history.machine_taught).any()
    before = Ranker(project.path)._history.trainable.soft[1][:, 1].max()
    project.add(labelled=small.select(np.arange(100)))
    after = Ranker(project.path)._history.trainable.soft[1][:, 1].max()
    assert 0 < before < after < 1
    assert project.export(whole_pool=True, machine=True).tags[:900] == small.tags[:900]


def test_routing_formulas():
    assert safe_to_trust(np.array([0.9, 0.05, 0.1, 0.95]), 0.1).tolist() == [
        False,
        True,
        True,
        False,
    ]
    # Reliability is (87 + 3) / (96 + 4), and half of the questions get an answer.
    assert worth(Record(asked=199, abstained=100, checked=96, agreed=87), 0.1) == approx(
        0.5 * 0.6 / 0.1
    )


def test_the_person_is_asked_where_a_weak_labeler_differs(new_project, small, oracle, truthful):
    def no_people(words):
        return ["O" if tag.endswith("PER") else tag for tag in truthful(words)]

    project = new_project(settings={"audit.share": 0, "routing.breadth": 3})
    for _ in range(4):
        questions = project.ask("60w", labelers=[no_people])
        assert 50 < sum(one.end - one.start for one in questions) <= 60
        answer(project, questions, oracle)
    guesses, truth = Ranker(project.path)._history.guesses[-100:], np.array(small.tags)
    wrong = np.array([any(tag.endswith("PER") for tag in truth[one.words]) for one in guesses])
    doubted = np.array([one.logged.check for one in guesses])
    assert wrong[doubted].mean() > 2 * wrong[~doubted].mean()


def test_priced_labelers_get_work_by_their_worth(new_project, oracle, truthful):
    def dear(words):
        return truthful(words)

    project = new_project(settings={"audit.share": 0})
    for _ in range(2):
        answer(
            project, project.ask("60w", labelers=[(blind, 0), (dear, 2), (truthful, 0.1)]), oracle
        )
    used = {
        one.logged.labeler for one in Ranker(project.path)._history.guesses if not one.logged.check
    }
    assert used == {"truthful"} and project.labelers()["blind"].checked > 20


def test_commands_and_the_pages_ranker(cli, project, small, tmp_path):
    seqal.write(small, "known.conll")
    assert (
        "It answered 30 of 30"
        in cli("label", project.path, "--labeler", "gazetteer:known.conll", "--budget", "30q").out
    )
    cli(
        "query",
        project.path,
        "--budget",
        "5q",
        "--out",
        "b.conll",
        "--labeler",
        "gazetteer:known.conll",
    )
    before, ranker = project.labelers()["gazetteer:known.conll"].asked, Ranker(project.path)
    assert ranker.rank("auto", ["gazetteer:known.conll"]).common
    assert ranker.rank("auto", ["gazetteer:known.conll"]) is None
    assert 30 < before < project.labelers()["gazetteer:known.conll"].asked
    cli("export", project.path, "--machine", "--out", "all.conll")
    assert (
        "B-" in (tmp_path / "all.conll").read_text("utf-8")
        and "Machines" in cli("status", project.path).out
    )


def test_synthetic_sentences_are_marked_and_never_audited(new_project, small, monkeypatch):
    class Writer:
        name = "llm:stand-in"

        def write(self, job, label, count):
            return [(["Zed", f"said{n}"], [f"B-{label}", "O"]) for n in range(count)]

    monkeypatch.setattr(labelers, "find_labeler", lambda *_: Writer())
    project = new_project(
        pool=small.select(np.arange(5)), labels=["PER"], settings={"audit.share": 0.9}
    )
    assert project.synthesize("PER", 50) == 50
    written = project.export(machine=True)
    assert written.tags == ("B-PER", "O") * 50 and not len(project.export())
    assert {one.fields["synthetic"] for one in written.corpus.metadata} == {"llm:stand-in"}
    assert {one.sentence < 5 for one in project.ask("20q") if one.kind == "audit"} == {True}
