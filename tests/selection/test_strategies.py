import numpy as np
import pytest

import seqal
from seqal.errors import ConfigError
from seqal.selection.strategies import STRATEGIES

ASKING = [name for name, strategy in STRATEGIES.items() if strategy.kind == "label"]


def words_of(questions):
    return [(one.sentence, word) for one in questions for word in range(one.start, one.end)]


@pytest.mark.parametrize("strategy", ASKING)
class TestContract:
    def test_keeps_to_the_budget_and_never_repeats_a_word(self, project, play, strategy):
        by_words, by_count, by_share = (play(project, b, strategy) for b in ("90w", "7q", "3%"))
        assert 70 < len(words_of(by_words)) <= 90
        assert len(by_count) == 7
        assert 0 < len(words_of(by_share)) <= 0.03 * project.status().words
        before = project.status().effort_s
        by_time = play(project, "10min", strategy)
        assert 400 < project.status().effort_s - before < 800
        asked = words_of(by_words + by_count + by_share + by_time)
        assert len(asked) == len(set(asked))

    def test_the_seed_decides_with_or_without_a_restart(self, new_project, play, strategy):
        kept, restarted = new_project("kept"), new_project("restarted")
        rounds = [play(kept, budget, strategy) for budget in ("60w", "2min", "5q")]
        for budget, expected in zip(("60w", "2min", "5q"), rounds, strict=True):
            assert play(seqal.Project.open(restarted.path), budget, strategy) == expected
        assert play(new_project("other", settings={"seed": 1}), "60w", strategy) != rounds[0]

    def test_uses_up_the_pool_and_then_asks_nothing(self, new_project, small, play, strategy):
        project = new_project(pool=small.select(np.arange(8)))
        play(project, "30w", strategy)
        play(project, "100%", strategy)
        assert project.status().words_labelled == project.status().words
        assert project.ask("10min", strategy) == []


def test_mnlp_asks_the_least_likely_sentences_first(project, play):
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
    play(project)
    questions = project.ask("5min")
    assert any(one.end - one.start < len(one.tokens) for one in questions)
    for one in questions:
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
