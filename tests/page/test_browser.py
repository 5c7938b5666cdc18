"""The page in Chromium."""

import numpy as np
import pytest
from playwright.sync_api import expect

import seqal

DOUBLE_PRESS_MS = 260
SENTENCE = "Ali 😀 flew to New York City with Ana <script>alert(1)</script> today"


def current(page):
    return page.locator("#card").get_attribute("data-question")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def answer(page, *keys):
    """Press keys of which the last leads to another question, and return the one answered."""
    question = current(page)
    page.wait_for_timeout(DOUBLE_PRESS_MS)
    press(page, *keys)
    expect(page.locator("#card")).not_to_have_attribute("data-question", question)
    expect(page.locator("#card")).to_be_visible()
    expect(page.locator("#saving")).to_have_text("✓ Saved")
    return question


@pytest.fixture
def whole_sentences(new_project, serve):
    """A server that asks copies of one sentence, each with a number at its end."""

    def start(words, labels=("PER", "LOC"), **settings):
        pool = [[*words, str(number)] for number in range(12)]
        project = new_project(pool=pool, labels=labels, settings={"audit.share": 0} | settings)
        return project, serve(project, "--strategy", "random")

    return start


def test_a_keyboard_session(whole_sentences, visit):
    labels = ["PER", "LOC", *(f"KIND{number}" for number in range(22))]
    project, server = whole_sentences(SENTENCE.split(), labels)
    page = visit(server, "ana")
    expect(page.locator("#sentence")).to_contain_text("<script>alert(1)</script>")
    right = "ArrowRight"
    # Label "to New", move it on a word, widen it, and undo a wrong label.
    press(
        page, "1", right, right, right, f"Shift+{right}", "2", ".", f"Shift+{right}", "Shift+Digit3"
    )
    expect(page.locator("#sentence mark")).to_have_text(["AliPER", "New York CityKIND10"])
    press(page, "z", right, right, "l")
    page.keyboard.type("nd21")
    press(page, "Enter", right, "n", right, "l")
    page.keyboard.type("DATE")
    press(page, "Enter", "Enter")
    expect(page.locator("#sentence mark").last).to_have_text("todayDATE")
    first = answer(page, "Enter")
    tags = "B-PER O O O B-LOC I-LOC I-LOC O B-KIND21 ? B-DATE O"
    assert " ".join(project.question(first).tags) == tags

    skipped, unsure = answer(page, "s"), answer(page, "u")
    assert {*project.question(skipped).tags, *project.question(unsure).tags} == {"?"}
    undone = answer(page, "Enter")
    answer(page, "z")
    assert current(page) == undone and project.question(undone).tags is None
    page.reload()
    expect(page.locator("#card")).to_have_attribute("data-question", undone)

    press(page, "h")
    expect(page.locator("#view .row")).to_have_count(3)
    press(page, "ArrowDown", "ArrowDown", "Enter", "x", "Enter")
    expect(page.locator("#view .row").first).to_contain_text(f"{first}Ali 😀")
    assert " ".join(project.question(first).tags) == tags.replace("B-PER", "O")
    press(page, "a")
    expect(page.locator("#view .row")).to_contain_text(unsure)
    press(page, "p")
    expect(page.locator("#view")).to_contain_text("Time spentana")
    assert project.status().seconds_spent["ana"] > 0


def test_the_mouse_snaps_to_words_in_any_script(new_project, serve, visit, tmp_path):
    (tmp_path / "pool.csv").write_text("text\nAli 😀 زار مدينة دبي\n👨‍👩‍👧 我住在北京。\n", "utf-8")
    project = new_project(pool=seqal.read(tmp_path / "pool.csv"), labels=["LOC"])
    page = visit(serve(project, "--strategy", "random"))
    for is_first in (True, False):
        text = page.locator("#sentence").inner_text()
        is_arabic, words = "دبي" in text, page.locator("#sentence .word")
        assert text.strip() in ("Ali 😀 زار مدينة دبي", "👨‍👩‍👧 我住在北京。")
        boxes = [words.nth(n).bounding_box() for n in ((3, 4) if is_arabic else (4, 5))]
        assert (boxes[0]["x"] > boxes[1]["x"]) == is_arabic
        for box, then in zip(boxes, (page.mouse.down, page.mouse.up), strict=True):
            page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
            then()
        page.get_by_role("button", name="LOC").click()
        press(page, "Enter")
        if is_first:
            expect(page.locator("#sentence")).to_contain_text("北京" if is_arabic else "دبي")
    expect(page.locator("#empty")).to_have_text("Nothing is left to ask.")
    expect(page.locator("#saving")).to_have_text("✓ Saved")
    seqal.write(project.export(), tmp_path / "out.jsonl", format="doccano")
    written = (tmp_path / "out.jsonl").read_text("utf-8")
    assert '[10, 19, "LOC"]' in written and '[9, 11, "LOC"]' in written


