import numpy as np
import pytest

import seqal
from seqal.errors import InputError, ProjectError
from seqal.models.tagger import Tagger


def tagged(*sentences):
    """From strings such as `Ana/B-PER won/O`."""
    rows = [[pair.split("/") for pair in sentence.split()] for sentence in sentences]
    words, tags = ([[pair[side] for pair in row] for row in rows] for side in (0, 1))
    return seqal.TaggedCorpus.from_sentences(words, tags)


def one_tag(question, tag):
    return [tag if index == question.start else "?" for index in range(len(question.tokens))]


class TestCreating:
    def test_pool_tags_give_label_names_and_nothing_else(self, project, small):
        assert project.tagset.labels == small.tagset.labels
        assert project.status().words_labelled == 0
        assert b"B-PER" not in (project.path / "project.sqlite").read_bytes()

    def test_labelled_sentences_are_matched_or_come_after_the_pool(self, new_project):
        labelled = tagged("New/O text/?", "Ana/B-PER won/O")
        project = new_project(pool=[["It", "rained"], ["Ana", "won"]], labelled=labelled)
        assert list(project.export(whole_pool=True)) == list(
            tagged("It/? rained/?", "Ana/B-PER won/O", "New/O text/?")
        )

    def test_work_is_never_overwritten(self, new_project, tmp_path):
        (tmp_path / "project").mkdir()
        (tmp_path / "project" / "notes.txt").write_text("mine")
        with pytest.raises(ProjectError, match="already exists"):
            new_project()

    def test_a_failure_leaves_nothing(self, new_project, tmp_path):
        with pytest.raises(InputError, match="did you mean 'PER'"):
            new_project(labels=["PER"], labelled=tagged("Ana/B-PERS"))
        assert not list(tmp_path.iterdir())

    @pytest.mark.parametrize(
        "labels", [["A", "A"], ["O"], ["two words"], ["B-X", "I-X"], [f"L{n}" for n in range(501)]]
    )
    def test_bad_labels(self, new_project, labels):
        with pytest.raises(seqal.SeqalError, match="label"):
            new_project(labels=labels)

    def test_named_labels_mean_entities_even_in_a_pool_of_plain_tags(self, new_project):
        pool = tagged("Dogs/NOUN bark/VERB")
        assert new_project("a", pool).tagset.scheme == "plain"
        assert new_project("b", pool, labels=["PER"]).tagset.scheme == "spans"


class TestAdding:
    def test_new_text_is_asked_about_and_added_once(self, new_project):
        project = new_project(pool=[["Ana", "won"]], labelled=tagged("Ana/B-PER won/O"))
        assert project.ask("5q") == []
        for _ in range(2):
            project.add([["Bo", "lost"]])
        assert {one.sentence for one in project.ask("5q")} == {1}
        assert project.status().sentences == 2

    def test_importing_labels_twice_changes_nothing(self, project):
        labelled = tagged("Ana/B-PER won/O", "Ana/B-ORG won/O")
        assert project.add(labelled=labelled).new == 2
        before = project.status()
        assert project.add(labelled=labelled).unchanged == 2
        assert project.status() == before

    def test_a_refused_import_adds_no_text(self, project):
        before = project.status()
        with pytest.raises(InputError):
            project.add(labelled=tagged("Ana/B-NOBODY"))
        assert project.status() == before


class TestAnswering:
    def test_resume_trains_on_every_answer(self, project, oracle, monkeypatch):
        questions = project.ask("6q", "random")
        for some in (questions[:4], questions[4:]):
            for question in some:
                project.answer(question, oracle.answer(question))
            project.train()
            project = seqal.Project.open(project.path)
        for head in (project.path / "cache").glob("head-*"):
            head.unlink()
        seen, fit = [], Tagger.fit
        monkeypatch.setattr(Tagger, "fit", lambda *given: seen.append(given[1]) or fit(*given))
        project.train()
        project.train()
        assert [one.words_labelled for one in seen] == [sum(len(q.tokens) for q in questions)]

    def test_an_answer_may_cover_more_or_less(self, project):
        (more,) = project.ask("1w")
        project.answer(more, ["O"] * len(more.tokens))
        (less,) = project.ask("1q", "random")
        project.answer(less, one_tag(less, "B-PER"))
        assert project.status().words_labelled == len(more.tokens) + 1

    def test_correcting_and_undoing(self, project):
        (question,) = project.ask("1q", "random")
        first, second = ["O"] * len(question.tokens), one_tag(question, "B-LOC")
        project.answer(question, first)
        assert project.answer(question.id, second).corrected == 1
        assert project.export().sentence_tags() == [second]
        project.undo(question)
        assert project.export().sentence_tags() == [first]
        project.undo()
        assert project.recall() == [question]
        with pytest.raises(ProjectError, match="no answer to undo"):
            project.undo()

    def test_annotators_do_not_replace_each_other(self, project):
        (question,) = project.ask("1q", "random")
        project.answer(question, ["O"] * len(question.tokens), annotator="first")
        project.answer(question, one_tag(question, "B-LOC"), annotator="second")
        assert project.export().tags[:2] == ("?", "O")
        assert [list(one.answers) for one in project.disputes()] == [["first", "second"]]
        project.undo(annotator="first")
        assert project.export().tags[:2] == ("B-LOC", "?")

    @pytest.mark.parametrize("tag", ["b-per", "S-PER", "I-PER", " B-PER "])
    def test_tags_as_people_type_them(self, project, tag):
        (question,) = project.ask("1q", "random")
        project.answer(question, one_tag(question, tag))
        assert project.question(question).tags == one_tag(question, "B-PER")

    @pytest.mark.parametrize(
        ("tag", "message"), [("B-PRE", "did you mean 'PER'"), ("PER", "-PER'"), (3, "not O, ")]
    )
    def test_one_bad_tag_refuses_every_answer(self, project, tag, message):
        good, bad = project.ask("2q")
        replies = [seqal.Reply.to(good, one_tag(good, "O")), seqal.Reply.to(bad, one_tag(bad, tag))]
        with pytest.raises(InputError, match=message):
            project.answer_all(replies)
        assert project.status().words_labelled == 0

    def test_offsets_in_the_log_count_code_points(self, new_project, tmp_path):
        (tmp_path / "pool.text").write_text("😀 Rome", "utf-8")
        project = new_project(pool=seqal.read(tmp_path / "pool.text"), labels=["LOC"])
        project.answer(project.ask("1q", "random")[0], ["?", "B-LOC"])
        (answer,) = seqal.Project.open(project.path).undo()
        assert answer.marks[0][:2] == (2, 6)

    def test_plain_tags(self, new_project):
        project = new_project(pool=tagged("Dogs/NOUN bark/VERB", "Cats/NOUN purr/VERB"))
        (question,) = project.ask("1q", "random")
        project.answer(question, ["noun", "VERB"])
        (asked,) = project.ask("1q", "mnlp")
        assert set(asked.suggested) <= {"NOUN", "VERB"}
        assert project.status().labels == {"NOUN": 1, "VERB": 1}


