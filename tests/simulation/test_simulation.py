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
from seqal.simulation.summary import summarise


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
        assert " ".join(late).startswith(
            "budget f1 words_labelled words_read questions effort_s wait_s"
        )
        assert late["estimate"] is None and "PER" in late["labels"]
        assert 140 < early["effort_s"] <= 180 and 860 < late["effort_s"] <= 900
        assert late["words_read"] >= late["words_labelled"] > early["words_labelled"]
        assert early["f1"] < late["f1"] < 1
    assert results["full"]["words_labelled"] > late["words_labelled"]


def test_the_report_stands_alone_and_keeps_text_as_text(simulated):
    out, results = simulated
    page = (out / "report.html").read_text("utf-8")
    assert page.count("<svg") == 2 + len(results["runs"][0]["points"][0]["labels"])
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
def test_bad_budgets_are_refused_before_any_work(small, separate, tmp_path, budgets, message):
    with pytest.raises(ConfigError, match=message):
        seqal.simulate(small, separate, tmp_path / "out", budgets=budgets.split())
    assert not (tmp_path / "out").exists()


def test_summary_figures():
    def run(strategy, *f1s):
        points = [
            {
                "budget": f"{hours}h",
                "f1": f1,
                "words_labelled": 100 * hours,
                "effort_s": 3600 * hours,
            }
            for hours, f1 in zip((1, 2, 4), f1s, strict=True)
        ]
        return {"strategy": strategy, "points": points, "stops": {"gain": points[1]}}

    runs = [
        run("mine", 0.6, 0.7, 0.8),
        run("mine", 0.6, 0.7, 0.76),
        *[run("random", 0.5, 0.6, 0.7)] * 2,
    ]
    mine = summarise({"full": {"f1": 0.8, "words_labelled": 9000}, "runs": runs})["mine"]
    assert mine["area"] == pytest.approx((0.65 + 2 * 0.74) / 3)
    reached = {"words_labelled": 350, "effort_s": 12600, "at_first_budget": False}
    assert mine["effort_to"] == {"95%": reached, "99%": None}
    # With one degree of freedom, t is 6.314.
    assert mine["against_random"]["4h"]["interval"] == pytest.approx([-0.0463, 0.2063], abs=1e-4)
    assert mine["stopping"]["any"]["f1_given_up"] == pytest.approx(0.08)
    assert mine["stopping"]["any"]["effort_saved_s"] == 7200


GRID = """
[training]
steps = 10
[words]
width = 16
[simulation]
presets = ["default", "fast"]
strategies = ["random", "mine.py:longest"]
budgets = ["100w", "200w"]
seeds = 1
"""
MINE = """
import os

def longest(candidates):
    if os.path.exists("kill") and candidates.config.model.encoder == "cnn":
        raise KeyboardInterrupt
    with open("calls", "a") as calls:
        calls.write(candidates.config.model.encoder[0])
    return candidates.types
"""


def test_a_grid_resumes_unless_something_changed(cli, small, separate, tiny, tmp_path):
    def calls(*more, code=0):
        (tmp_path / "calls").write_text("")
        options = ["--config", "grid.toml", "--test", "test.conll", "--out", "out", "--set"]
        cli(
            "simulate",
            "pool.conll",
            *options,
            f"encoder.name={tiny['encoder.name']}",
            *more,
            code=code,
        )
        return set((tmp_path / "calls").read_text())

    seqal.write(small.select(np.arange(40)), "pool.conll")
    seqal.write(separate.select(np.arange(40)), "test.conll")
    for name, text in {"grid.toml": GRID, "mine.py": MINE, "kill": ""}.items():
        (tmp_path / name).write_text(text)
    assert calls(code=130) == {"f"}
    (tmp_path / "kill").unlink()
    assert calls() == {"c"}
    results = json.loads((tmp_path / "out/results.json").read_text())
    assert list(results["summary"]) == [
        "default/random",
        "default/longest",
        "fast/random",
        "fast/longest",
    ]
    resolved = results["presets"]["fast"]["config"]
    assert (resolved["training"]["steps"], resolved["audit"]["share"]) == (10, 0)
    assert calls("--strategy", "mine.py:longest") == set()
    only = "--strategy", "mine.py:longest", "--set", 'simulation.presets=["default"]'
    assert calls(*only, "--set", "head.dropout=0.1") == {"f"}
    (tmp_path / "mine.py").write_text(MINE.replace("return ", "return -"))
    assert calls(*only) == {"f"}
    seqal.write(small.select(np.arange(41)), "pool.conll")
    assert calls(*only) == {"f"}


def test_an_object_as_a_strategy_with_an_audit_and_stopping(small, separate, tiny, tmp_path):
    strategy = seqal.Strategy("mine", score=lambda candidates: candidates.types)
    settings = tiny | {"audit.share": 0.3, "simulation.stopping": True, "stopping.budget": "250w"}
    results = seqal.simulate(
        small,
        separate,
        tmp_path,
        strategies=[strategy],
        budgets=["500w"],
        seeds=1,
        settings=settings,
    )
    (run,) = results["runs"]
    assert 250 <= run["stops"]["budget"]["words_labelled"] < 400
    assert run["points"][0]["estimate"]["source"] == "audit"
    assert "time saved" in (tmp_path / "report.html").read_text("utf-8")


def test_a_trained_policy_favours_doubt(cli, small, tiny_options, new_project, play, tmp_path):
    seqal.write(small, "pool.conll")
    cli("policy", "pool.conll", "--out", "p.json", "--budget", "400w", "--seeds", 1, *tiny_options)
    assert sum(json.loads((tmp_path / "p.json").read_text())["weights"].values()) > 0
    project = new_project(settings={"selection.policy": "p.json"})
    play(project)
    assert len(project.ask("5q", "learned")) == 5
    (tmp_path / "p.json").write_text("{}")
    with pytest.raises(ConfigError, match="seqal policy"):
        project.ask("5q", "learned")
