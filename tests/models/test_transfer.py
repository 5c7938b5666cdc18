"""Warm starts, successors, and rounds that continue."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import seqal
from seqal.errors import ConfigError, ModelError
from seqal.models.teaching import translated
from seqal.models.transformer import Transformer
from seqal.tagset import TagSet

WORD_LEVEL = {"words": {"width": 48, "layers": 1}, "training.batch_words": 300}


@pytest.fixture
def source(model, tmp_path):
    model.save(tmp_path / "source")
    return tmp_path / "source"


@pytest.fixture
def pool(small):
    return small.corpus


def relabelled(tagged, table):
    def rename(tag):
        name = table.get(tag[2:], tag[2:])
        return "O" if name in ("", "O") else tag[:2] + name

    return seqal.TaggedCorpus(tagged.corpus, tuple(map(rename, tagged.tags)))


class TestFromAModel:
    def test_labels_map_by_a_table(self, new_project, source, model, pool):
        project = new_project(pool=pool, warm_start=source, label_map={"PER": "WHO"})
        assert "WHO" in project.tagset.labels and "PER" not in project.tagset.labels
        expected = relabelled(model.tag_corpus(pool), {"PER": "WHO"})
        assert project.evaluate(expected).f1 == 1

    def test_labels_that_merge_or_go(self, new_project, source, model, pool):
        table = {"ORG": "LOC", "WORK": "O", "EVENT": "O", "PRODUCT": "O"}
        project = new_project(
            pool=pool, labels=["per", "LOC"], warm_start=source, label_map={"ORG": "LOC"}
        )
        expected = relabelled(model.tag_corpus(pool), table | {"PER": "per"})
        assert project.evaluate(expected).f1 > 0.8

    def test_it_and_the_test_set_follow_label_changes(self, new_project, source, small):
        project = new_project(warm_start=source, test=small)
        before = project.evaluate()
        project.rename_label("PER", "WHO")
        assert project.evaluate().labels["WHO"] == before.labels["PER"]
        project.merge_label("LOC", "ORG")
        merged = project.evaluate().labels["ORG"]
        assert merged.support == before.labels["LOC"].support + before.labels["ORG"].support
        assert merged.f1 > 0.8

    def test_a_label_that_it_lacks_is_learned(self, new_project, source, small):
        truth = relabelled(small, {"PER": "NEW"})
        answers = {"pool": truth, "labelled": truth.select(np.arange(60))}
        warm = new_project(warm_start=source, label_map={"PER": "O"}, **answers).evaluate(
            truth, whole_test=True
        )
        cold = new_project("cold", **answers).evaluate(truth, whole_test=True)
        assert warm.labels["NEW"].recall > cold.labels["NEW"].recall - 0.03
        assert warm.f1 > cold.f1

    def test_so_is_one_that_is_added_later(self, new_project, source, small):
        truth = relabelled(small, {"PER": "NEW"})
        labels = [label for label in small.tagset.labels if label != "PER"]
        warm = new_project(labels=labels, warm_start=source)
        warm.add_label("NEW")
        warm.add(labelled=truth.select(np.arange(60)))
        cold = new_project("cold", pool=truth, labelled=truth.select(np.arange(60)))
        with_source, without = (
            one.evaluate(truth, whole_test=True).labels["NEW"] for one in (warm, cold)
        )
        assert with_source.f1 > without.f1 and with_source.recall > 0.7

    def test_its_soft_labels_leave_a_new_label_open(self):
        theirs, ours = TagSet(("PER",), "spans"), TagSet(("PER", "GENE"), "spans")
        marginals = np.array([[0.9, 0.1, 0], [0.2, 0.8, 0]], np.float32)
        np.testing.assert_allclose(
            translated(marginals, theirs, ours, {"PER": "PER"}),
            [[0.9, 0.1, 0, 0.9, 0.9], [0.2, 0.8, 0, 0.8, 0.8]],
        )

    def test_with_a_new_label_the_features_are_those_of_a_cold_start(
        self, new_project, source, small, tiny
    ):
        labels = [*small.tagset.labels, "GENE"]
        options = {"labels": labels, "labelled": small.select(np.arange(5))}
        warm, cold = new_project(warm_start=source, **options), new_project("cold", **options)
        assert warm.train().featurizer.key == cold.train().featurizer.key
        # A simulation starts each run from such a model, which needs no more teaching.
        again = new_project("again", labels=labels, warm_start=warm.path / "warm-start")
        first, second = (seqal.load(one.path / "warm-start").network for one in (warm, again))
        assert torch.equal(first.decoder.output.weight, second.decoder.output.weight)

    @pytest.mark.parametrize("sentences", [1, 6])
    def test_a_few_answers_with_a_new_label_do_no_harm(self, new_project, source, small, sentences):
        truth = relabelled(small, {"PER": "NEW"})
        project = new_project(pool=truth, warm_start=source, label_map={"PER": "O"})
        before = project.evaluate(truth, whole_test=True).f1
        rows = [number for number, tags in enumerate(truth.sentence_tags()) if "B-NEW" in tags]
        project.add(labelled=truth.select(np.array(rows[:sentences])))
        assert project.evaluate(truth, whole_test=True).f1 > before - 0.01

    def test_init_matches_plain_synonyms_and_prints_the_mapping(
        self, cli, tiny_options, source, model, pool
    ):
        Path("pool.txt").write_text("\n".join(map(" ".join, pool)), "utf-8")
        init = ("init", "p", "--pool", "pool.txt", "--warm-start", source, *tiny_options)
        refusal = cli(*init, "--labels", "PERSON,TOWN", code=1).err
        assert "--label-map EVENT=O,LOC=O,ORG=O,PRODUCT=O,WORK=O," in refusal
        assert len(refusal.splitlines()) == 1 and not Path("p").exists()
        mapping = "EVENT -> O, LOC -> PLACE, ORG -> O, PER -> PERSON, PRODUCT -> O, WORK -> O"
        assert f"Warm start: {mapping}.\n" in cli(*init, "--labels", "PERSON,PLACE").out
        table = dict.fromkeys(model.tagset.labels, "O") | {"PER": "PERSON", "LOC": "PLACE"}
        expected = relabelled(model.tag_corpus(pool), table)
        assert seqal.Project.open("p").evaluate(expected).f1 > 0.8

    def test_a_simulation_reports_the_mapping(self, source, small, tiny, tmp_path):
        truth = relabelled(small, {"PER": "PERSON"})
        results = seqal.simulate(
            truth,
            truth,
            tmp_path / "out",
            strategies="random",
            budgets="20w",
            seeds=1,
            whole_test=True,
            warm_start=source,
            settings=tiny,
        )
        assert results["warm_start"]["label_map"]["PER"] == "PERSON"
        assert results["runs"][0]["points"][0]["labels"]["PERSON"] > 0.8

    def test_chosen_settings_hold_and_it_still_teaches(self, new_project, source, play, small):
        assert (
            new_project("a", warm_start=source, settings={"head.hidden": 50}).config.head.hidden
            == 50
        )
        project = new_project(warm_start=source)
        play(project, "3w")
        assert project.train(settings={"head.hidden": 50}).evaluate(small).f1 > 0.7

    def test_another_kind_of_model_learns_from_it(self, new_project, source, model, pool):
        project = new_project(pool=pool, warm_start=source, config="fast", settings=WORD_LEVEL)
        assert project.config.model.encoder == "cnn"
        assert project.evaluate(model.tag_corpus(pool)).f1 > 0.6

    @pytest.mark.parametrize("budget", ["3w", "20w"])
    def test_a_tiny_first_batch_does_no_harm(self, new_project, source, play, small, budget):
        project = new_project(warm_start=source)
        before = project.evaluate(small).f1
        play(project, budget)
        assert project.evaluate(small).f1 > before - 0.01

    @pytest.mark.parametrize(
        ("options", "message"),
        [
            ({"label_map": {"PRE": "X"}}, "did you mean 'PER'"),
            ({"labels": ["PER", "PLACE"], "label_map": {"LOC": "PLAEC"}}, "did you mean 'PLACE'"),
            ({"labels": ["GENE"]}, "--label-map"),
        ],
    )
    def test_labels_that_do_not_match(self, new_project, source, pool, options, message):
        with pytest.raises(ConfigError, match=message):
            new_project(pool=pool, warm_start=source, **options)

    def test_one_of_another_language_is_self_trained_once(self, new_project, model, pool, tmp_path):
        def weights(one):
            return one.network.weights()["decoder.output.weight"]

        replace(model, language="da").save(tmp_path / "foreign")
        project = new_project(warm_start=tmp_path / "foreign")
        adapted = project.train()
        assert not torch.equal(weights(adapted), weights(model))
        assert adapted.evaluate(model.tag_corpus(pool)).f1 > 0.8
        again = new_project("again", warm_start=project.path / "warm-start")
        assert torch.equal(weights(again.train()), weights(adapted))

    def test_an_english_source_is_refused_for_spanish(self, new_project, source):
        pool = [
            ["El", "alcalde", "dijo", "ayer", "que", "las", "obras", "terminarán", "pronto"]
        ] * 20
        with pytest.raises(ModelError, match="--config multilingual"):
            new_project(pool=pool, warm_start=source)


class TestFromACheckpoint:
    @pytest.fixture
    def checkpoint(self, small, tiny, tmp_path):
        """A real token classifier with BIOES-style names, made from a fine-tuned seqal model."""
        from transformers import AutoModelForTokenClassification, AutoTokenizer

        settings = tiny | {"training.pretrained_learning_rate": 1e-3}
        tuned = seqal.train(small, "finetune", settings)
        tags = dict(enumerate(tag.replace("I-", "M-") for tag in tuned.tagset.tags))
        name = tiny["encoder.name"]
        saved = AutoModelForTokenClassification.from_pretrained(name, id2label=tags)
        saved.bert.load_state_dict(tuned.network.encoder.pretrained.state_dict(), strict=False)
        saved.classifier.load_state_dict(tuned.network.decoder.output.state_dict())
        saved.save_pretrained(tmp_path / "checkpoint")
        AutoTokenizer.from_pretrained(name).save_pretrained(tmp_path / "checkpoint")
        return tmp_path / "checkpoint"

    def test_the_first_batch_is_ranked_and_has_suggestions(
        self, new_project, checkpoint, pool, small
    ):
        project = new_project(pool=pool, warm_start=checkpoint, settings={"encoder.name": "auto"})
        assert project.tagset.labels == small.tagset.labels
        assert project.config.encoder.name == str(checkpoint)
        assert all(one.suggested[one.start] != "?" for one in project.ask("30w"))
        assert project.evaluate(small).f1 > 0.6

    def test_with_a_new_label_the_encoder_is_that_of_a_cold_start(
        self, new_project, checkpoint, small, tiny
    ):
        settings = {"encoder.name": "auto", "encoder.english": tiny["encoder.name"]}
        labels = [*small.tagset.labels, "GENE"]
        project = new_project(labels=labels, warm_start=checkpoint, settings=settings)
        assert project.config.encoder == new_project("cold", settings=settings).config.encoder
        assert project.evaluate(small).f1 > 0.6

    def test_a_bare_encoder_is_refused(self, new_project, tiny):
        with pytest.raises(ModelError, match="not a token-classification checkpoint"):
            new_project(warm_start=tiny["encoder.name"])


def test_a_successor_learns_the_soft_labels_and_stands_alone(
    project, play, small, tiny, tmp_path, monkeypatch
):
    for _ in range(2):
        play(project, "150w")
    answers = list(project.export())
    settings = tiny | WORD_LEVEL
    taught = project.train("fast", settings)
    alone = project.train("fast", settings | {"training.soft_words": 0})
    beliefs = project.train().tag_corpus(small.corpus)
    assert taught.evaluate(beliefs).f1 > alone.evaluate(beliefs).f1 + 0.05
    assert list(project.export()) == answers
    taught.save(tmp_path / "fast")
    monkeypatch.delattr(Transformer, "encode")
    monkeypatch.delattr("seqal.models.pretrained.load_network")
    monkeypatch.delattr("seqal.models.pretrained.load_tokenizer")
    assert seqal.load(tmp_path / "fast").tag(small) == taught.tag(small)


def test_continuing_builds_on_the_last_round_across_restarts(new_project, play):
    def weights(name, between_rounds, restart):
        project = new_project(name, settings={"training.between_rounds": between_rounds})
        for _ in range(2):
            play(seqal.Project.open(project.path) if restart else project, "80w", "random")
        return project.train().network.weights()["encoder.inner.weight"]

    continued = weights("a", "continue", restart=False)
    assert torch.equal(continued, weights("b", "continue", restart=True))
    assert not torch.equal(continued, weights("c", "afresh", restart=False))


def test_a_dev_set_picks_the_best_weights(new_project, small, monkeypatch):
    from seqal.models.tagger import Tagger

    dev, seen, evaluate = small.select(np.arange(100, 200)), [], Tagger.evaluate
    monkeypatch.setattr(Tagger, "evaluate", lambda *a: seen.append(evaluate(*a)) or seen[-1])
    final = new_project(labelled=small.select(np.arange(20)), dev=dev).evaluate(dev)
    assert len({scores.f1 for scores in seen[:-1]}) > 1
    assert final.f1 == max(scores.f1 for scores in seen[:-1])


def test_a_simulation_can_fix_its_first_set_and_its_rounds(small, separate, tiny, tmp_path):
    settings = tiny | WORD_LEVEL | {"simulation.round": "200w", "training.steps": 10}
    results = seqal.simulate(
        small,
        separate,
        tmp_path,
        strategies=["mnlp", "bald"],
        budgets=["1%", "500w"],
        seeds=1,
        config="shen-protocol",
        settings=settings | {"sampling.count": 2},
    )
    first, last = zip(*(run["points"] for run in results["runs"]), strict=True)
    assert first[0]["effort_s"] == first[1]["effort_s"] > 0
    assert last[0]["effort_s"] != last[1]["effort_s"]