class TestReserving:
    def test_an_open_batch_reserves_its_words_until_released(self, new_project):
        project = new_project(pool=[["Ana", "won"], ["Bo", "lost"]], labels=["PER"])
        first, second = (project.ask("1q", "random")[0] for _ in range(2))
        assert first.sentence != second.sentence
        assert project.ask("1q", "random") == []
        assert project.release([first]) == 1
        assert project.ask("1q", "random")[0].sentence == first.sentence
        assert project.answer(first, ["B-PER", "O"]).new == 1

    def test_three_rounds_repeat_nothing_and_a_skip_can_be_recalled(
        self, new_project, sample, play
    ):
        project = new_project(pool=sample.select(np.arange(sample.corpus.document_bounds[150])))
        (skipped,) = project.ask("1q")
        project.answer(skipped, ["?"] * len(skipped.tokens))
        known = {(skipped.sentence, word) for word in range(skipped.start, skipped.end)}
        for _ in range(3):
            for one in play(project, "5min"):
                assert known.isdisjoint((one.sentence, i) for i in range(one.start, one.end))
            rows = enumerate(project.export(whole_pool=True).sentence_tags())
            known |= {(s, i) for s, tags in rows for i, tag in enumerate(tags) if tag != "?"}
        assert [one.id for one in project.recall()] == [skipped.id]


class TestStarting:
    def test_questions_come_with_no_labels_at_all(self, new_project, small):
        project = new_project(pool=small.corpus)
        (question,) = project.ask("1q")
        project.answer(question, one_tag(question, "O"))
        assert project.ask("2min")
        with pytest.raises(ProjectError, match="no labelled answers"):
            project.train()

    def test_a_saved_model_and_no_answers(self, new_project, model, small, tmp_path):
        model.save(tmp_path / "source")
        labels = ["NEW", *reversed(model.tagset.labels)]
        project = new_project(labels=labels, warm_start=tmp_path / "source")
        assert all(one.suggested[one.start] != "?" for one in project.ask("50w"))
        assert project.evaluate(small).f1 == pytest.approx(model.evaluate(small).f1, abs=0.02)

    def test_a_label_first_seen_in_round_two_is_learned(self, project, oracle, play, small):
        for question in project.ask("10q"):
            tags = oracle.answer(question)
            project.answer(question, ["?" if "PER" in tag else tag for tag in tags])
        assert project.evaluate(small).labels["PER"].recall == 0
        play(project, "20min")
        assert project.evaluate(small).labels["PER"].recall > 0.3


@pytest.mark.parametrize("extension", ["conll", "jsonl", "conllu", "bioes"])
def test_own_export_imports_as_identical_answers(new_project, tmp_path, extension):
    answers = tagged("Ana/B-PER Sol/I-PER won/O", "Bo/B-PER then/? left/O", "It/O rained/O")
    pool = [["Never", "answered"], *answers.corpus]
    seqal.write(new_project("a", pool, labelled=answers).export(), tmp_path / f"x.{extension}")
    again = new_project("b", pool, labelled=seqal.read(tmp_path / f"x.{extension}"))
    assert list(again.export()) == list(answers)


def test_training_under_other_settings_leaves_the_project_as_it_was(project, play):
    play(project)
    assert project.train(settings={"head.hidden": 8}).network.encoder.width < 64
    assert project.train().config == project.config


def test_test_scores_are_kept(new_project, separate, play):
    project = new_project(test=separate)
    play(project)
    f1 = project.evaluate().f1
    (point,) = seqal.Project.open(project.path).status().curve
    assert (point.f1, point.words_labelled) == (f1, project.status().words_labelled)


def test_the_test_curve_is_of_round_models_alone(new_project, separate, play):
    # A round's model must stop well short of the final one, or rounding decides which is better.
    brief = {"training.steps": 3, "training.words_per_step": 1000, "final.steps_times": 20}
    project = new_project(test=separate, settings=brief)
    play(project, "300w")
    project.ask("20w")
    curve = project.status().curve
    assert curve[-1].f1 == project.train(settings={"final.steps_times": 1}).evaluate(separate).f1
    assert project.evaluate().f1 > curve[-1].f1 + 0.1
    assert project.status(update=True).curve == curve
