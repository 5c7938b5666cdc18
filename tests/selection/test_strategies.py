import shutil
from importlib import import_module

import numpy as np
import pytest

import seqal
from seqal.errors import ConfigError
from seqal.selection.finding import find_strategy, fingerprint
from seqal.selection.strategies import STRATEGIES

ASKING = [name for name, strategy in STRATEGIES.items() if strategy.kind == "label"]


def words_of(questions):
    return [(one.sentence, word) for one in questions for word in range(one.start, one.end)]


@pytest.fixture(scope="module")
def quick(tmp_path_factory):
    """What keeps the contract test short: one feature cache, and few steps and members."""
    settings = {"training.steps": 20, "sampling": {"count": 3, "committee": 2}}
    return {"settings": settings, "cache": tmp_path_factory.mktemp("features")}


@pytest.mark.parametrize("strategy", ASKING)
class TestContract:
    def test_keeps_to_the_budget_and_repeats_itself_but_no_word(
        self, new_project, play, quick, strategy, tmp_path
    ):
        project = new_project(**quick)
        by_words, by_count = (play(project, budget, strategy) for budget in ("150w", "7q"))
        assert 125 < len(words_of(by_words)) <= 150
        assert len(by_count) == 7
        shutil.copytree(project.path, tmp_path / "restarted")
        before = project.status().effort_s
        by_time = play(project, "10min", strategy)
        # Expected entities come from a barely trained model, so the time is only roughly kept.
        assert 200 < project.status().effort_s - before < 900
        asked = words_of(by_words + by_count + by_time)
        assert len(asked) == len(set(asked))
        restarted = seqal.Project.open(tmp_path / "restarted", cache=quick["cache"])
        assert restarted.ask("10min", strategy) == by_time

    def test_uses_up_the_pool_and_then_asks_nothing(
        self, new_project, small, play, quick, strategy
    ):
        project = new_project(pool=small.select(np.arange(8)), **quick)
        play(project, "60w", strategy)
        play(project, "100%", strategy)
        assert project.status().words_labelled == project.status().words
        assert project.ask("10min", strategy) == []


@pytest.fixture(scope="module")
def started(small, tiny, quick, tmp_path_factory):
    settings = tiny | quick["settings"] | {"audit.share": 0}
    folder, labelled = tmp_path_factory.mktemp("started"), small.select(np.arange(30))
    return seqal.Project.create(
        folder, small, labelled=labelled, settings=settings, cache=quick["cache"]
    )


@pytest.mark.parametrize("name", [name for name in ASKING if name != "auto"])
def test_each_also_asks_regions_and_words(started, name):
    for option, budget in (("regions", "4min"), ("words", "30w"), ("sentences", "5q")):
        questions = started.ask(budget, f"{name}:{option}")
        started.release()
        asked, sizes = words_of(questions), [one.end - one.start for one in questions]
        assert len(asked) == len(set(asked)) > 4 and min(asked)[0] >= 30
        whole = [size == len(one.tokens) for size, one in zip(sizes, questions, strict=True)]
        assert option != "sentences" or all(whole)
        assert option != "words" or max(sizes) <= (5 if name in ("etal", "frequent-phrase") else 1)


def test_the_seed_decides(new_project):
    first, same, other = (
        new_project(name, settings={"seed": len(name)}).ask("60w") for name in ("a", "b", "cc")
    )
    assert first == same != other


@pytest.mark.parametrize("name", ["margin", "entropy", "badge", "variance-reduction", "thompson"])
def test_the_lstm_decoder_serves_them_too(new_project, small, name):
    settings = {"model.decoder": "lstm", "training.steps": 5}
    project = new_project(
        pool=small.select(np.arange(40)), labelled=small.select(np.arange(9)), settings=settings
    )
    assert len(project.ask("5q", name)) == 5


@pytest.mark.parametrize(
    ("name", "message"),
    [("margin:word", "did you mean 'words'"), ("auto:words", "no options"), ("no.py:X", "no file")],
)
def test_bad_names_are_refused(started, name, message):
    with pytest.raises(ConfigError, match=message):
        started.ask("5q", name)


