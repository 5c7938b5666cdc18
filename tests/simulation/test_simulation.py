import json
import re

import numpy as np
import pytest
import torch

import seqal
from seqal.errors import ConfigError
from seqal.selection.budget import Budget
from seqal.selection.strategies import AUTO
from seqal.simulation.oracle import Oracle
from seqal.simulation.report import render_report
from seqal.simulation.run import Run


@pytest.fixture(scope="module")
def simulated(small, sample, tiny, tmp_path_factory):
    out, test = tmp_path_factory.mktemp("simulation"), sample.select(np.arange(200, 300))
    return out, seqal.simulate(small, test, out, budgets=["3min", "15min"], seeds=2, settings=tiny)


def test_results(simulated):
    out, results = simulated
    assert json.loads((out / "results.json").read_text()) == results
    runs = [(run["strategy"], run["seed"]) for run in results["runs"]]
    assert runs == [("auto", 0), ("auto", 1), ("random", 0), ("random", 1)]
    for run in results["runs"]:
        early, late = run["points"]
        assert " ".join(late) == "budget f1 words_labelled words_read questions effort_s wait_s"
        assert 140 < early["effort_s"] <= 180 and 860 < late["effort_s"] <= 900
        assert late["words_read"] >= late["words_labelled"] > early["words_labelled"]
        assert early["f1"] < late["f1"] < 1
    assert results["full"]["words_labelled"] > late["words_labelled"]


def test_the_report_stands_alone_and_keeps_text_as_text(simulated):
    out, results = simulated
    page = (out / "report.html").read_text("utf-8")
    assert page.count("<svg") == 2
    assert all(text in page for text in ("auto", "random", "all labels", "Modelled time"))
    assert not re.search(r"(src|href)=\"(?!#)|<script", page)
    hostile = json.loads(json.dumps(results).replace('"auto"', '"<script>"'))
    assert "<script" not in render_report(hostile)


@pytest.mark.parametrize(("budget", "field"), [("150w", "words_labelled"), ("30q", "questions")])
def test_no_point_goes_past_its_budget(project, oracle, small, budget, field):
    limit = Budget.parse(budget, 0)
    (point,) = Run(project, AUTO, oracle).points({budget: limit}, small)
    assert limit.amount - 5 < getattr(point, field) <= limit.amount


def test_the_oracle_answers_the_whole_of_an_entity_at_the_edge():
    tags = ["O", "B-ORG", "I-ORG", "I-ORG", "B-PER"]
    truth = seqal.TaggedCorpus.from_sentences([list("abcde")], [tags])
    question = seqal.Question("q1", 0, list("abcde"), 2, 3, ["?"] * 5)
    assert Oracle(truth).answer(question) == ["?", "B-ORG", "I-ORG", "I-ORG", "?"]


def test_a_tagger_that_says_per_everywhere_reveals_only_outside(
    new_project, model, small, tmp_path
):
    model.save(tmp_path / "model")
    biased = seqal.load(tmp_path / "model")
    with torch.no_grad():
        biased.network.decoder.output.bias[biased.tagset.index["B-PER"]] = 1000
    biased.save(tmp_path / "biased")
    truth = seqal.TaggedCorpus(small.corpus, ("O",) * len(small.tags))
    project = new_project(pool=truth, labels=["PER"], warm_start=tmp_path / "biased")
    list(Run(project, AUTO, Oracle(truth)).points({"200w": Budget(200, "words")}, small))
    assert "B-PER" in project.question("q1").suggested
    assert set(project.export().tags) - {"?"} == {"O"}


@pytest.mark.parametrize(("budgets", "message"), [("1h 500w", "one unit"), ("2h 1h", "rising")])
def test_bad_budgets_are_refused_before_any_work(small, tmp_path, budgets, message):
    with pytest.raises(ConfigError, match=message):
        seqal.simulate(small, small, tmp_path / "out", budgets=budgets.split())
    assert not (tmp_path / "out").exists()
