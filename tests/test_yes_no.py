"""Yes-no questions, and looking for rare labels."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import torch
from pytest import approx

import seqal
from seqal.annotations import Annotations
from seqal.errors import ConfigError, InputError, ProjectError
from seqal.labels import LabelBook
from seqal.models.decoders.chain import CRFDecoder
from seqal.models.denials import denial_loss
from seqal.runs import Runs
from seqal.selection import rounds, yesno
from seqal.selection.strategies import AUTO
from seqal.simulation.oracle import Oracle
from seqal.store.hints import with_verdicts
from seqal.tagset import TagSet, spans_of

TAGS = TagSet(("A", "B"))
A, BOTH = [0], [0, 1]
BOOK = LabelBook("spans").add("A").add("B")
TREE = {"agents": ["PER", "ORG"], "things": ["PRODUCT", "WORK"], "other": ["things", "EVENT"]}


def told(*verdicts, book=BOOK):
    return with_verdicts(
        Annotations.empty(seqal.Corpus.from_sentences([list("abc")]), book.tagset), verdicts, book
    )


def allowed(annotations):
    rows = annotations.evidence(np.arange(3)) > 0.5
    return [" ".join(np.array(TAGS.tags)[row]) for row in rows]


def test_verdicts_shrink_what_is_allowed():
    anything = " ".join(TAGS.tags)
    assert allowed(told((slice(1, 2), A, False))) == [anything, "O B-B I-B", anything]
    typed = told((slice(0, 2), BOTH, True), (slice(0, 2), A, False))
    assert allowed(typed) == ["B-B I-B", "I-B", anything] and not typed.denials
    assert allowed(told((slice(0, 2), A, False))) == [anything] * 3


def test_verdicts_follow_label_changes():
    group, word = (slice(0, 1), BOTH, True), slice(0, 1)
    assert told(group, (word, A, True), book=BOOK.remove("A")).spans[0, 1].tolist() == [False, True]
    assert told(group, (word, A, False), book=BOOK.merge("A", "B")).spans[0, 1].tolist() == [
        True,
        False,
    ]


def test_a_no_on_several_words_has_the_likelihood_of_all_other_paths():
    scores = torch.randn(3, 5, generator=torch.Generator().manual_seed(0), requires_grad=True)
    denied, runs = told((slice(1, 3), A, False)), Runs.of_sentences(np.array([3]))
    words = np.arange(3)
    loss = denial_loss(
        CRFDecoder(1, TAGS),
        denied,
        scores,
        runs,
        denied.evidence(words),
        words,
        np.random.default_rng(0),
    )
    paths = [
        p
        for p in product(range(5), repeat=3)
        if not TAGS.continues[p[0]] and TAGS.legal[p[:-1], p[1:]].all()
    ]
    chances = torch.stack([scores[range(3), path].sum() for path in paths]).softmax(0)
    expected = -chances[[not (path[1] in (1, 2) and path[2] == 2) for path in paths]].sum().log()
    assert loss.item() == approx(expected.item(), abs=1e-3)
    ours, theirs = (torch.autograd.grad(one, scores)[0].numpy() for one in (loss, expected))
    assert ours == approx(theirs, abs=1e-3)


def test_criteria():
    given = np.array([0.25]), np.array([1]), np.array([4])
    assert yesno.information_gain(*given) == approx(-0.25 * np.log(0.25) - 0.75 * np.log(0.75))
    assert yesno.remaining_classes(*given) == approx(-3.25)
    assert yesno.decrease_in_classes(*given) == approx(5 - 3.25)


@pytest.mark.parametrize("strategy", ["eig", "edc", "erc"])
def test_found_entities_are_typed_first_and_exported(new_project, small, strategy):
    project, oracle = (
        new_project(settings={"tree": TREE, "training.steps": 20}),
        Oracle(small, TREE),
    )
    spans = [(n, *span) for n, tags in enumerate(small.sentence_tags()) for span in spans_of(tags)][
        :25
    ]
    project.answer_all(
        seqal.Reply.to(one, True) for one in project.pose(span[:3] for span in spans)
    )
    asked = []
    while questions := [
        q
        for q in project.ask("25q", strategy)
        if (q.sentence, q.start, q.end) in {s[:3] for s in spans}
    ]:
        project.answer_all(seqal.Reply.to(one, oracle.verdict(one)) for one in questions)
        project.release()
        asked += [(one.sentence, one.start, one.node) for one in questions]
    # Each question rules out at least one of the six labels.
    assert 25 <= len(asked) == len(set(asked)) <= 25 * 5
    typed = project.export(whole_pool=True).sentence_tags()
    assert [(n, *span) for n, tags in enumerate(typed) for span in spans_of(tags)] == spans


def test_a_model_is_learnt_from_yes_and_no_alone(small, separate, tiny, tmp_path):
    settings = tiny | {"tree": TREE, "simulation.round": "100q"}
    results = seqal.simulate(
        small,
        separate,
        tmp_path,
        strategies=["edc"],
        budgets=["100q", "600q"],
        seeds=1,
        settings=settings,
    )
    early, late = results["runs"][0]["points"]
    assert late["questions"] == 600 and late["f1"] > max(0.3, early["f1"])


def test_answers_are_checked_corrected_and_undone(project):
    (question,), (other,) = project.ask("1q", "eig"), project.ask("1q")
    with pytest.raises(InputError, match="wants yes or no"):
        project.answer(question, ["O"] * len(question.tokens))
    with pytest.raises(InputError, match="wants a tag"):
        project.answer(other, True)
    receipts = [project.answer(question, verdict) for verdict in (True, True, False)]
    assert (receipts[0].new, receipts[1].unchanged, receipts[2].corrected) == (1, 1, 1)
    project.undo()
    assert project.question(question).verdict is True and project.recall() == [other]
    project.configure({"tree": {"people": ["PRE"]}})
    with pytest.raises(ConfigError, match="did you mean 'PER'"):
        project.ask("1q", "eig")


def hits(questions, oracle, label):
    return sum(f"B-{label}" in oracle.answer(one) for one in questions)


def test_find(new_project, sample, oracle):
    seed = next(n for n, tags in enumerate(sample.sentence_tags()) if "B-EVENT" in tags)
    project = new_project(pool=sample)
    with pytest.raises(ProjectError, match="no example"):
        project.find("EVENT")
    with pytest.raises(ConfigError, match="did you mean 'EVENT'"):
        project.find("evnt")
    by_text = project.find(text="FESTIVAL", budget="5q")
    assert len(by_text) == 5 and all("festival" in " ".join(one.tokens).lower() for one in by_text)
    assert (
        hits(project.find(like="They went to the [Harvest Festival] on Sunday."), oracle, "EVENT")
        >= 5
    )
    project.add(labelled=sample.select(np.array([seed])))
    assert hits(project.find("EVENT"), oracle, "EVENT") >= 3


@pytest.mark.parametrize("auto", ["auto", replace(AUTO, name="mine")], ids=["named", "copied"])
def test_auto_gives_a_scarce_label_its_share(auto, new_project, sample, oracle, monkeypatch):
    rows = sample.sentence_tags()
    others = [n for n in range(400) if "B-EVENT" not in rows[n]]
    seeds = [n for n, tags in enumerate(rows) if "B-EVENT" in tags][:3]
    project = new_project(
        pool=sample, labelled=sample.select(np.unique(others + seeds)), settings={"audit.share": 0}
    )
    monkeypatch.setattr(rounds, "SCARCE_LABEL_SHARE", 0.9)
    sought = hits(project.ask("20q", auto), oracle, "EVENT")
    project.release()
    monkeypatch.setattr(rounds, "SCARCE_LABEL_SHARE", 0)
    assert sought > hits(project.ask("20q", auto), oracle, "EVENT")


@pytest.mark.parametrize(
    ("name", "blank", "yes"),
    [("b.jsonl", '"answer": null', '"answer": true'), ("b.conll", "answer = _", "Answer = Yes")],
)
def test_batches(cli, project, tmp_path, name, blank, yes):
    cli("query", project.path, "--strategy", "eig", "--budget", "3q", "--out", name)
    (tmp_path / name).write_text(
        (tmp_path / name).read_text("utf-8").replace(blank, yes, 1), "utf-8"
    )
    assert (
        "not yet imported"
        in cli("query", project.path, "--budget", "3q", "--out", name, code=1).err
    )
    assert "1 new answer, 2 not answered" in cli("answer", project.path, name).out
    assert "1 already imported" in cli("answer", project.path, name).out
    assert project.question("q1").verdict is True
    cli("find", project.path, "--text", "the", "--budget", "2q")
    assert (tmp_path / "found.conll").read_text("utf-8").count("# id =") == 2
