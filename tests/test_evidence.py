"""The audit, held-out documents, the advice, review and streams."""

import io
import json
import re
import subprocess
import sys
from itertools import count, islice
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from pytest import approx
from sklearn.metrics import cohen_kappa_score

import seqal
from seqal.config import load_config
from seqal.errors import ConfigError, ProjectError
from seqal.evidence.curve import Curve, kappa
from seqal.evidence.stopping import advise
from seqal.metrics import score
from seqal.selection.budget import Costs
from seqal.store.events import Scored
from seqal.tagset import spans_of


def audits(questions):
    return [one for one in questions if one.kind == "audit"]


def size(questions):
    return sum(one.end - one.start for one in questions)


def test_small_rounds_add_up_to_the_share_and_are_blind(project, play):
    asked = [one for _ in range(8) for one in play(project, "60w", "random:words")]
    assert size(audits(asked)) == approx(0.15 * size(asked), abs=30)
    for one in audits(asked):
        assert (one.start, one.end, set(one.suggested)) == (0, len(one.tokens), {"?"})


def test_a_project_with_a_test_set_has_no_audit_unless_it_is_set(new_project, separate):
    project = new_project(test=separate)
    assert not audits(project.ask("500w", "random"))
    project.configure({"audit.share": 0.5})
    assert size(audits(seqal.Project.open(project.path).ask("500w", "random"))) > 400
    with pytest.raises(ConfigError, match="head is fixed"):
        project.configure({"head.hidden": 3})


def test_the_estimate_is_of_a_model_that_has_not_seen_the_audit(new_project, small, play, tiny):
    project = new_project(settings={"audit.share": 0.4})
    asked = [one for _ in range(3) for one in play(project, "500w")]
    behind, now = project.status(), project.status(update=True)
    assert behind.estimate.words_labelled < now.estimate.words_labelled == now.words_labelled
    assert (
        len(now.curve) == 3
        and now.estimate.interval[0] < now.estimate.f1 < now.estimate.interval[1]
    )

    blind, answers = {one.sentence for one in audits(asked)}, project.export(whole_pool=True)
    in_audit = np.isin(small.corpus.sentence_of_word, list(blind))
    rest = seqal.TaggedCorpus(small.corpus, tuple(np.where(in_audit, "?", answers.tags).tolist()))
    truth = seqal.TaggedCorpus(small.corpus, tuple(np.where(in_audit, small.tags, "?").tolist()))
    unaware = new_project("unaware", labelled=rest).train()
    assert now.estimate.f1 == project.evaluate().f1 == approx(unaware.evaluate(truth).f1, abs=0.01)
    assert project.train().evaluate(truth).f1 > now.estimate.f1 + 0.1


def test_near_duplicates_of_answers_are_neither_audited_nor_scored(new_project, small, oracle):
    project = new_project(labelled=small.select(np.arange(50)), settings={"audit.share": 0.9})
    copies = [[*(word.upper() for word in words), "again"] for words in list(small.corpus)[:50]]
    project.add(copies)
    asked = audits(project.ask("40q", "random"))
    assert len(asked) == 36 and all(50 <= one.sentence < 200 for one in asked)
    project.answer_all(seqal.Reply.to(one, oracle.answer(one)) for one in asked)
    before, twin = (
        project.evaluate().support,
        max(asked, key=lambda one: len(spans_of(oracle.answer(one)))),
    )
    project.add(
        labelled=seqal.TaggedCorpus.from_sentences(
            [[*twin.tokens, "!"]], [[*oracle.answer(twin), "O"]]
        )
    )
    assert project.evaluate().support == before - len(spans_of(oracle.answer(twin)))


def test_the_estimate_follows_label_changes(new_project, play):
    project = new_project(settings={"audit.share": 0.4})
    play(project, "500w"), play(project, "300w")
    before = project.status().estimate
    project.rename_label("PER", "PERSON")
    project.add_label("NEW")
    assert project.status().estimate == before
    project.remove_label("PERSON")
    assert project.status().estimate.support < before.support


@pytest.mark.parametrize("error_rate", [0.06, 0.3])
def test_intervals_cover_the_truth_about_nine_times_in_ten(error_rate):
    random, covered = np.random.default_rng(0), []
    for _ in range(300):
        wrong = random.random((70, 2)) < error_rate
        low, high = score([["B-A", "B-A"]] * 70, np.where(wrong, "B-B", "B-A").tolist()).interval
        covered.append(low <= 1 - error_rate <= high)
    assert 0.85 < np.mean(covered) < 0.95


