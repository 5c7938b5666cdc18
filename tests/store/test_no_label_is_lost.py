"""Several people use every route in any order, and no label is lost unseen.

For a long run: SEQAL_EXAMPLES=3000 pytest tests/store/test_no_label_is_lost.py
"""

import os
import re
import shutil
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest
from fastapi.testclient import TestClient
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)

import seqal
from seqal.errors import InputError, ProjectError
from seqal.store import resolution
from seqal.store.answers import Logged
from seqal.tagset import spans_of
from seqal.web.page import make_page

POOL = [["Ana", "Faro", "won"], ["Bo", "Rail", "left"]]
SIZE = 3
EXAMPLES = int(os.environ.get("SEQAL_EXAMPLES", 40))

people = st.sampled_from(["ana", "ben", "ana", "ben", "cho"])
sentences = st.integers(0, len(POOL) - 1)
choices = st.integers(0, 9)
# A change to a card or a file: some words become one entity, or none.
edits = st.none() | st.tuples(
    st.integers(0, SIZE - 1), st.integers(1, 2), st.sampled_from(["PER", "LOC", None])
)


def edited(tags, edit):
    if edit is None:
        return list(tags)
    start, length, label = edit
    tags, words = list(tags), range(start, min(SIZE, start + length))
    for span in spans_of(tags):
        if span.start < words.stop and start < span.end:
            tags[span.start : span.end] = ["O"] * (span.end - span.start)
    for word in words:
        tags[word] = f"{'I' if word > start else 'B'}-{label}" if label else "O"
    return tags


def with_entities(words, *rows):
    """These words, and the rest of any entity in these rows that they are part of."""
    words = set(words)
    for _ in range(SIZE):
        for span in (span for row in rows for span in spans_of(row)):
            if words & set(range(span.start, span.end)):
                words.update(range(span.start, span.end))
    return words


def plain(tags):
    """As if no label had been renamed."""
    return [tag.replace("PERSON", "PER") for tag in tags]


@dataclass
class Copy:
    """A card or a batch in someone's hands: what it showed them, when, and what it now holds."""

    person: str
    sentence: int
    shown: list
    tick: int
    tags: list
    card: dict | None = None
    text: str = ""


