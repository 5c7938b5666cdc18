"""Projects that an earlier release wrote open whole."""

import json
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

import seqal

FIXTURES = Path(__file__).parent.parent / "fixtures" / "project-format-2"

KILLED_MIDWAY = """
import os, sys, seqal
from seqal.store import events
encoded, calls = events.encoded, iter(range(int(sys.argv[2])))
def dying(event):
    if next(calls, None) is None:
        os._exit(9)
    return encoded(event)
events.encoded = dying
seqal.Project.open(sys.argv[1])
"""


@pytest.fixture
def old(tmp_path):
    def copy(name):
        folder = shutil.copytree(FIXTURES / name, tmp_path / name)
        return folder, json.loads((folder / "expected.json").read_text("utf-8"))

    return copy


def rows(project, **options):
    return [" ".join(tags) for tags in project.export(**options).sentence_tags()]


def dump(folder):
    with closing(sqlite3.connect(folder / "project.sqlite")) as connection:
        return connection.execute("PRAGMA user_version").fetchone(), list(connection.iterdump())


@pytest.mark.parametrize("name", ["pair", "crowd"])
def test_everything_is_as_it_was(old, name):
    folder, expected = old(name)
    for _ in range(2):
        project = seqal.Project.open(folder)
        now = project.status()
        assert rows(project, whole_pool=True) == expected["export"]
        assert rows(project, whole_pool=True, machine=True) == expected["with_machines"]
        assert list(project.tagset.labels) == expected["labels"]
        assert [one.id for one in project.recall()] == expected["waiting"]
        assert [point.f1 for point in now.curve] == expected["curve"]
        assert (
            now.rounds,
            now.questions_asked,
            now.questions_answered,
            now.holdout_words,
        ) == tuple(expected[key] for key in ("rounds", "asked", "answered", "held_out"))
        assert now.disputes == 0
    assert [entry.action for entry in project.log()].count("migrate") == 1


def test_held_out_answers_are_as_they_were(old):
    folder, expected = old("crowd")
    assert rows(seqal.Project.open(folder), holdout=True) == expected["holdout"]


def test_open_batches_still_import(old):
    folder, expected = old("pair")
    project, batch = seqal.Project.open(folder), folder / "open.conll"
    assert seqal.read_batch(project, batch, "ana").unchanged == 2
    seqal.read_batch(project, folder / "recalled.conll", "ana")
    assert rows(project, whole_pool=True) == expected["export"]
    text = batch.read_text("utf-8").replace("Kim\tB-PER\t_", "Kim\tB-PER\tB-PER")
    batch.write_text(text.replace("Eve\tB-PER\tB-PER", "Eve\tB-PER\tB-LOC"), "utf-8")
    receipt = seqal.read_batch(project, batch, "ana")
    assert (receipt.new, receipt.corrected, receipt.annotators) == (1, 1, ["ana"])
    now = rows(project, whole_pool=True)
    assert (now[5], now[8]) == ("B-PLACE O B-PLACE I-PLACE O O O O", "B-PER ? ? ? ?")


def test_a_ruling_that_stood_still_stands_and_an_undo_can_be_redone(old):
    folder, expected = old("pair")
    project = seqal.Project.open(folder)
    ruled = project.question(expected["ruled"])
    assert project.answer(ruled.id, ["B-ORG"] * len(ruled.tokens), "ben").overruled == 1
    assert rows(project, whole_pool=True) == expected["export"]
    assert [(one.annotator, one.question) for one in project.redo()] == [("ben", "q3")]
    assert rows(project, whole_pool=True)[8] == "O O O O O"


def test_the_warm_start_tags_as_it_did_and_rounds_go_on(old):
    folder, expected = old("pair")
    project = seqal.Project.open(folder)
    assert seqal.load(folder / "warm-start").tag(list(project.pool)[:4]) == expected["start_tags"]
    assert all(one.suggested[one.start] != "?" for one in project.ask("3q") or [None])


def test_no_path_is_left_in_the_file(old):
    folder, _ = old("pair")
    assert b"/labelling/" in (folder / "project.sqlite").read_bytes()
    files = {entry.file for entry in seqal.Project.open(folder).log()}
    assert files == {None, "open.conll", "recalled.conll"}
    assert b"/labelling/" not in (folder / "project.sqlite").read_bytes()


@pytest.mark.parametrize("events_written", [0, 12])
def test_a_kill_leaves_the_older_file_whole(old, events_written):
    folder, expected = old("pair")
    before = dump(folder)
    killed = subprocess.run([sys.executable, "-c", KILLED_MIDWAY, folder, str(events_written)])
    assert killed.returncode == 9
    assert dump(folder) == before
    assert rows(seqal.Project.open(folder), whole_pool=True) == expected["export"]


def test_several_may_open_it_at_once(old):
    folder, _ = old("pair")
    with ThreadPoolExecutor(4) as threads:
        assert len({one.id for one in threads.map(seqal.Project.open, [folder] * 4)}) == 1
