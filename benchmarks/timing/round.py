"""`project.ask` after new answers, beside a round in transformers and in Flair."""

import statistics
import time
from dataclasses import dataclass
from pathlib import Path

from peers.job import serve, settle

import seqal
from seqal.simulation.oracle import Oracle
from timing.bench import Bench, drawn, duration, ratio
from timing.encoder import Encoder

LABELLED_WORDS = (4000, 20_000, 100_000)
# The tags' column in CoNLL-2003: the entities, which are found unaided, and the parts of speech.
COLUMNS = (None, 2)
BUDGETS = ("500w", "10min")
MOST_ROUNDS, ENOUGH_SECONDS = 5, 5
FINE_TUNING_EPOCHS, FLAIR_EPOCHS = 8, 10
FLAIR_POOL_WORDS = 6000


@dataclass(frozen=True)
class Rival:
    """A peer's round: seconds for each labelled word, and for each word left in the pool."""

    name: str
    training: float
    tagging: float
    peak: str
    run_whole_at: tuple[int, int | None] | None = None

    def seconds(self, labelled: int, pool: int) -> float:
        return self.training * labelled + self.tagging * (pool - labelled)


def time_rounds(
    folder: str, file: str, column: int | None, words: int, budgets: list[str], cache: str
) -> dict[str, float]:
    """Each `ask` follows a new answer, so each retrains and ranks the pool."""
    pool = seqal.read(file, tag_column=column)
    project = seqal.Project.create(folder, pool, labelled=drawn(pool, words)[0], cache=cache)
    oracle, questions, medians = Oracle(pool), project.ask("1q"), {}
    for budget in budgets:
        seconds: list[float] = []
        while len(seconds) < MOST_ROUNDS and sum(seconds) < ENOUGH_SECONDS:
            project.answer(questions[0], oracle.answer(questions[0]))
            project.release()
            settle()
            began = time.perf_counter()
            questions = project.ask(budget)
            seconds.append(time.perf_counter() - began)
        medians[budget] = statistics.median(seconds)
    return medians


def encode(folder: str, file: str, cache: str) -> None:
    seqal.Project.create(folder, seqal.read(file), cache=Path(cache)).encode()


def fine_tuning(bench: Bench, encoder: Encoder) -> Rival:
    labelled, pool = drawn(bench.train, LABELLED_WORDS[0])
    numbers = bench.train.tagset.index
    finished = bench.peer(
        "transformers_tagger",
        "usual_round",
        model={"folder": encoder.folder, "layers": encoder.layers_used, "tags": len(numbers)},
        labelled=list(labelled.corpus),
        tags=[[numbers[tag] for tag in row] for row in labelled.sentence_tags()],
        pool=list(pool.corpus),
        epochs=FINE_TUNING_EPOCHS,
    )
    train, tag = finished.result["train"], finished.result["tag"]
    each = train / len(labelled.tags), tag / len(pool.tags)
    return Rival("transformers", *each, finished.peak, (LABELLED_WORDS[0], COLUMNS[0]))


def flair(bench: Bench, encoder: Encoder, corpora: list[seqal.TaggedCorpus]) -> list[list[Rival]]:
    """For each corpus, Flair as it runs by default, and with the pool's embeddings kept too."""
    labelled, rest = drawn(bench.train, LABELLED_WORDS[0])
    pool = drawn(rest, FLAIR_POOL_WORDS)[0]
    finished = bench.peer(
        "flair_round",
        "one_pass",
        folder=encoder.folder,
        layers=encoder.layers_used,
        labelled=list(labelled.corpus),
        taggings=[drawn(corpus, LABELLED_WORDS[0])[0].sentence_tags() for corpus in corpora],
        pool=list(pool.corpus),
    )
    rivals = []
    for seconds in finished.result:
        training = FLAIR_EPOCHS * seconds["epoch"] / len(labelled.tags)
        embedding, tagging = (seconds[part] / len(pool.tags) for part in ("embed", "tag"))
        plain = Rival("Flair", training, embedding + tagging, finished.peak)
        rivals.append([plain, Rival("Flair, pool stored", training, tagging, finished.peak)])
    return rivals


def run(bench: Bench) -> None:
    file, pool = bench.file("train"), len(bench.train.tags)
    corpora = [seqal.read(file, tag_column=column) for column in COLUMNS]
    encoder = Encoder.default_for(bench.train.corpus)
    bench.apart(encode, folder=bench.scratch / "encoded", file=file, cache=bench.cache)
    rivals: list[list[Rival]] = [[] for _ in corpora]
    with bench.attempt("transformers"):
        rivals = [[fine_tuning(bench, encoder)]] * len(corpora)
    with bench.attempt("Flair"):
        rivals = [a + b for a, b in zip(rivals, flair(bench, encoder, corpora), strict=True)]

    bench.table(
        f"A round retrains and ranks a pool of {pool:,} words. Each peer's cell has its time, and "
        "how many times seqal's that is. A * marks a time scaled by words and epochs from a part.",
        *("Tags", "Labelled words", "Budget", "`project.ask`", "Peak memory"),
        *(rival.name for rival in rivals[0]),
    )
    for column, corpus, others in zip(COLUMNS, corpora, rivals, strict=True):
        for words in (words for words in LABELLED_WORDS if words < pool):
            tags, labelled = len(corpus.tagset), len(drawn(corpus, words)[0].tags)
            with bench.attempt(f"{tags} tags at {words:,} words"):
                finished = bench.apart(
                    time_rounds,
                    folder=bench.scratch / f"{tags}-{words}",
                    file=file,
                    column=column,
                    words=words,
                    budgets=BUDGETS if words == LABELLED_WORDS[0] else BUDGETS[:1],
                    cache=bench.cache,
                )
                for budget, own in finished.result.items():
                    cells = []
                    for rival in others:
                        seconds = rival.seconds(labelled, pool)
                        mark = "" if rival.run_whole_at == (words, column) else "*"
                        cells.append(f"{duration(seconds)}{mark}, {ratio(seconds / own)}×")
                    bench.row(tags, f"{words:,}", budget, duration(own), finished.peak, *cells)

    bench.table(
        f"The peers at {LABELLED_WORDS[0]:,} words, on {encoder.layers_used} layers: "
        f"{FINE_TUNING_EPOCHS} epochs of fine-tuning, or {FLAIR_EPOCHS} of Flair's BiLSTM-CRF. "
        f"Flair's memory is with only {FLAIR_POOL_WORDS:,} words of the pool.",
        *("Peer", "Training", "Tagging the pool", "Peak memory"),
    )
    for rival in rivals[0]:
        words, mark = LABELLED_WORDS[0], "" if rival.run_whole_at else "*"
        parts = rival.training * words, rival.tagging * (pool - words)
        bench.row(rival.name, *(duration(part) + mark for part in parts), rival.peak)


if __name__ == "__main__":
    serve(time_rounds, encode)