class Team(RuleBasedStateMachine):
    template = None

    def __init__(self):
        super().__init__()
        self.scratch, self.ticks = Path(tempfile.mkdtemp()), count(1)
        self.folder = shutil.copytree(self.template, self.scratch / "project")
        self.cards, self.batches, self.old_files = [], [], []
        # For each word: who put its label in force, who has spoken, and when it was ruled on.
        self.author, self.speakers, self.ruled = {}, defaultdict(set), {}
        self.changed_at = defaultdict(int)
        self.start()

    def start(self, strategy="random:words"):
        self.project, self.app = (
            seqal.Project.open(self.folder),
            make_page(self.folder, None, strategy),
        )
        self.app.state.trainer = SimpleNamespace(has_ranked=False, fault=None)
        self.client = TestClient(self.app, "http://localhost")

    def teardown(self):
        shutil.rmtree(self.scratch)

    def call(self, person, path, body=None, **query):
        params = {"name": person} | query
        reply = self.client.request(
            "GET" if body is None else "POST", f"/api/{path}", json=body, params=params
        )
        assert reply.status_code == 200 or "already answered" in reply.text, reply.text
        return reply.json()

    def state(self):
        tags = self.project.export(whole_pool=True).sentence_tags()
        return list(map(plain, tags)), {one.sentence for one in self.project.disputes()}

    def save(self, copy, tags, action, is_ruling=False, is_import=False):
        """Run an action that saves these tags, and check what it replaced."""
        (before, _), tags, at = self.state(), plain(tags), copy.sentence
        was_taken = action()
        after, disputed = self.state()
        if not was_taken:
            assert after == before
            return
        meant = {word for word in range(SIZE) if tags[word] != plain(copy.tags)[word]}
        meant = with_entities(meant, tags, plain(copy.tags), before[at])
        for word in (word for word in range(SIZE) if tags[word] != "?"):
            self.speakers[at, word].add(copy.person)
        for (sentence, word), (ruler, tick) in list(self.ruled.items()):
            if is_ruling and sentence == at and (tick < copy.tick or ruler == copy.person):
                del self.ruled[sentence, word]
            else:
                assert after[sentence][word] == before[sentence][word], "a ruling fell"
        for sentence, word in ((s, w) for s in range(len(POOL)) for w in range(SIZE)):
            old = before[sentence][word]
            if old == after[sentence][word]:
                continue
            is_here = sentence == at
            was_seen = is_here and (is_import or any(row[word] == old for row in copy.shown))
            is_own = is_here and self.author.get((at, word)) in (copy.person, None)
            entity = with_entities({word}, before[sentence], after[sentence])
            is_voted_on = len(set().union(*(self.speakers[sentence, one] for one in entity))) > 2
            if old != "?" and not is_voted_on:
                is_fair = was_seen or (is_own and word in meant) or sentence in disputed
                assert is_fair, f"a label was replaced unseen: {before} to {after} by {copy}"
            self.author[sentence, word] = (
                copy.person if is_here and old != "?" != tags[word] else None
            )
            if is_here and old == "?":
                self.author[at, word] = copy.person if tags[word] == after[at][word] else None
        if is_ruling and self.changed_at[at] < copy.tick:
            recorded = (
                w for w in range(SIZE) if tags[w] not in ("?", plain(copy.card["known"])[w])
            )
            for word in recorded:
                assert after[at][word] == tags[word], "a ruling was not put in force"
                self.ruled[at, word] = copy.person, next(self.ticks)
        self.changed_at[at] = next(self.ticks)

    def hold(self, person, card):
        if card:
            shown = [card["known"], *card["answers"].values()]
            shown += [card["prefilled"]] * card["is_ruling"]
            shown = list(map(plain, shown))
            tick = next(self.ticks)
            self.cards.append(Copy(person, card["sentence"], shown, tick, card["prefilled"], card))

    def forget_who_said_what(self):
        """After an undo or a redo, the labels in force may be anyone's."""
        self.ruled, self.author = {}, {}
        self.changed_at = defaultdict(lambda tick=next(self.ticks): tick)  # noqa: B008

    @rule(person=people)
    def fetch_a_question(self, person):
        self.hold(person, self.call(person, "next", {})["card"])
        if self.cards and self.cards[-1].card["tags"] is None:
            self.cards[-1].card.setdefault("is_first", True)

    @rule(person=people, sentence=sentences)
    def search(self, person, sentence):
        self.hold(person, self.call(person, "search", text=POOL[sentence][0])["cards"][0])

    @rule(person=people, choice=choices, view=st.sampled_from(["history", "disputes", "disputes"]))
    def open_from_a_list(self, person, choice, view):
        if cards := self.call(person, view)["cards"]:
            self.hold(person, cards[choice % len(cards)])

    @precondition(lambda self: self.cards)
    @rule(choice=choices, edit=edits)
    def save_a_card(self, choice, edit):
        copy = self.cards.pop(choice % len(self.cards))
        card, tags = copy.card, edited(copy.tags, edit)
        body = {name: card[name] for name in ("sentence", "seen", "known", "prefilled")} | {
            "key": f"k{next(self.ticks)}",
            "question": card["id"] or None,
            "tags": tags,
            "origin": "adjudicated" if card["is_ruling"] else "typed",
            "is_first": card.get("is_first", False) and not card["is_ruling"],
        }
        self.save(
            copy, tags, lambda: "new" in self.call(copy.person, "answer", body), card["is_ruling"]
        )
        state = self.state()
        self.call(copy.person, "answer", body)
        assert self.state() == state

    @rule(person=people, edit=edits, sentence=sentences)
    def label_through_search(self, person, edit, sentence):
        self.search(person, sentence)
        self.save_a_card(len(self.cards) - 1, edit)

    @initialize(first=edits, second=edits)
    def start_with_work_under_way(self, first, second):
        self.fetch_a_question("ana")
        self.hand_out_a_batch("2q", "random:words")
        self.label_at_once(("ana", "ben"), 0, first, second)

    @rule(pair=st.tuples(people, people), sentence=sentences, first=edits, second=edits)
    def label_at_once(self, pair, sentence, first, second):
        for person in pair:
            self.search(person, sentence)
        for edit in (first, second):
            self.save_a_card(len(self.cards) - 1, edit)

    @rule(person=people, edit=edits, other=people, late=st.none() | edits)
    def rule_on_a_dispute(self, person, edit, other, late):
        held = len(self.cards)
        self.open_from_a_list(person, 0, "disputes")
        if len(self.cards) > held:
            self.search(other, self.cards[held].sentence)
            self.save_a_card(held, edit)
        if len(self.cards) > held and late:
            self.save_a_card(held, late)

    @rule(
        budget=st.sampled_from(["2q", None]), strategy=st.sampled_from(["random", "random:words"])
    )
    def hand_out_a_batch(self, budget, strategy):
        path = self.scratch / f"batch{next(self.ticks)}.conll"
        questions = seqal.write_batch(self.project, path, budget, strategy)
        blocks = re.split(r"(?m)^(?=# id)", path.read_text())[1:]
        for question, text in zip(questions, blocks, strict=True):
            rows = [question.tags, question.earlier, *question.answers.values()]
            shown, start = [plain(row) for row in rows if row], question.tags or ["?"] * SIZE
            for person in ("ana", "ben"):
                tick = next(self.ticks)
                self.batches.append(Copy(person, question.sentence, shown, tick, start, text=text))

    def import_file(self, person, text):
        """Under a new name each time, as nothing may depend on a path."""
        path = self.scratch / f"copy{next(self.ticks)}.conll"
        path.write_text(text)
        try:
            return seqal.read_batch(self.project, path, person)
        except InputError as error:
            assert "--force" in str(error)
            return None

    @precondition(lambda self: self.batches)
    @rule(choice=choices, edit=edits)
    def fill_in_a_batch(self, choice, edit):
        copy = self.batches[choice % len(self.batches)]
        start = ["O" if tag == "?" else tag for tag in copy.tags]
        tags = edited(start, edit)
        cells = iter(tags)
        text = re.sub(r"(?m)^(\w+\t\S+\t)\S+$", lambda row: row[1] + next(cells), copy.text)
        offered = Copy(copy.person, copy.sentence, copy.shown, copy.tick, start)
        if getattr(copy, "is_undone", False):
            offered.tags = ["?"] * SIZE
        self.save(offered, tags, lambda: self.import_file(copy.person, text))
        state = self.state()
        if self.import_file(copy.person, text):
            self.old_files.append((copy.person, text))
            copy.tags = tags
        assert self.state() == state

    @precondition(lambda self: self.old_files)
    @rule(choice=choices)
    def import_an_old_copy(self, choice):
        state = self.state()
        self.import_file(*self.old_files[choice % len(self.old_files)])
        assert self.state() == state

    @rule(person=people, sentence=sentences, edit=edits)
    def import_labelled_text(self, person, sentence, edit):
        tags = edited(["O"] * SIZE, edit)

        def add():
            text = seqal.TaggedCorpus.from_sentences([POOL[sentence]], [tags])
            try:
                return self.project.add(labelled=text, annotator=person)
            except InputError as error:
                assert "--force" in str(error)
                return None

        self.save(Copy(person, sentence, [], 0, tags), tags, add, is_import=True)
        state = self.state()
        add()
        assert self.state() == state

    @rule(person=st.none() | people, is_redone=st.booleans())
    def undo(self, person, is_redone):
        state = self.state()
        try:
            undone = self.project.undo(annotator=person)
        except ProjectError:
            return
        assert person or all(one.route != "page" for one in undone)
        if is_redone:
            assert self.project.redo(annotator=person) == undone
            assert self.state() == state
            return
        self.forget_who_said_what()
        self.old_files = []
        for copy in self.batches:
            copy.is_undone = True

    @rule()
    def redo(self):
        try:
            self.project.redo()
        except ProjectError:
            return
        self.forget_who_said_what()
        self.old_files = []

    @rule(change=st.sampled_from(["rename", "add", "remove", "merge"]))
    def change_the_labels(self, change):
        state, project = self.state(), self.project
        name = "PER" if "PER" in project.tagset.labels else "PERSON"
        if change == "rename":
            project.rename_label(name, {"PER": "PERSON", "PERSON": "PER"}[name])
        elif change == "add":
            project.add_label(f"NEW{next(self.ticks)}")
        else:
            project.remove_label("LOC") if change == "remove" else project.merge_label("LOC", name)
            assert "LOC" not in str(self.state())
            project.add_label("LOC")
        assert self.state() == state

    @rule(move=st.sampled_from([None, shutil.move, shutil.copytree]))
    def restart(self, move):
        state = self.state()
        self.app.state.desk.close()
        if move:
            self.folder = move(self.folder, self.scratch / f"project{next(self.ticks)}")
        self.start("random" if move else "random:words")
        assert self.state() == state
        entities = sum(len(spans_of(tags)) for tags in state[0])
        assert sum(self.project.status().labels.values()) == entities


