"""Two or more people, old copies of files, rulings, undo and the log, by command and in Python."""

import json
import shutil
from copy import replace
from pathlib import Path

import numpy as np
import pytest

import seqal
from seqal.errors import InputError, ProjectError
from seqal.project.desk import Desk
from seqal.selection.rounds import Round
from seqal.store import events
from seqal.store.events import Answer, Asked
from seqal.store.marks import Mark

WORDS = ["Ana", "left", "Washington", "today"]
AS_PER, AS_LOC, NONE = "B-PER O B-PER O", "B-PER O B-LOC O", "O O O O"


@pytest.fixture
def project(new_project):
    return new_project(pool=[WORDS], labels=["PER", "LOC"], settings={"audit.share": 0})


@pytest.fixture
def batch(project, tmp_path):
    seqal.write_batch(project, tmp_path / "b.conll", "1q", "random")
    return tmp_path / "b.conll"


def tags_of(project):
    return " ".join(project.export(whole_pool=True).tags)


def filled(source, answers, name=None):
    """A copy of a .conll batch with this answer column."""
    cells, path = iter(answers.split()), source.with_name(name or source.name)
    rows = (line.split("\t") for line in source.read_text().splitlines())
    path.write_text("\n".join("\t".join([*r[:2], next(cells)] if r[1:] else r) for r in rows))
    return path


def labelled(tags, words=WORDS):
    return seqal.TaggedCorpus.from_sentences([words], [tags.split()])


def ask(project, *regions):
    plan = [Asked(0, start, end, ["?"] * (end - start), "label") for start, end in regions]
    return project._reserve(lambda *_: (plan, None, None), "9q", "fixed", None)


