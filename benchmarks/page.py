"""The page in Chromium, while its model trains: a key press, a re-ranking, and ten people at once.

python benchmarks/page.py DATA CORPUS [--labelled 4000w] [--encoded]
"""

import json
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from urllib.request import Request, urlopen

import numpy as np
from corpora import parser, print_row, read_split
from playwright.sync_api import sync_playwright

import seqal
from seqal.simulation.oracle import Oracle

PEOPLE, ANSWERS_EACH = 10, 10

# From the key going down to the frame after the one that shows another question.
TIMER = """() => {
  const card = document.getElementById("card");
  let pressed = null;
  window.times = [];
  addEventListener("keydown", (event) => { pressed = event.timeStamp; }, true);
  new MutationObserver(() => {
    const since = pressed;
    if (since === null || card.hidden) return;
    pressed = null;
    requestAnimationFrame(() => setTimeout(() => window.times.push(performance.now() - since)));
  }).observe(card, { attributeFilter: ["data-question"] });
}"""


def call(address: str, path: str, body: dict[str, Any]) -> dict[str, Any]:
    headers = {"Content-Type": "application/json"}
    with urlopen(Request(f"{address}api/{path}", json.dumps(body).encode(), headers)) as reply:
        return dict(json.load(reply))


def one_person(address: str, presses: int, reading_s: float) -> None:
    """Each suggestion is accepted after so many seconds."""
    while (first := call(address, "state", {})["answers_ranked"]) is None:
        time.sleep(0.1)
    given: list[float] = []
    delays: list[float] = []
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking"]
        page = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=quiet
        ).new_page()
        page.goto(address)
        page.wait_for_selector("#sentence .word")
        page.evaluate(TIMER)
        while len(delays) < presses:
            if len(given) < presses and time.monotonic() > max(given, default=0) + reading_s:
                given.append(time.monotonic())
                page.keyboard.press("Enter")
            time.sleep(0.1)
            ranked = call(address, "state", {})["answers_ranked"] - first
            delays += [time.monotonic() - at for at in given[len(delays) : ranked]]
        times = page.evaluate("window.times")
    print_row(
        "key press to next question", *(f"{x:.0f} ms" for x in np.percentile(times, [50, 95, 100]))
    )
    print_row(
        "answer to new ranking", *(f"{x:.1f} s" for x in np.percentile(delays, [50, 95, 100]))
    )


def many_people(address: str, project: seqal.Project, oracle: Oracle) -> None:
    def annotate(name: str) -> list[tuple[str, list[str], float]]:
        saved = []
        for _ in range(ANSWERS_EACH):
            began = time.perf_counter()
            card = call(address, f"next?name={name}", {})["card"]
            tags = oracle.answer(SimpleNamespace(**card))
            body = {"key": name + card["id"], "question": card["id"], "sentence": card["sentence"]}
            call(address, f"answer?name={name}", body | {"tags": tags})
            saved.append((card["id"], tags, time.perf_counter() - began))
            time.sleep(0.8)
        return saved

    with ThreadPoolExecutor(PEOPLE) as people:
        saved = [one for own in people.map(annotate, map(str, range(PEOPLE))) for one in own]
    lost = sum(project.question(question).tags != tags for question, tags, _ in saved)
    times = 1000 * np.percentile([seconds for *_, seconds in saved], [50, 95, 100])
    print_row(
        f"{PEOPLE} people: fetch and save, {lost} of {len(saved)} lost",
        *(f"{x:.0f} ms" for x in times),
    )


def main() -> None:
    options = parser(__doc__)
    options.add_argument("corpus")
    options.add_argument("--labelled", default="4000w")
    options.add_argument("--encoded", action="store_true", help="start from the cache under --out")
    options.add_argument("--presses", type=int, default=20)
    options.add_argument("--reading", type=float, default=3, help="seconds for each question")
    given = options.parse_args()
    pool = read_split(given.data / given.corpus, "train")
    with tempfile.TemporaryDirectory() as folder:
        project, oracle = seqal.Project.create(folder, pool), Oracle(pool)
        if given.encoded:
            shutil.copytree(given.out / given.corpus / "cache", Path(folder) / "cache")
        questions = project.ask(given.labelled, "random")
        project.answer_all(seqal.Reply.to(one, oracle.answer(one)) for one in questions)
        command = [sys.executable, "-m", "seqal", "annotate", folder, "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                address = server.stdout.readline().strip()
                print_row("", "median", "95th percentile", "longest")
                one_person(address, given.presses, given.reading)
                many_people(address, project, oracle)
            finally:
                server.send_signal(signal.SIGINT)


if __name__ == "__main__":
    main()