def test_two_annotators_disagree_and_one_rules(whole_sentences, visit):
    project, server = whole_sentences(["Rome", "won"], **{"page.overlap": 1})
    ana, ben = visit(server, "ana"), visit(server, "ben")
    assert current(ana) != current(ben)
    shared = answer(ana, "1", "Enter")
    while current(ben) != shared:
        answer(ben, "s")
    expect(ben.locator("#sentence mark")).to_have_count(0)
    answer(ben, "2", "Enter")
    press(ana, "a")
    expect(ana.locator("#view tr").nth(1)).to_have_text("LOC0.01")
    expect(ana.locator("#view .row mark")).to_have_text(["RomePER", "RomeLOC"])
    press(ana, "Enter")
    ana.locator("#others .row").first.click()
    press(ana, "Enter")
    expect(ana.locator("#view")).to_contain_text("Waiting for a ruling: 0")
    expect(ana.locator("#view tr").nth(1)).to_have_text("LOC0.01")
    assert project.question(shared).tags[0] == "B-PER"


def test_answers_outlive_a_lost_reply_a_killed_server_and_a_closed_page(whole_sentences, visit):
    project, server = whole_sentences(["Rome", "won"])
    page = visit(server)

    def lose_reply(route):
        route.fetch()
        route.abort()

    page.route("**/api/answer*", lose_reply, times=1)
    saved = answer(page, "2", "Enter")
    server.kill()
    assert project.question(saved).tags[0] == "B-LOC"
    kept = current(page)
    press(page, "1", "Enter")
    expect(page.locator("#alerts")).to_contain_text("Not saved yet")
    address = page.url
    page.goto("about:blank")
    server.start()
    page.goto(address)
    expect(page.locator("#saving")).to_have_text("✓ Saved")
    assert project.question(kept).tags[0] == "B-PER" and current(page) not in (saved, kept)
    assert [project.undo()[0].question for _ in range(2)] == [kept, saved]
    with pytest.raises(seqal.SeqalError, match="no answer"):
        project.undo()


def test_the_other_views_with_a_trained_model(new_project, small, serve, visit):
    project = new_project(labelled=small.select(np.arange(150)))
    project.add([["Zed", "<img/src=x>", "Quux"]])
    server = serve(project)
    server.wait_until_ranked(150)
    page = visit(server)
    expect(page.locator("#prompt")).to_contain_text("Check")
    expect(page.locator("#before")).to_be_hidden()
    press(page, "c")
    expect(page.locator("#before")).to_be_visible()

    press(page, "t")
    expect(page.locator("textarea")).to_be_focused()
    text = "😀😀 " + " ".join(small.corpus.words[7:60])
    page.keyboard.insert_text(text)
    press(page, "Enter")
    expect(page.locator("#view mark").first).to_be_visible()
    shown = page.locator("#view .text")
    shown.evaluate("line => line.querySelectorAll('.name').forEach(name => name.remove())")
    assert shown.inner_text() == text

    press(page, "Escape", "f")
    expect(page.locator("#view input")).to_be_focused()
    page.keyboard.type("ZED <img")
    expect(page.locator("#view .row")).to_have_text(["sentence 200Zed <img/src=x> Quux"])
    press(page, "ArrowDown", "Enter", "1", "Enter")
    expect(page.locator("#view .row mark")).to_have_count(1)
    assert project.export().tags[-3:] == (f"B-{project.tagset.labels[0]}", "O", "O")

    press(page, "Escape", "g")
    page.locator("textarea").fill("<b>Teams</b> are ORG.")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#view")).to_contain_text("Saved for everyone")
    assert (project.path / "guidelines.md").read_text() == "<b>Teams</b> are ORG."


def test_a_stale_tab_replaces_nothing_and_skipping_history_erases_nothing(whole_sentences, visit):
    project, server = whole_sentences(["Rome", "won"])
    first, stale = visit(server), visit(server, "me")
    stale.route("**/api/state*", lambda route: route.abort())
    question = answer(first, "2", "Enter")
    assert current(stale) == question
    press(stale, "Enter")
    expect(stale.locator("#alerts")).to_contain_text("in another tab")
    press(first, "h")
    expect(first.locator("#view .row")).to_have_count(1)
    press(first, "Enter", "s")
    expect(first.locator("#view .row mark")).to_have_count(1)
    assert project.question(question).tags[0] == "B-LOC"


def test_yes_and_no(project, serve, visit):
    page = visit(serve(project, "--strategy", "edc"))
    expect(page.locator("#asking")).to_contain_text("Is this in")
    expect(page.locator("#labels")).to_be_hidden()
    said = answer(page, "Enter", "1", "y"), answer(page, "n"), answer(page, "s")
    assert [project.question(one).verdict for one in said] == [True, False, None]


def test_the_last_question_is_not_redrawn_under_the_pointer(new_project, serve, visit):
    project = new_project(pool=[["Rome", "won"]], labels=["LOC"], settings={"audit.share": 0})
    page = visit(serve(project, "--strategy", "random"))
    word = page.locator("#sentence .word").first.element_handle()
    # The page asks again only once it has dealt with the reply before.
    for _ in range(2):
        page.wait_for_event("requestfinished", lambda sent: "/api/next" in sent.url)
    assert word.evaluate("word => word.isConnected")