@pytest.fixture
def run_team(new_project, monkeypatch):
    project = new_project(
        pool=POOL,
        labels=["PER", "LOC"],
        settings={"audit.share": 0, "page.overlap": 1, "training.steps": 1},
    )
    monkeypatch.setattr(Team, "template", project.path)

    def run(examples):
        chosen = settings(
            max_examples=examples,
            stateful_step_count=40,
            suppress_health_check=list(HealthCheck),
            report_multiple_bugs=False,
            # Shrinking a failure takes minutes, and its steps are printed all the same.
            phases=[Phase.generate],
        )
        run_state_machine_as_test(Team, settings=chosen)

    return run


def test_no_label_is_lost(run_team):
    run_team(EXAMPLES)


@pytest.mark.parametrize(
    ("owner", "name", "broken", "message"),
    [
        (Logged, "saw", lambda *_: True, "replaced unseen|a ruling fell"),
        (resolution, "_keep_newer_labels", lambda *_: None, "replaced unseen"),
        (
            resolution._State,
            "_defer_to",
            lambda _, rulings, claim: [drop(one) for one in rulings],
            "a ruling fell",
        ),
    ],
    ids=["everyone has seen everything", "a stale card wins", "a ruling gives way"],
)
def test_a_broken_rule_is_caught(run_team, monkeypatch, owner, name, broken, message):
    monkeypatch.setattr(owner, name, broken)
    with pytest.raises(AssertionError, match=message):
        run_team(300)


def drop(claim):
    claim.held = {}
