"""The page in Chromium while its model trains: a key press, a re-ranking, and ten people."""

import json
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from urllib.request import Request, urlopen

import numpy as np
from peers.job import serve
from playwright.sync_api import sync_playwright

import seqal
from seqal.simulation.oracle import Oracle
from timing.bench import LABELLED_WORDS, Bench, drawn, duration, opening
from timing.processes import serving

PEOPLE, ANSWERS_EACH = 10, 10
# Presses, and the seconds between them. At the second pace, training never rests.
PACES = ((8, 2.0), (25, 0.4))
PATIENCE_S = 120

type Times = dict[str, list[float]]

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


def one_person(address: str, presses: int, reading_s: float) -> Times:
    """Each suggestion is accepted after so many seconds."""
    deadline = time.monotonic() + PATIENCE_S

    def answers_ranked() -> Any:
        if time.monotonic() > deadline:
            raise TimeoutError("the server has not ranked the answers")
        return call(address, "state", {})["answers_ranked"]

    while (first := answers_ranked()) is None:
        time.sleep(0.1)
    given: list[float] = []
    delays: list[float] = []
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking"]
        page = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=quiet
        ).new_page()
        page.goto(f"{address}?name=me")
        page.wait_for_selector("#sentence .word")
        page.evaluate(TIMER)
        while len(delays) < presses:
            if len(given) < presses and time.monotonic() > max(given, default=0) + reading_s:
                given.append(time.monotonic())
                page.keyboard.press("Enter")
            time.sleep(0.1)
            ranked = answers_ranked() - first
            delays += [time.monotonic() - at for at in given[len(delays) : ranked]]
        times = page.evaluate("window.times")
    return {
        f"Key press to next question, one every {reading_s:g} s": [ms / 1000 for ms in times],
        f"Answer to a new ranking, one every {reading_s:g} s": delays,
    }


def many_people(address: str, project: seqal.Project, oracle: Oracle) -> Times:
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
    # A second opinion that differs from an accepted suggestion waits for a ruling, and is not lost.
    disputed = [tags for one in project.disputes() for tags in one.answers.values()]
    lost = sum(project.question(one).tags != tags not in disputed for one, tags, _ in saved)
    name = f"Fetch and save by {PEOPLE} people, with {lost} of {len(saved)} answers lost"
    return {name: [seconds for *_, seconds in saved]}


def prepare(folder: str, file: str, words: int, cache: str) -> None:
    pool = seqal.read(file)
    project = seqal.Project.create(folder, pool, labelled=drawn(pool, words)[0])
    if Path(cache).exists():
        shutil.copytree(cache, Path(folder) / "cache", dirs_exist_ok=True)
    project.encode()


def measure(bench: Bench, pool: seqal.TaggedCorpus, file: Path, cache: Path) -> None:
    folder, words = bench.scratch / file.stem, min(LABELLED_WORDS, len(pool.tags) // 10)
    bench.apart(prepare, folder=folder, file=file, words=words, cache=cache)
    with serving("annotate", folder) as server:
        times = {"Start to address": [server.start_seconds]}
        for pace in PACES:
            times |= one_person(server.address, *pace)
        times |= many_people(server.address, seqal.Project.open(folder), Oracle(pool))
    bench.table(
        f"A pool of {len(pool.tags):,} words, with {words:,} labelled. Chromium, the server and "
        f"the trainer share the machine. The server's peak memory is {server.peak}.",
        *("", "Median", "95th percentile", "Longest"),
    )
    for name, seconds in times.items():
        bench.row(name, *map(duration, np.percentile(seconds, [50, 95, 100])))


def run(bench: Bench) -> None:
    small = opening(bench.train)
    with bench.attempt("the small pool"):
        measure(bench, small, bench.written(small, "small.conll"), bench.scratch / "no-cache")
    measure(bench, bench.train, bench.file("train"), bench.cache)


if __name__ == "__main__":
    serve(prepare)
