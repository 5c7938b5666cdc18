"""Scores count only the labels in use, and only text that the model was not trained on."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import seqal
from seqal.duplicates import Lookalikes, copies_among
from seqal.errors import InputError, ProjectError
from seqal.gold import Gold, gold_dev_set
from seqal.metrics import Omitted
from seqal.store.events import Scored
from seqal.tagset import TagSet, spans_of


def tagged(*lines):
    """From sentences such as `Ana/B-PER left`."""
    rows = [[(*word.split("/"), "O")[:2] for word in line.split()] for line in lines]
    words, tags = ([[pair[side] for pair in row] for row in rows] for side in (0, 1))
    return seqal.TaggedCorpus.from_sentences(words, tags)


def only(text, *labels):
    return replace(text, tags=tuple(tag if tag[2:] in labels else "O" for tag in text.tags))


def entities(text):
    return sum(len(spans_of(tags)) for tags in text.sentence_tags())


def part(text, start, end):
    return text.select(np.arange(start, end))


def test_a_perfect_model_of_fewer_labels_scores_one():
    truth = tagged("Ana/B-PER saw Rome/B-LOC")
    gold = Gold.of(truth, TagSet(("PER",), "spans"))
    scores = gold.score(only(truth, "PER"))
    assert (scores.f1, scores.accuracy, scores.omitted) == (1, 1, Omitted(0, ("LOC",)))
    assert gold.score(tagged("Ana/B-PER saw Rome/B-PER")).precision == 0.5


def test_plain_tags_of_other_labels_are_unknown():
    gold = Gold.of(tagged("Ana/NOUN ran/VERB off/ADP"), TagSet(("noun", "VERB"), "plain"))
    assert gold.score(tagged("Ana/noun ran/noun off/VERB")).f1 == 0.5


def test_a_label_that_a_long_text_never_uses_is_not_scored(separate):
    scores = Gold.of(only(separate, "PER", "LOC"), separate.tagset).score(separate)
    assert scores.f1 == 1 and "ORG" in scores.omitted.absent_labels
    short = Gold.of(tagged("Ana/B-PER saw it"), separate.tagset)
    assert short.score(tagged("Ana/B-PER saw it/B-ORG")).precision == 0.5


def test_every_score_is_on_the_labels_of_the_project(cli, new_project, small, separate, model):
    project = new_project(labels=["PER"], labelled=only(small, "PER"), test=separate)
    people, others = only(separate, "PER"), [one for one in separate.tagset.labels if one != "PER"]
    expected, note = project.train().evaluate(people), f"Not scored: {', '.join(others)}, which"
    assert project.evaluate().f1 == project.status().estimate.f1 == expected.f1
    assert project.status().estimate.support == entities(people)
    seqal.write(separate, "test.conll")
    cli("train", "project", "--out", "model")
    cli("report", "project")
    assert note in cli("status", "project").out
    assert note in Path("project/report.html").read_text("utf-8")
    for arguments in ("project", "project test.conll", "model test.conll", "model project"):
        printed = cli("evaluate", *arguments.split()).out
        assert note in printed and f"{100 * expected.f1:.1f}" in printed
    assert project.evaluate(model=model).f1 == model.evaluate(separate).labels["PER"].f1


def test_the_test_set_follows_labels_that_come_later(new_project, small, separate):
    project = new_project(labels=["per"], labelled=only(small, "PER"), test=separate)
    project.add_label("LOC")
    project.rename_label("LOC", "PLACE")
    project.add_label("DRUG")
    scores = project.evaluate()
    assert list(scores.labels) == ["PLACE", "per"] and scores.omitted.absent_labels == ("DRUG",)
    assert scores.support == entities(only(separate, "PER", "LOC"))
    project.remove_label("per")
    assert project.evaluate().support == entities(only(separate, "LOC"))


def test_no_label_in_common_is_refused(model, new_project):
    other = tagged("Ana/B-PERSON left")
    with pytest.raises(InputError, match=r"has the labels PERSON, and none.*same label names"):
        model.evaluate(other)
    with pytest.raises(InputError, match="the model has the labels"):
        new_project(labels=["PERSON"], test=other).evaluate(model=model)


def test_another_model_is_scored_on_the_labels_of_the_holdout(new_project, small, model):
    project = new_project(labels=["PER"])
    project.hold_out("500w")
    asked, truth = project.ask("100%", "holdout"), only(small, "PER").sentence_tags()
    project.answer_all(seqal.Reply.to(one, truth[one.sentence]) for one in asked)
    held = small.select(np.array([one.sentence for one in asked]))
    assert project.evaluate(model=model).f1 == model.evaluate(held).labels["PER"].f1


LONG = "The board of Norte Rail met in Faro on Monday"


@pytest.mark.parametrize(
    ("test", "trained", "expected"),
    [
        (["ANA LEFT .", "Ana stayed ."], ["Ana left ."], [True, False]),
        (["It is n't Ana 's ."], ["It isn’t Ana's."], [True]),
        (["Jose\u0301 left"], ["José left"], [True]),
        (["Ana", "Ana won 3"], ["Ana won 2"], [False, False]),
        (["कि"], ["की"], [False]),
        ([LONG, "It rained"], [f"At last . {LONG} . It snowed"], [True, False]),
        (["It rained", f"So {LONG} too", "It snowed"], [LONG], [False, True, False]),
        ([LONG], ["The board of Norte Rail", "met in Faro on Monday"], [True]),
    ],
)
def test_copies_may_differ_in_case_spacing_and_splitting(test, trained, expected):
    test, trained = (seqal.Corpus.from_sentences(map(str.split, one)) for one in (test, trained))
    assert copies_among(test, trained, None).tolist() == expected


def test_the_audit_takes_a_copy_with_other_spacing_for_a_lookalike():
    corpus = seqal.Corpus.from_sentences([["Ana", "'s", "gone", "."], ["Ana's", "gone."]])
    assert 1 in Lookalikes(corpus, np.array([0]))


def test_one_file_for_everything_gives_no_score(cli, small, separate, tiny_options):
    seqal.write(small, "all.conll")
    files = ("--pool", "all.conll", "--labelled", "all.conll", "--test", "all.conll")
    cli("init", "p", *files, *tiny_options)
    shown = cli("status", "p", "--update").out
    assert "Not scored: 200 sentences seen in training." in shown and "interval" not in shown
    for command in ("evaluate p", "evaluate p all.conll", "simulate all.conll --test all.conll"):
        arguments = command.split() + ["--out", "out"] * ("simulate" in command)
        (message,) = cli(*arguments, code=1).err.splitlines()
        assert "200 of its 200 sentences are also training text; score on" in message

    project, truth = seqal.Project.open("p"), separate.sentence_tags()
    project.add(separate)
    asked = project.ask("1500w", "random")
    project.answer_all(seqal.Reply.to(one, truth[one.sentence - 200]) for one in asked)
    estimate = project.status(update=True).estimate
    assert (estimate.source, estimate.f1) == ("audit", project.evaluate().f1)


def test_test_sentences_are_left_out_as_they_are_answered(new_project, small, play):
    project = new_project(labelled=part(small, 0, 50), test=small)
    assert project.status(update=True).estimate.support == entities(part(small, 50, 200))
    shouted = [[word.upper() for word in words] for words in part(small, 50, 60).corpus]
    copies = seqal.TaggedCorpus.from_sentences(shouted, part(small, 50, 60).sentence_tags())
    project.add(labelled=copies)
    trained = {*range(60), *(one.sentence for one in play(project, "200w"))} & {*range(200)}
    rest = tuple(np.where(np.isin(small.corpus.sentence_of_word, list(trained)), "?", small.tags))
    expected = project.train().evaluate(replace(small, tags=rest))
    now = project.status(update=True)
    assert (now.estimate.f1, now.estimate.left_out) == (expected.f1, len(trained))
    assert project.evaluate().f1 == project.evaluate(small).f1 == expected.f1
    assert project.evaluate(small, whole_test=True).f1 == project.train().evaluate(small).f1


def test_a_logged_score_that_was_never_checked_stands_only_if_it_is_fair(
    new_project, small, separate
):
    def estimate(name, test):
        project = new_project(name, labelled=part(small, 0, 100), test=test)
        with project._writing() as (_, transaction):
            transaction.append(Scored(1.0, (0.9, 1), entities(test), words_labelled=9, effort_s=9))
        return project.status().estimate

    assert estimate("fair", separate).f1 == 1
    assert estimate("leaked", small) is None


def test_another_project_is_not_scored_on_what_it_trained_on(cli, new_project, small, separate):
    new_project("judge", test=separate)
    new_project("other", labelled=part(separate, 0, 80))
    scores = json.loads(cli("evaluate", "other", "judge", "--json").out)
    assert scores["omitted"]["sentences"] == 80
    assert scores["support"] == entities(part(separate, 80, 200))


def test_held_out_copies_of_training_text_are_counted(new_project, small, play, oracle):
    project = new_project()
    project.hold_out("300w")
    asked = play(project, "100%", "holdout")

    def train_on_copies(questions):
        words = [[*one.tokens, "!"] for one in questions]
        tags = [[*oracle.answer(one), "O"] for one in questions]
        project.add(labelled=seqal.TaggedCorpus.from_sentences(words, tags))

    train_on_copies(asked[:3])
    assert project.evaluate().omitted.sentences == 3
    train_on_copies(asked[3:])
    with pytest.raises(ProjectError, match="is also training text"):
        project.evaluate()


def test_the_dev_set_has_neither_training_nor_test_sentences(new_project, small):
    project = new_project(labelled=part(small, 0, 50), dev=small, test=part(small, 150, 200))
    with project._reading() as history:
        assert gold_dev_set(history).support == entities(part(small, 50, 150))


def test_a_simulation_scores_only_what_no_run_could_label(cli, small, tiny_options):
    seqal.write(part(small, 0, 100), "train.conll")
    seqal.write(small, "test.conll")
    unknown = np.where(small.corpus.sentence_of_word < 100, "?", small.tags)
    cli("train", "train.conll", "--out", "model", *tiny_options)
    grid = "--test", "test.conll", "--strategy", "random", "--budget", "50w", "--seeds", 1

    def simulate(*options):
        printed = cli("simulate", "train.conll", *grid, "--out", "out", *tiny_options, *options)
        return printed.out, json.loads(Path("out/results.json").read_text())["full"]["f1"]

    printed, f1 = simulate()
    assert "Not scored: 100 sentences seen in training." in printed
    assert f1 == seqal.load("model").evaluate(replace(small, tags=tuple(unknown))).f1
    assert simulate("--whole-test")[1] == seqal.load("model").evaluate(small).f1


def test_a_score_on_a_few_entities_is_no_estimate(new_project, small, separate):
    project = new_project(labelled=part(small, 0, 50), test=part(separate, 0, 2))
    assert 0 < project.evaluate().support < 10 and project.status(update=True).estimate is None