def test_held_out_documents_are_blind_and_never_trained_on(
    cli, project, play, small, model, tmp_path
):
    play(project, "200w", "random")
    weights = project.train().network.weights()
    with pytest.raises(ProjectError, match="seqal holdout"):
        project.evaluate_holdout()
    project.release()
    with pytest.raises(ProjectError, match="hold out less"):
        project.hold_out("100%")
    cli("holdout", project.path, "--size", "150w")
    blind = play(project, "100%", "holdout")
    sentences, documents = [one.sentence for one in blind], small.corpus.document_of_sentence
    assert sentences == np.flatnonzero(np.isin(documents, documents[sentences])).tolist()
    assert {tag for one in blind for tag in one.suggested} == {"?"}
    assert all(one.equal(project.train().network.weights()[name]) for name, one in weights.items())
    assert not {one.sentence for one in project.ask("100%")} & set(sentences)

    truth = small.select(np.array(sentences))
    assert project.export(holdout=True).tags == truth.tags
    assert blind[0].tokens not in list(project.export(whole_pool=True).corpus)
    model.save(tmp_path / "other")
    scores = json.loads(cli("evaluate", "other", project.path, "--json").out)
    assert scores["f1"] == model.evaluate(truth).f1
    assert all(
        one["interval"][0] <= one["f1"] <= one["interval"][1] for one in scores["labels"].values()
    )
    assert project.evaluate().f1 == project.train().evaluate(truth).f1


def test_kappa_ignores_words_that_neither_marks():
    first, second = np.random.default_rng(0).choice(["O", "B-A", "I-A"], (2, 200)).tolist()
    marked = [pair for pair in zip(first, second, strict=True) if pair != ("O", "O")]
    assert kappa([*marked, *[("O", "O")] * 900]) == approx(
        cohen_kappa_score(*zip(*marked, strict=True))
    )
    assert kappa([("O", "O")]) == 0


def scored(*f1s, first_s=1800, growth=2):
    """A curve of test scores: by default at half an hour, and at each doubling."""
    points = [
        Scored(f1, (f1 - 0.01, f1 + 0.01), 900, 9, first_s * growth**n, left_out=0)
        for n, f1 in enumerate(f1s)
    ]
    return Curve(
        SimpleNamespace(checkpoints=[], scores=points, trainable=SimpleNamespace(words_labelled=9))
    )


@pytest.mark.parametrize(
    ("f1s", "settings", "rules"),
    [
        ((0.7, 0.75, 0.8), {}, []),
        ((0.8, 0.8, 0.801), {}, ["gain"]),
        ((0.8, 0.8, 0.801), {"gain_per_hour": 0}, []),
        ((0.7, 0.75, 0.8), {"target_f1": 0.78, "budget": "2h"}, ["budget", "target"]),
        ((0.7, 0.75, 0.8), {"target_f1": 0.81, "budget": "501w"}, []),
    ],
)
def test_stopping_rules(f1s, settings, rules):
    stopping = load_config(settings={"stopping": settings}).stopping
    advice = advise(scored(*f1s), {"seconds": 7200, "words": 500}, 9000, stopping)
    assert (advice.rules, advice.stop) == (rules, bool(rules))
    trend = (f1s[2] - f1s[0]) * np.log(3 / 2) / np.log(4)
    assert advice.next_hour == approx(min(trend, (1 - f1s[2]) * (1 - 1.5**-0.25)))


def advice_on(curve, seconds, **options):
    return advise(
        curve, {"seconds": seconds, "words": 500}, 9000, load_config().stopping, **options
    )


def test_a_steep_start_is_not_drawn_out_in_a_line():
    advice = advice_on(scored(0.3, 0.5, 0.7), 7200)
    assert advice.next_hour == approx(0.3 * (1 - 1.5**-0.25))
    assert advice.text == "Another hour is likely to help: about 2.9 points, on this trend."


def test_a_curve_that_has_stopped_rising_promises_little():
    advice = advice_on(scored(0.55, 0.732, 0.721, 0.719, first_s=1000, growth=1.5), 3375)
    assert not advice.stop and advice.text == (
        "The latest score is no higher than an earlier one. Another hour may add about 2.9 points."
    )


def test_the_gain_is_counted_from_the_work_done_since_the_last_score():
    assert advice_on(scored(0.3, 0.5, 0.7), 36000).next_hour == approx(0.3 * (1 - 1.1**-0.25))


@pytest.mark.parametrize(
    ("left_s", "text"),
    [
        (1200, "The rest of the pool takes about 20 minutes, and may add about 1.1 points."),
        (50, "You can stop: the rest of the pool should add under 0.5 points."),
    ],
)
def test_advice_promises_no_more_than_the_pool_holds(left_s, text):
    assert advice_on(scored(0.3, 0.5, 0.7), 7200, left_s=left_s).text == text


def test_status_knows_how_much_text_is_left(new_project, small):
    project = new_project(labelled=small.select(np.arange(100)))
    left_s = sum(
        Costs(small.corpus, project.config.effort, "spans").of_answer("seconds", *row)
        for row in list(enumerate(small.sentence_tags()))[100:]
    )
    minutes = re.fullmatch(r"The rest .* about (\d+) minutes.", project.advice().text)[1]
    assert int(minutes) == approx(left_s / 60, rel=0.15)
    project.add(labelled=small.select(np.arange(100, 199)))
    assert project.advice().text.startswith("Under a minute of text is left")