class TestDisputes:
    @pytest.fixture
    def disputed(self, project, batch):
        seqal.read_batch(project, filled(batch, AS_PER, "ana.conll"), "ana")
        receipt = seqal.read_batch(project, filled(batch, AS_LOC, "ben.conll"), "ben")
        assert (receipt.new, receipt.disputed) == (1, 1)
        return project

    def test_export_has_unknown_there_and_counts_it(self, disputed, cli):
        printed = cli("export", disputed.path, "--out", "out.conll")
        assert "1 place in dispute" in printed.err
        assert seqal.read("out.conll").tags == ("B-PER", "O", "?", "O")
        now = disputed.status()
        assert (now.disputes, now.labels, now.questions_waiting) == (1, {"PER": 1, "LOC": 0}, 0)
        assert disputed.ask("5q") == []

    def test_training_allows_either_and_nothing_else(self, disputed):
        with disputed._reading() as history:
            allowed = history.trainable.evidence(np.array([2]))[0] > 0.5
        assert np.array(disputed.tagset.tags)[allowed].tolist() == ["B-PER", "B-LOC"]

    def test_a_ruling_by_batch_stands_against_everything_but_another(self, disputed, batch, cli):
        listed = cli("disputes", disputed.path).out
        assert "ana: Ana/B-PER left Washington/B-PER today" in listed
        assert "ben: Ana/B-PER left Washington/B-LOC today" in listed
        for name in ("first.conll", "stale.conll"):
            cli("disputes", disputed.path, "--out", name)
        cli("answer", disputed.path, filled(Path("first.conll"), AS_LOC), "--annotator", "cho")
        assert (tags_of(disputed), disputed.disputes()) == (AS_LOC, [])
        for file, person in ((filled(batch, NONE, "late.conll"), "dee"), ("stale.conll", "eve")):
            late = cli("answer", disputed.path, filled(Path(file), NONE), "--annotator", person)
            assert "A ruling stands against 1 answer" in late.err
        assert disputed.add(labelled=labelled(AS_PER)).overruled == 1
        assert (tags_of(disputed), disputed.disputes()) == (AS_LOC, [])

    @pytest.mark.parametrize("name", ["d.jsonl", "d.xlsx", "d.json"])
    def test_every_kind_of_batch_shows_both_answers(self, disputed, tmp_path, name):
        (question,) = seqal.write_disputes(disputed, tmp_path / name)
        assert question.suggested == ["B-PER", "O", "?", "O"]
        if name.endswith("xlsx"):
            from openpyxl import load_workbook

            text = str(list(load_workbook(tmp_path / name).active.values))
        else:
            text = (tmp_path / name).read_text()
        assert all(part in text for part in ("ana", "ben", "B-LOC"))
        assert seqal.read_batch(disputed, tmp_path / name).unanswered == 1
        assert disputed.recall() == []

    def test_a_ruling_that_had_not_seen_an_answer_is_listed_again(self, disputed):
        (dispute,) = disputed.disputes()
        disputed.answer("q1", NONE.split(), "cho")
        disputed.rule(dispute, AS_LOC.split(), "dee")
        (again,) = disputed.disputes()
        assert (tags_of(disputed), again.answers["cho"]) == (AS_LOC, NONE.split())
        disputed.rule(again, AS_LOC.split(), "dee")
        assert disputed.disputes() == []

    def test_labelled_text_settles_it(self, disputed):
        disputed.add(labelled=labelled(AS_PER), annotator="ana")
        assert (tags_of(disputed), disputed.disputes()) == (AS_PER, [])

    def test_it_goes_when_its_labels_are_merged_or_one_side_is_undone(self, disputed):
        disputed.merge_label("LOC", "PER")
        assert (tags_of(disputed), disputed.disputes()) == (AS_PER, [])
        disputed.add_label("LOC")
        assert len(disputed.disputes()) == 1
        disputed.undo(annotator="ana")
        assert (tags_of(disputed), disputed.disputes()) == (AS_LOC, [])

    def test_a_third_person_elsewhere_does_not_turn_it_into_a_vote(self, disputed):
        disputed.add(labelled=labelled("B-PER O", ["Bo", "won"]), annotator="cho")
        assert tags_of(disputed) == "B-PER O ? O B-PER O"

    def test_labelled_text_with_no_name_corrects_two_people_and_settles_nothing_else(
        self, disputed
    ):
        disputed.add(labelled=labelled("? B-LOC ? ?"))
        assert tags_of(disputed) == "B-PER B-LOC ? O"

    def test_an_unnamed_copy_does_not_replace_a_named_persons_tags(self, project, batch):
        seqal.read_batch(project, filled(batch, AS_PER), "ana")
        with pytest.raises(InputError, match="what ana answered; say whose file it is"):
            seqal.read_batch(project, filled(batch, AS_LOC))
        assert tags_of(project) == AS_PER

    @pytest.mark.parametrize(
        ("tags", "is_disputed"), [(AS_LOC, False), (AS_PER, True), (NONE, True)]
    )
    def test_a_yes_against_tags(self, project, batch, tags, is_disputed):
        project.answer(project.pose([(0, 2, 3)], "LOC")[0], True, "ana")
        seqal.read_batch(project, filled(batch, tags), "ben")
        assert tags_of(project).split()[2] == ("?" if is_disputed else "B-LOC")
        assert [one.verdicts for one in project.disputes()] == is_disputed * [
            {"ana, on whether [Washington] is LOC": True}
        ]
        for dispute in project.disputes():
            project.rule(dispute, tags.split())
        assert (tags_of(project), project.disputes()) == (tags, [])

    def test_ruled_words_get_no_second_look(self, disputed):
        disputed.rule(disputed.disputes()[0], AS_LOC.split())
        disputed.add_label("DATE")
        assert disputed.ask("5q", "second-look") == []

    def test_an_unnamed_file_is_not_guessed_to_be_either_persons(self, disputed, batch):
        assert seqal.read_batch(disputed, batch.with_name("ana.conll")).unchanged == 1
        with pytest.raises(InputError, match="ana, ben; say whose with --annotator"):
            seqal.read_batch(disputed, filled(batch, NONE))

    def test_answers_are_compared_by_words_and_not_by_question(self, project):
        (first,) = ask(project, (2, 4))
        project.release()
        (second,) = ask(project, (0, 3))
        project.answer(second, ["O", "O", "B-LOC", "?"], "ben")
        project.answer(first, ["?", "?", "O", "O"], "ana")
        assert (tags_of(project), len(project.disputes())) == ("O O ? O", 1)

    def test_people_who_end_an_entity_differently_dispute_all_of_it(self, project):
        (question,) = ask(project, (0, 1))
        project.answer(question, ["B-PER", "?", "?", "?"], "ana")
        project.answer(question, ["B-PER", "I-PER", "?", "?"], "ben")
        assert tags_of(project) == "? ? ? ?"
        assert len(project.export()) == len(project.disputes()) == 1

    def test_spellings_of_a_name_are_one_person(self, project, batch):
        project.answer("q1", AS_PER.split(), "Ana")
        assert project.answer("q1", AS_LOC.split(), " ana").annotators == ["Ana"]
        assert (tags_of(project), project.disputes()) == (AS_LOC, [])

    def test_yes_against_no(self, project):
        (first,), (second,) = (project.pose([(0, 2, 3)], "LOC") for _ in range(2))
        project.answer(first, True, "ana")
        project.answer(second, False, "ben")
        (dispute,) = project.disputes()
        assert dispute.verdicts == {"ana": True, "ben": False}
        assert (project.question(first).verdict, project.recall()) == (None, [])
        project.rule(dispute, True, "cho")
        assert project.answer(first, False, "dee").overruled == 1
        assert project.question(second).verdict is True


