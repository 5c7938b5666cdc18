"""Stale cards, second people, rulings and slips of the hand, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

import seqal
from seqal.store import events
from seqal.store.events import Asked
from seqal.web.guard import Tokens

WORDS = ["Ana", "left", "Faro", "for", "Rome", "today"]
DOUBLE_PRESS_MS = 260


@pytest.fixture
def start(new_project, serve):
    """A server whose only questions are these regions of one sentence."""

    def with_questions(*regions, words=WORDS, overlap=0):
        settings = {"audit.share": 0, "page.overlap": overlap}
        project = new_project(pool=[words], labels=["PER", "LOC"], settings=settings)
        for region in regions:
            ask(project, *region)
        return project, serve(project, "--strategy", "second-look")

    return with_questions


def ask(project, start, end, annotator):
    with project._writing() as (history, transaction):
        asked = history.numbered([Asked(0, start, end, ["?"] * (end - start), "label")], annotator)
        transaction.append(events.QuestionsAsked("fixed", asked, "page"))


def tags_of(project):
    return " ".join(seqal.Project.open(project.path).export(whole_pool=True).tags)


def mark(page, word, key):
    page.locator("#sentence .word", has_text=word).click()
    page.keyboard.press(key)


def save(page):
    page.wait_for_timeout(DOUBLE_PRESS_MS)
    with page.expect_response("**/api/answer*"):
        page.keyboard.press("Enter")


def open_row(page, view):
    page.get_by_role("button", name=view).click()
    if view == "Search":
        page.locator("#view input").fill("left")
    page.locator("#view .row").first.click()
    expect(page.locator("#card")).to_be_visible()


def marks(page):
    return expect(page.locator("#sentence mark"))


def wait_for_two_questions(page):
    fetched = "performance.getEntriesByType('resource').filter(one => one.name.includes('/next'))"
    while page.evaluate(f"{fetched}.length") < 2:
        page.wait_for_timeout(50)


def stop_renewing(page):
    page.route("**/api/state*", lambda route: route.abort())


def test_a_question_fetched_ahead_shows_the_newer_label(start, visit):
    project, server = start((0, 2, "ana"), (2, 4, "ana"))
    page = visit(server, "ana")
    mark(page, "Faro", "2")
    save(page)
    expect(page.locator("#card")).to_have_attribute("data-question", "q2")
    marks(page).to_have_text(["FaroLOC"])
    save(page)
    assert tags_of(project) == "O O B-LOC O ? ?"


@pytest.mark.parametrize("route", ["Search", "labelled"])
def test_a_card_on_screen_undoes_no_newer_label(start, visit, route):
    project, server = start((2, 4, "ana"))
    page = visit(server, "ana")
    stop_renewing(page)
    if route == "Search":
        other_tab = visit(server, "ana")
        open_row(other_tab, "Search")
        mark(other_tab, "Faro", "2")
        save(other_tab)
    else:
        project.add(
            labelled=seqal.TaggedCorpus.from_sentences([WORDS], [["?", "?", "B-LOC", *"???"]])
        )
    save(page)
    assert tags_of(project).split()[2:4] == ["B-LOC", "O"]


def test_history_shows_the_labels_in_force_and_changes_only_what_is_changed(start, visit):
    project, server = start((0, 6, "ana"))
    page = visit(server, "ana")
    mark(page, "Faro", "1")
    save(page)
    open_row(page, "History")
    project.answer_all([seqal.Reply("here", ["?", "?", "B-LOC", *"???"], sentence=0)], "ben")
    mark(page, "Ana", "1")
    save(page)
    assert tags_of(project) == "B-PER O B-LOC O O O"
    open_row(page, "History")
    marks(page).to_have_text(["AnaPER", "FaroLOC"])
    expect(page.locator("#recording")).to_have_text("Saving records nothing new.")


def test_a_dispute_from_two_questions_to_a_ruling_that_stands(start, visit):
    project, server = start((0, 4, "ana"), (0, 4, "dee"), overlap=1)
    ana, late = visit(server, "ana"), visit(server, "dee")
    stop_renewing(late)
    mark(ana, "Ana", "1"), mark(ana, "Faro", "2"), save(ana)
    project.answer("q1", ["B-PER", "O", "B-PER", "O", "B-LOC", "?"], "ben")
    assert tags_of(project) == "B-PER O ? O B-LOC ?"

    late.get_by_role("button", name="Agreement").click()
    expect(late.locator("#view .row")).to_have_count(1)
    open_row(ana, "Agreement")
    marks(ana).to_have_text(["AnaPER"])
    expect(ana.locator("#others mark")).to_have_text(
        ["AnaPER", "FaroLOC", "AnaPER", "FaroPER", "RomeLOC"]
    )
    mark(ana, "Faro", "2"), save(ana)
    ruled = "B-PER O B-LOC O O ?"
    assert tags_of(project) == ruled

    # A list that was already open shows the ruling, and so does a card that was.
    late.locator("#view .row").click()
    expect(late.locator("#prompt")).to_contain_text("ana ruled on this")
    marks(late).to_have_text(["AnaPER", "FaroLOC"])
    late.keyboard.press("Escape")
    late.get_by_role("button", name="Questions").click()
    late.wait_for_timeout(700)
    save(late)
    expect(late.locator("#alerts")).to_contain_text("ana ruled on these words")
    assert (tags_of(project), project.disputes()) == (ruled, [])
    late.get_by_role("button", name="Rule again").click()
    mark(late, "Faro", "1"), save(late)
    assert tags_of(project) == "B-PER O B-PER O O ?"

    # Withdrawing a ruling leaves the answer that its author gave before it.
    project.undo(annotator="dee")
    open_row(ana, "History")
    with ana.expect_response("**/api/withdraw*"):
        ana.keyboard.press("w")
    assert project.disputes()[0].answers["ana"] == ["B-PER", "O", "B-LOC", "O", "?", "?"]


def test_two_people_who_label_through_search_are_in_dispute(start, visit):
    project, server = start((5, 6, "ana"), (5, 6, "ben"))
    ana, ben = visit(server, "ana"), visit(server, "ben")
    for page in (ana, ben):
        open_row(page, "Search")
    mark(ben, "Faro", "2"), save(ben), save(ana)
    assert tags_of(project) == "O O ? O O O"
    expect(ana.locator("#view")).to_be_visible()
    ana.get_by_role("button", name="Agreement").click()
    expect(ana.locator("#view")).to_contain_text("Waiting for a ruling: 1")
    expect(ana.locator("#view tr").nth(1)).to_contain_text("LOC0.0")


def test_a_card_says_what_it_records_and_any_answer_can_be_withdrawn(start, visit):
    project, server = start((5, 6, "ana"))
    page = visit(server, "ana")
    open_row(page, "Search")
    mark(page, "Faro", "2")
    expect(page.locator("#recording")).to_have_text(
        "Saving records 1 entity, and 5 words as no entity."
    )
    save(page)
    page.reload()
    open_row(page, "History")
    with page.expect_response("**/api/withdraw*"):
        page.get_by_role("button", name="Withdraw").click()
    assert tags_of(project) == "? ? ? ? ? ?"
    page.get_by_role("button", name="Questions").click()
    with page.expect_response("**/api/restore*"):
        page.keyboard.press("z")
    assert tags_of(project) == "O O B-LOC O O O"


def test_unsaved_marks_and_guidelines_outlive_a_reload_and_a_change_of_view(start, visit):
    project, server = start((0, 2, "ana"))
    page = visit(server, "ana")
    mark(page, "Ana", "1")
    expect(page.locator("#saving")).to_have_text("Changes not saved")
    open_row(page, "Search")
    mark(page, "Rome", "2")
    page.keyboard.press("g")
    page.locator("textarea").fill("Towns are LOC.")
    page.reload()
    marks(page).to_have_text(["RomeLOC"])
    page.keyboard.press("g")
    expect(page.locator("textarea")).to_have_value("Towns are LOC.")
    page.keyboard.press("Escape")
    save(page)
    page.get_by_role("button", name="Questions").click()
    marks(page).to_have_text(["AnaPER"])
    save(page)
    assert tags_of(project) == "B-PER O O O B-LOC O"
    expect(page.locator("#saving")).to_have_text("✓ Saved")


def test_no_word_is_recorded_that_was_not_in_view(start, visit):
    words = [f"word{number}" for number in range(400)]
    project, server = start((380, 390, "ana"), (0, 300, "ana"), words=words)
    page, shown = visit(server, "ana"), set()
    for word in (380, 389):
        expect(page.locator(f"#sentence [data-word='{word}']")).to_be_in_viewport()
    save(page)
    expect(page.locator("#card")).to_have_attribute("data-question", "q2")
    whole_words_in_box = """box => [...box.querySelectorAll('.word')].filter(word => {
        const [at, edge] = [word, box].map(one => one.getBoundingClientRect());
        return at.top + 16 <= edge.bottom && at.bottom - 16 >= edge.top;
    }).map(word => Number(word.dataset.word))"""
    presses = 0
    while page.locator("#card").is_visible():
        shown.update(page.locator("#sentence").evaluate(whole_words_in_box))
        page.wait_for_timeout(DOUBLE_PRESS_MS)
        page.keyboard.press("Enter")
        presses += 1
    expect(page.locator("#saving")).to_have_text("✓ Saved")
    assert presses > 2 and shown >= set(range(300))
    assert project.status().words_labelled == 310


@pytest.mark.parametrize("slip", ["Enter", "Accept"])
def test_a_double_press_gives_one_answer(new_project, serve, visit, slip):
    project = new_project(settings={"audit.share": 0})
    page = visit(serve(project, "--strategy", "random"), "ana")
    wait_for_two_questions(page)
    # From a script, so that a busy machine cannot stretch the gap between the two.
    twice = {
        "Enter": "document.body.dispatchEvent("
        "new KeyboardEvent('keydown', {key: 'Enter', bubbles: true}))",
        "Accept": "document.querySelector('#actions .tagging').click()",
    }[slip]
    page.evaluate(f"() => {{ {twice}; {twice}; }}")
    expect(page.locator("#saving")).to_have_text("✓ Saved")
    expect(page.locator("#card")).to_have_attribute("data-question", "q2")
    assert project.status().questions_answered == 1


def test_each_answer_is_under_the_name_of_whoever_gave_it(new_project, serve, visit, browser):
    project = new_project(settings={"audit.share": 0})
    server = serve(project, "--strategy", "random")
    first, home = visit(server), f"http://127.0.0.1:{server.port}/"
    save(first)
    with browser.new_context() as context:
        second = context.new_page()
        second.goto(home)
        expect(second.get_by_role("textbox", name="Your name")).to_be_focused()
        second.keyboard.type("Ben")
        second.keyboard.press("Enter")
        # The second address has no name, and the third is a link of a server that had --host.
        for address in (
            None,
            home,
            f"{home}?name=bEN",
            f"{home}?token={Tokens(project.path).of('Cho')}",
        ):
            if address:
                second.goto(address)
            expect(second.locator("#card")).to_be_visible()
            save(second)
    first.reload()
    expect(first.locator("#card")).to_be_visible()
    save(first)
    people = [entry.who for entry in project.log() if entry.action == "answer"]
    assert people == ["me", "Ben", "Ben", "Ben", "Cho", "me"]


def test_waiting_answers_are_sent_after_the_project_grows_and_moves(new_project, serve, visit):
    project = new_project(pool=[[*WORDS, str(n)] for n in range(5)], labels=["PER"])
    server = serve(project, "--strategy", "random")
    page = visit(server, "ana")
    wait_for_two_questions(page)
    project.add([["More", "text"]])
    server.kill()
    for _ in range(2):
        page.wait_for_timeout(DOUBLE_PRESS_MS)
        page.keyboard.press("Enter")
    expect(page.locator("#saving")).to_have_text(re.compile("Saving 2"))
    moved = project.path.rename(project.path.with_name("moved"))
    server.start(moved)
    expect(page.locator("#saving")).to_have_text("✓ Saved")
    assert seqal.Project.open(moved).status().questions_answered == 2