PLUG_IN = """
class Longest:
    extent = "words"

    def score(self, candidates):
        return [len(candidates.annotations.corpus.words[word]) for word in candidates.words]


def broken(candidates):
    return [1, 2]
"""


def test_third_parties_add_strategies(started, tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(PLUG_IN)
    (tmp_path / "mine-1.dist-info").mkdir()
    (tmp_path / "mine-1.dist-info/METADATA").write_text("Name: mine\nVersion: 1\n")
    (tmp_path / "mine-1.dist-info/entry_points.txt").write_text(
        "[seqal.strategies]\nlongest = mine:Longest\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    longest = max(len(word) for words in list(started.pool)[30:] for word in words)
    for strategy in (f"{tmp_path}/mine.py:Longest", "longest", import_module("mine").Longest()):
        (question,) = started.ask("1q", strategy)
        started.release()
        assert len(question.tokens[question.start]) == longest
    with pytest.raises(ConfigError, match=r"broken gave scores of shape \(2,\)"):
        started.ask("1q", f"{tmp_path}/mine.py:broken")
    with pytest.raises(ConfigError, match="did you mean 'Longest'"):
        started.ask("1q", f"{tmp_path}/mine.py:longst")


def test_mnlp_asks_the_least_likely_sentences_first(new_project, play):
    project = new_project(settings={"audit.share": 0})
    play(project, "200w", "random")
    asked = [question.sentence for question in project.ask("10q", "mnlp")]
    model, pool = project.train(), project.pool
    features = model.featurizer.features(pool)
    posterior = model.posterior(features, np.arange(len(pool)))
    per_word = posterior.best_log_probability / np.diff(pool.sentence_bounds)
    unanswered = [i for i, (_, tags) in enumerate(project.export(whole_pool=True)) if "?" in tags]
    assert asked == sorted(unanswered, key=per_word.__getitem__)[:10]


def test_auto_starts_with_likely_entities_and_no_suggestions(project, oracle, small):
    questions = project.ask("60w")
    found = np.mean([oracle.answer(one)[one.start] != "O" for one in questions])
    assert found > 3 * np.mean(np.not_equal(small.tags, "O"))
    assert {tag for one in questions for tag in one.suggested} == {"?"}


def test_auto_asks_regions_and_suggests_inside_them(project, play):
    play(project, "300w")
    questions = project.ask("5min")
    assert any(one.end - one.start < len(one.tokens) for one in questions)
    for one in (one for one in questions if one.kind == "label"):
        known = [index for index, tag in enumerate(one.suggested) if tag != "?"]
        assert known == list(range(one.start, one.end))


@pytest.mark.parametrize("budget", ["40w", "3min", "10q"])
def test_auto_avoids_duplicates(new_project, small, budget):
    sentences = list(small.corpus)
    labelled = small.select(np.arange(20))
    project = new_project(pool=sentences[:20] + sentences[20:80] * 10, labelled=labelled)
    regions = [tuple(one.tokens[one.start : one.end]) for one in project.ask(budget)]
    assert len(regions) == len(set(regions)) > 5


def test_a_misspelt_strategy_gets_the_nearest(project):
    with pytest.raises(ConfigError, match="did you mean 'mnlp'"):
        project.ask("5q", "mlnp")


def test_a_fingerprint_follows_an_objects_state(started):
    class Scaled:
        power = 1

        def __init__(self, scale):
            self.scale = scale

        def __call__(self, candidates):
            return self.scale * np.power(candidates.types, self.power)

    def print_of(given):
        return fingerprint(find_strategy(given, started.config, started.tagset), started.config)

    first = print_of(Scaled(1))
    assert first == print_of(Scaled(1)) != print_of(Scaled(2))
    Scaled.power = 2
    assert first != print_of(Scaled(1))
    assert all(print_of(name) == print_of(name) for name in (*ASKING, "find:PER", "eig"))