class TestWhatWasSeen:
    @pytest.mark.parametrize("name", ["r.conll", "r.jsonl", "r.xlsx"])
    def test_a_recalled_file_corrects_what_it_shows_and_the_first_file_does_not(
        self, project, batch, name
    ):
        seqal.read_batch(project, filled(batch, "B-PER O B-PER _", "ana.conll"), "ana")
        recalled = batch.with_name(name)
        seqal.write_batch(project, recalled, None)
        seqal.read_batch(project, filled(batch, "_ _ B-LOC _", "ben.conll"), "ben")
        assert tags_of(project) == "B-PER O ? ?"
        project.undo()
        if name.endswith("xlsx"):
            from openpyxl import load_workbook

            book = load_workbook(recalled)
            book.active["G4"] = "B-LOC"
            book.save(recalled)
        elif name.endswith("jsonl"):
            record = json.loads(recalled.read_text()) | {"tags": ["B-PER", "O", "B-LOC", None]}
            recalled.write_text(json.dumps(record))
        else:
            filled(recalled, "B-PER O B-LOC _")
        assert seqal.read_batch(project, recalled, "ben").corrected == 1
        assert (tags_of(project), project.disputes()) == ("B-PER O B-LOC ?", [])

    def test_a_batch_shows_the_labels_that_its_answer_may_replace(self, project, tmp_path):
        project.add(labelled=labelled("B-PER O ? ?"), annotator="ana")
        seqal.write_batch(project, tmp_path / "b.conll", "1q")
        assert "Already labelled here: Ana/B-PER left ..." in (tmp_path / "b.conll").read_text()

    def test_a_batch_filled_in_earlier_does_not_undo_ones_own_newer_label(
        self, project, batch, caplog
    ):
        project.add(labelled=labelled("? ? B-LOC ?"))
        seqal.read_batch(project, filled(batch, "B-PER O O O"))
        assert tags_of(project) == AS_LOC
        assert "kept a label" in caplog.text

    def test_an_entity_marked_outside_one_question_outlives_the_next(self, project):
        first, second = ask(project, (0, 2), (2, 4))
        replies = [(first, "B-PER O B-LOC ?"), (second, "? ? O O")]
        project.answer_all(seqal.Reply.to(one, tags.split()) for one, tags in replies)
        assert tags_of(project) == AS_LOC

    def test_an_answer_that_was_undone_at_the_time_was_not_seen(self, project):
        project.add(labelled=labelled(AS_PER), annotator="ana")
        project.undo()
        project.answer(ask(project, (0, 4))[0], AS_LOC.split(), "ben")
        project.redo()
        assert tags_of(project) == "B-PER O ? O"