def test_an_audit_of_a_few_entities_gives_no_estimate(project, play):
    play(project, "600w")
    assert 0 < project.evaluate().support < 10
    now = project.status()
    assert now.estimate is None and now.curve == [] and "at least 10" in now.summary()["F1"]


def test_steady_models_stop_a_project_however_often_it_is_asked(new_project, play):
    project = new_project(settings={"stopping": {"kappa": 0.01, "kappa_rounds": 2}})
    for budget in ("900w", "200w", "5w", "5w"):
        play(project, budget, "random:words")
    assert [project.status(update=True).advice.stop for _ in range(3)] == [False] * 3
    play(project, "200w", "random:words")
    assert project.status(update=True).advice.rules == ["stable"]
    project.add_label("NEW")
    assert project.status().advice.text == "Go on: NEW has no examples yet."


def test_status_and_report(cli, new_project, sample, play):
    project = new_project(pool=sample, settings={"audit.share": 0.4})
    play(project, "500w"), play(project, "500w")
    project.rename_label("PER", "<script>$x")
    assert "--update" in cli("status", project.path).err
    cli("report", project.path)
    page, shown = (project.path / "report.html").read_text("utf-8"), cli("status", project.path)
    assert page.count("<svg") == 2 and "<script" not in page and "90% interval" in page
    assert (
        all(text in shown.out for text in ("90% interval", "Curve", "Another hour"))
        and not shown.err
    )
    check = "import seqal, sys; assert seqal.Project.open('project').status().curve; "
    check += "assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_review_finds_mistakes_and_takes_their_corrections(cli, new_project, sample, oracle):
    tags, random, spoilt = sample.sentence_tags(), np.random.default_rng(0), set()
    for sentence, row in enumerate(tags):
        for start, end, _ in spans_of(row):
            if random.random() < 0.05:
                row[start:end] = ["O"] * (end - start)
                spoilt.update((sentence, word) for word in range(start, end))
    labelled = seqal.TaggedCorpus(sample.corpus, tuple(tag for row in tags for tag in row))
    project = new_project(pool=sample, labelled=labelled, settings={"training.words_per_step": 150})
    cli("review", project.path, "--budget", "20q")
    assert Path("review.conll").read_text("utf-8").count("The earlier answer was") == 20
    asked = project.recall()
    found = [
        one for one in asked if any((one.sentence, i) in spoilt for i in range(one.start, one.end))
    ]
    assert len(found) >= 8 and all(one.earlier == tags[one.sentence] for one in asked)
    project.answer_all(seqal.Reply.to(one, oracle.answer(one)) for one in asked)
    now = project.export().sentence_tags()
    assert all(
        now[one.sentence][one.start : one.end] == oracle.answer(one)[one.start : one.end]
        for one in found
    )
    assert project.recall() == []


def test_a_stream_is_endless_and_only_what_is_asked_is_kept(new_project, small, sample):
    project, read = new_project(labelled=small.select(np.arange(100))), count()
    endless = (sample.corpus.sentence(200 + next(read) % 1000) for _ in count())
    asked = list(islice(project.stream(endless, share=0.2), 25))
    assert 70 < next(read) < 200
    assert [one.sentence for one in asked] == list(range(200, len(project.pool)))
    model = project.train()

    def doubt(sentences):
        corpus = seqal.Corpus.from_sentences(sentences)
        posterior = model.posterior(model.featurizer.features(corpus), np.arange(len(corpus)))
        return np.mean(-posterior.best_log_probability / np.diff(corpus.sentence_bounds))

    assert doubt([one.tokens for one in asked]) > 1.5 * doubt(list(sample.corpus)[200:300])
    assert project.answer(asked[0], asked[0].suggested).new == 1
    with pytest.raises(ConfigError, match="one sentence alone"):
        next(project.stream(endless, "coreset"))


def test_stream_reads_standard_input(cli, project, monkeypatch):
    text = "".join(f"Línea {n} here\r\n\r\n" for n in range(9000)).encode()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(text))))
    printed = cli("stream", project.path, "--limit", "3").out.splitlines()
    assert [json.loads(line)["tokens"][::2] for line in printed] == [["Línea", "here"]] * 3
    assert project.status().questions_asked == 3


def test_rounds_score_a_test_set(new_project, separate, play):
    project = new_project(test=separate, settings={"stopping.target_f1": 0.05})
    play(project, "300w"), play(project)
    assert project.status().advice.rules == ["target"]
    project.merge_label("PER", "ORG")
    assert project.status().estimate is None


def test_a_skipped_audit_sentence_that_is_asked_again_is_not_scored(new_project, small):
    project = new_project(labelled=small.select(np.arange(150)), settings={"audit.share": 0.5})
    project.answer_all(seqal.Reply.to(one, ["?"] * len(one.tokens)) for one in project.ask("300w"))
    project.release()
    project.configure({"audit.share": 0})
    project.answer_all(seqal.Reply.to(one, one.suggested) for one in project.ask("100%", "mnlp"))
    assert project.status(update=True).estimate is None