class TestOldCopies:
    @pytest.mark.parametrize("keeps_the_first", [True, False])
    def test_an_old_copy_is_refused_wherever_it_is(self, project, batch, cli, keeps_the_first):
        cli("answer", project.path, filled(batch, AS_PER))
        old = shutil.copy(batch, batch.with_name("old.conll"))
        new = filled(batch, AS_LOC, None if keeps_the_first else "new.conll")
        cli("answer", project.path, new)
        if not keeps_the_first:
            batch.unlink()
        assert "--force" in cli("answer", project.path, old, code=1).err
        assert "1 already imported" in cli("answer", project.path, new).out
        assert tags_of(project) == AS_LOC
        cli("answer", project.path, old, "--force")
        assert tags_of(project) == AS_PER

    def test_a_blank_copy_takes_nothing_back(self, project, tmp_path):
        ask(project, (0, 2))
        seqal.write_batch(project, blank := tmp_path / "blank.conll", None)
        seqal.read_batch(project, filled(blank, "B-PER O B-LOC ?", "filled.conll"))
        with pytest.raises(InputError, match="old copy"):
            seqal.read_batch(project, blank)
        assert tags_of(project) == "B-PER O B-LOC ?"

    def test_labelled_text_imported_again_undoes_no_correction(self, project, cli):
        for name, tags in (("first.conll", AS_PER), ("second.conll", AS_LOC)):
            seqal.write(labelled(tags), name)
            cli("add", project.path, "--labelled", name)
        assert "--force" in cli("add", project.path, "--labelled", "first.conll", code=1).err
        project.answer_all([seqal.Reply("here", NONE.split(), sentence=0)], "ben")
        assert "--force" in cli("add", project.path, "--labelled", "second.conll").err
        assert tags_of(project) == NONE
        cli("add", project.path, "--labelled", "second.conll", "--force")
        assert tags_of(project) == AS_LOC

    def test_edited_labelled_text_changes_only_what_was_edited(self, project, caplog):
        project.add(labelled=labelled(AS_PER))
        project.answer_all([seqal.Reply("here", ["?", "?", "B-LOC", "?"], sentence=0)], "ana")
        project.add(labelled=labelled("O O B-PER O"))
        assert tags_of(project) == "O O B-LOC O" and "kept the later corrections" in caplog.text

    def test_a_name_that_has_passed_to_another_label_is_not_guessed_at(self, project, batch):
        project.rename_label("LOC", "TOWN")
        project.add_label("LOC")
        with pytest.raises(InputError, match="is now 'TOWN'"):
            seqal.read_batch(project, filled(batch, AS_LOC))
        seqal.read_batch(project, batch, force=True)
        assert tags_of(project) == AS_LOC

    def test_an_old_yes_or_no(self, project, tmp_path):
        project.pose([(0, 2, 3)], "LOC")
        seqal.write_batch(project, path := tmp_path / "b.conll", None)
        blank = path.read_text()
        for said in ("no", "yes"):
            path.write_text(blank.replace("answer = _", f"answer = {said}"))
            seqal.read_batch(project, path)
        path.write_text(blank.replace("answer = _", "answer = no"))
        with pytest.raises(InputError, match="old copy"):
            seqal.read_batch(project, path)
        assert project.question("q1").verdict is True


class TestUndoAndTheLog:
    @pytest.fixture
    def worked(self, project, batch, cli):
        cli("answer", project.path, filled(batch, "B-PER O _ _"), "--annotator", "ana")
        reply = seqal.Reply("page", ["?", "?", "B-LOC", "O"], sentence=0, key="k", seen=5)
        Desk(project.path).take(reply, "ben", is_first=False)
        return project

    def test_undo_takes_the_import_and_says_whose_which_and_when(self, worked, cli, batch):
        printed = cli("undo", worked.path).out
        assert "1 answer (q1) by ana from b.conll, given 20" in printed
        assert tags_of(worked) == "? ? B-LOC O"
        assert "--annotator" in cli("undo", worked.path, code=1).err
        assert "undone" in cli("query", worked.path, "--budget", "1q", "--out", batch, code=1).err
        assert "by ana from b.conll" in cli("redo", worked.path).out
        assert tags_of(worked) == AS_LOC
        assert "no undo" in cli("redo", worked.path, code=1).err

    def test_redo_goes_back_through_several_undos(self, worked):
        worked.undo(annotator="ben"), worked.undo()
        assert [worked.redo()[0].annotator for _ in range(2)] == ["ana", "ben"]
        with pytest.raises(ProjectError, match="no undo"):
            worked.redo()

    def test_the_log(self, worked, cli, tmp_path):
        cli("labels", "rename", worked.path, "LOC", "PLACE")
        cli("undo", worked.path)
        entries = json.loads(cli("log", worked.path, "--json").out)[3:]
        assert [(one["who"], one["route"], one["action"], one["undone"]) for one in entries] == [
            (None, "python", "ask", False),
            ("ana", "batch", "answer", True),
            ("ben", "page", "answer", False),
            (None, "command", "labels", False),
            (None, "command", "undo", False),
        ]
        assert (entries[1]["file"], entries[1]["questions"]) == ("b.conll", ["q1"])
        assert "renamed the label LOC to PLACE" in cli("log", worked.path).out
        assert str(tmp_path).encode() not in (worked.path / "project.sqlite").read_bytes()


class TestYesAndNo:
    @pytest.fixture
    def project(self, new_project):
        return new_project(pool=[["on", "Selkirk", "Avenue"]], labels=["PER", "LOC"])

    def say(self, project, start, end, node, verdict):
        project.answer(project.pose([(0, start, end)], node)[0], verdict)

    @pytest.mark.parametrize("were_found", [False, True])
    def test_an_end_that_nobody_confirmed_is_not_exported(self, project, were_found, caplog):
        for word in (1, 2):
            if were_found:
                self.say(project, word, word + 1, "entity", True)
            self.say(project, word, word + 1, "LOC", True)
        assert tags_of(project) == "? ? ?"
        assert "2 spans answered yes" in caplog.text

    def test_confirmed_ends_are(self, project):
        self.say(project, 1, 3, "LOC", True)
        assert tags_of(project) == "? ? ?"
        self.say(project, 0, 1, "entity", False)
        assert tags_of(project) == "O B-LOC I-LOC"

    def test_open_questions_follow_a_rename(self, project):
        project.pose([(0, 1, 2)], "LOC")
        project.rename_label("LOC", "PLACE")
        assert [one.node for one in project.recall()] == ["PLACE"]


def test_a_rename_while_a_round_is_planned(new_project, small, oracle, monkeypatch):
    project, plan = new_project(labelled=small.select(np.arange(100))), Round.plan

    def renaming(*given):
        monkeypatch.setattr(Round, "plan", plan)
        planned = plan(*given)
        seqal.Project.open(project.path).rename_label("PER", "PERSON")
        return planned

    monkeypatch.setattr(Round, "plan", renaming)
    questions = project.ask("60q", "random")
    suggested = {tag for one in project.recall() for tag in one.suggested}
    assert "B-PERSON" in suggested and "B-PER" not in suggested
    assert project.answer(questions[0], oracle.answer(questions[0])).new == 1


def test_status_export_review_and_llm_examples_read_the_same_labels(new_project, small, oracle):
    truth = small.select(np.arange(30))
    project = new_project(pool=truth, settings={"audit.share": 0})
    questions = project.ask("100%", "random")
    for name in ("ana", "ben"):
        project.answer_all([seqal.Reply.to(one, oracle.answer(one)) for one in questions], name)
    project.answer_all([seqal.Reply.to(one, ["O"] * len(one.tokens)) for one in questions], "cho")
    counts = {label: truth.tags.count(f"B-{label}") for label in truth.tagset.labels}
    assert project.export().tags == truth.tags and project.status().labels == counts
    assert all(project.question(one).tags == oracle.answer(one) for one in questions)
    for one in project.review("5q"):
        assert one.earlier == truth.sentence_tags()[one.sentence]
    with project._reading() as history:
        job = project._router(Round(history, None, project.config)).job([])
    assert job.answers.to_tagged().tags == truth.tags


def test_among_three_a_correction_of_a_label_that_was_shown_is_not_outvoted(project, batch):
    for name, tags in {"ana": AS_PER, "ben": AS_PER, "cho": NONE}.items():
        project.answer("q1", tags.split(), name)
    assert tags_of(project) == AS_PER
    seen = project.log()[-1].event
    reply = seqal.Reply("page", AS_LOC.split(), sentence=0, seen=seen, known=AS_PER.split())
    Desk(project.path).take(reply, "cho", is_first=False)
    assert tags_of(project) == AS_LOC


def test_a_stored_answer_may_cut_a_word_and_cross_a_sentences_end(new_project, tmp_path):
    text = "He met St. Ana. Reyes left Faro-bound."
    (tmp_path / "pool.txt").write_text(text)
    project = new_project(pool=seqal.read(tmp_path / "pool.txt"), labels=["PER", "LOC"])
    assert len(project.pool) == 2
    name, town = text.index("Ana"), text.index("Faro")
    marks = Mark(0, name - 1, None), Mark(name, name + 10, 0), Mark(town, town + 3, 1)
    with project._writing() as (_, transaction):
        answer = Answer(0, 0, len(text), "ana", "python", marks=marks)
        transaction.append(events.Answered((0, 1), [answer]))
    found = [
        (w, t) for w, t in zip(project.pool.words, project.export().tags, strict=True) if "-" in t
    ]
    assert found[:4] == [
        ("Ana", "B-PER"),
        (".", "I-PER"),
        ("Reyes", "B-PER"),
        (found[3][0], "B-LOC"),
    ]
    assert found[3][0].startswith("Faro")
    assert [replace(one, at="") for one in project.undo()] == [answer] and len(
        project.export()
    ) == 0
