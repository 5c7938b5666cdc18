import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

import seqal
from seqal.corpus import Corpus, Metadata, Source
from seqal.models.cache import FeatureCache, trim
from seqal.models.cached import CachedFeaturizer
from seqal.models.passages import Passages
from seqal.project import prefetching
from seqal.selection import scores, views
from seqal.store.texts import Row, StoredCorpus

BOUND = 1500
KEY = "0123456789abcdef"

ENCODE_AND_HANG = """
import sys, time, seqal
from seqal.models import cached_features
cached_features.SHARD_WORDS, store = 3000, cached_features.CachedFeatures.store
def store_and_hang(self, *shard):
    store(self, *shard)
    if len(list(self._root.glob("*/*.shard"))) == 3:
        print(flush=True)
        time.sleep(600)
cached_features.CachedFeatures.store = store_and_hang
seqal.Project.open(sys.argv[1]).encode()
"""


@pytest.fixture
def narrow(monkeypatch):
    """Bounds that the small corpus is well over."""
    limits = {"CANDIDATE_WORDS": BOUND, "SEARCHED_WORDS": BOUND, "SAMPLE_WORDS": 500}
    for name, value in (limits | {"WORDS_A_ROUND": 500, "WORDS_A_LABELLED_WORD": 0}).items():
        monkeypatch.setattr(views, name, value)


@pytest.fixture
def encoded(monkeypatch):
    """The number of words in each call to the featurizer."""
    counts, real = [], CachedFeaturizer.__call__

    def counting(self, *given):
        counts.append(len(vectors := real(self, *given)))
        return vectors

    monkeypatch.setattr(CachedFeaturizer, "__call__", counting)
    return counts


@pytest.fixture
def large(new_project, sample):
    """A pool that is well beyond the first sample."""
    sentences = list(sample.corpus)
    pool = [[f"no{n}", *sentences[n % len(sentences)]] for n in range(2500)]
    return lambda name="project", **more: new_project(name, pool, labels=["PER"], **more)


def spy(looks):
    """A strategy that notes each round's sentences, with the model's doubt of each."""

    def score(candidates):
        doubts = scores.least_confidence(candidates) * candidates.askable
        each = np.maximum.reduceat(doubts, candidates.bounds[:-1])
        looks.append(dict(zip(candidates.sentences.tolist(), each, strict=True)))
        return doubts

    return seqal.Strategy("spy", score=score, extent="words")


def shards(project):
    return list(project.path.glob("cache/*/*.shard"))


def all_features(project):
    with project._reading() as history:
        return project._learner.features(history).take(np.arange(len(history.pool.words)))


def test_a_stored_text_reads_as_it_was_given():
    raw = Corpus(
        ("Ana", "\ud800", "ana"),
        np.array([0, 2, 3]),
        np.array([0, 2]),
        (Source("Ana \ud800 ", ((0, 3), (4, 5))), None),
        (Metadata(0, {"page": 2}),),
    )
    parts = [raw, Corpus.from_sentences([["ANA", "left"], ["ana"]])]
    stored, given = StoredCorpus.of([Row.of(part) for part in parts]), Corpus.join(parts)
    for name in ("words", "sources", "metadata"):
        assert getattr(stored, name) == getattr(given, name)
        assert getattr(stored, name)[::-2] == getattr(given, name)[::-2]
        assert getattr(stored, name)[-1] == getattr(given, name)[-1]
    for name in ("sentence_bounds", "document_bounds", "word_types", "sentence_keys"):
        assert getattr(stored, name).tolist() == getattr(given, name).tolist()


def test_a_passages_key_follows_its_text_and_its_order():
    a, b = ["Ana", "left"], ["Bo"]
    keys = Passages(Corpus.from_documents([[a, b], [b, a], [a + b], [a, a], [a, b]]), True).keys
    assert keys[0] == keys[4]
    assert len(set(keys.tolist())) == 4


def test_rounds_are_bounded_keep_the_doubtful_and_cover_the_pool(project, play, narrow):
    looks, pool = [], project.pool
    project.configure({"audit.share": 0})
    assert len(pool.words) > 2 * BOUND
    play(project, "60w")
    asked = [{one.sentence for one in play(project, "5w", spy(looks))} for _ in range(9)]
    assert len(looks) == len(asked)
    slack = project.status().words_labelled + 2 * Passages(pool, True).sizes.max()
    assert max(len(pool.words_of(np.array([*look]))) for look in looks) < BOUND + slack
    for look, gone, following in zip(looks, asked, looks[1:], strict=False):
        doubtful = sorted(look.keys() - gone, key=look.get)[-5:]
        assert following.keys() >= set(doubtful)
    assert set().union(*looks, project._history.touched.tolist()) == set(range(len(pool)))


def test_a_round_depends_on_the_log_alone(project, play, narrow, tmp_path):
    for _ in range(4):
        play(project, "30w")
    shutil.copytree(project.path, tmp_path / "copy", ignore=shutil.ignore_patterns("cache"))
    assert seqal.Project.open(tmp_path / "copy").ask("30w") == project.ask("30w")


@pytest.mark.parametrize("strategy", ["auto", "random", "find:PER"])
def test_bounded_rounds_get_through_every_word(new_project, small, play, narrow, strategy):
    project = new_project(settings={"training.steps": 5})
    while play(project, "350w", strategy):
        pass
    assert project.status().words_labelled == len(small.corpus.words)


def test_the_least_recently_used_shards_go_first(tmp_path):
    cache, keys = FeatureCache(100, tmp_path / KEY), np.arange(3)
    for key in keys:
        cache.put(key[None], np.array([10]), np.zeros((10, 100), np.int8))
    for key in (1, 2, 0):
        cache.locate(np.array([key]))
    (abandoned := tmp_path / KEY / f".{'a' * 12}.partial").touch()
    os.utime(abandoned, (0, 0))
    (being_written := tmp_path / KEY / f".{'b' * 12}.partial").touch()
    trim(tmp_path, 2500)
    assert cache.holds(keys).tolist() == [True, False, True]
    assert (abandoned.exists(), being_written.exists()) == (False, True)


def test_trimming_leaves_other_files(tmp_path):
    names = ["video.partial", "db.shard", f".{'a' * 12}.partial", f"{'a' * 32}.shard"]
    theirs = [tmp_path / "downloads" / name for name in names]
    theirs += [tmp_path / KEY / name for name in names[:2]]
    for path in theirs:
        path.parent.mkdir(exist_ok=True)
        path.write_text("x")
        os.utime(path, (0, 0))
    trim(tmp_path, 0)
    assert all(path.exists() for path in theirs)


def test_a_round_outlives_a_folder_that_cannot_be_trimmed(project, monkeypatch, caplog):
    (closed := project.path / "cache" / KEY).mkdir(parents=True)
    real = os.scandir

    def scandir(folder):
        if str(folder) == str(closed):
            raise PermissionError(13, "Permission denied")
        return real(folder)

    monkeypatch.setattr(os, "scandir", scandir)
    assert project.ask("20w")
    assert f"{closed}: Permission denied" in caplog.text


def test_a_round_outlives_the_eviction_of_its_features(project, play, tmp_path, monkeypatch):
    play(project)
    shutil.copytree(project.path, tmp_path / "copy")
    expected, real = project.ask("30w"), FeatureCache.read

    def read_after_eviction(self, *places):
        trim(tmp_path / "copy" / "cache", 0)
        return real(self, *places)

    monkeypatch.setattr(FeatureCache, "read", read_after_eviction)
    assert seqal.Project.open(tmp_path / "copy").ask("30w") == expected


def test_a_tiny_cache_is_kept_to_and_changes_nothing(new_project, play):
    roomy, cramped = new_project("roomy"), new_project("cramped", settings={"cache.max_gb": 1e-4})
    for _ in range(2):
        assert play(cramped) == play(roomy)
        assert sum(path.stat().st_size for path in shards(cramped)) <= 1e5
    assert sum(path.stat().st_size for path in shards(roomy)) > 1e5


def test_encode_stops_at_the_limit_with_what_rounds_need_first(large, cli, encoded):
    project = large(settings={"audit.share": 0})
    width = all_features(large("other")).shape[1]
    project.configure({"cache.max_gb": 30_000 * width / 1e9})
    said = cli("encode", project.path).out
    assert f"of {len(project.pool.words):,} words, and stopped" in said
    assert 29_000 < int(said.split()[1].replace(",", "")) <= 30_000
    assert sum(path.stat().st_size for path in shards(project)) <= 30_000 * width
    encoded.clear()
    assert cli("encode", project.path).out == said
    assert project.ask("10min")
    assert not encoded


def test_encoding_resumes_after_a_kill(large, encoded):
    killed, whole = large("killed"), large("whole")
    command = [sys.executable, "-c", ENCODE_AND_HANG, killed.path]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as worker:
        assert worker.stdout.readline()
        worker.kill()
    words = len(killed.pool.words)
    assert killed.encode() == words
    assert 0 < sum(encoded) < words - 25_000
    assert np.array_equal(all_features(killed), all_features(whole))


def test_a_repeated_passage_is_encoded_once(new_project, small, encoded):
    project = new_project(pool=[small, small, small])
    assert project.encode() == 3 * len(small.corpus.words)
    assert sum(encoded) == len(small.corpus.words)


@pytest.fixture
def background(monkeypatch):
    """Ask a round with prefetching on, and give the process that follows it."""
    monkeypatch.setattr(prefetching, "IDLE_S", 0)

    def after_asking(project):
        with monkeypatch.context() as patch:
            patch.delenv("SEQAL_PREFETCH")
            project.ask("10min")
        project._prefetcher._timer.join()
        return project._prefetcher._process

    return after_asking


def test_the_next_round_is_encoded_in_the_background(large, background, encoded):
    helped, alone = large("helped"), large("alone")
    assert background(helped).wait(300) == 0
    encoded.clear()
    questions = helped.ask("10min")
    assert not encoded
    alone.ask("10min")
    assert alone.ask("10min") == questions


def test_the_background_gives_way_to_a_round_and_ends_with_its_parent(large, background):
    project = large()
    worker = background(project)
    project.ask("1q", "random")
    assert worker.poll() not in (None, 0)
    project._prefetcher._timer.join()
    worker, before = project._prefetcher._process, shards(project)
    worker.stdin.close()  # As the system does when the parent dies.
    worker.wait(300)
    assert shards(project) == before


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        (["status"], {"torch", "scipy", "seqal.formats"}),
        (["answer", "batch.jsonl"], {"torch", "scipy"}),
        (["query", "--budget", "5min", "--out", "next.jsonl"], {"transformers", "py3langid"}),
    ],
)
def test_commands_import_only_what_they_need(project, play, tmp_path, command, unwanted):
    seqal.write_batch(project, tmp_path / "batch.jsonl", "5q")
    play(project)
    name, *rest = command
    arguments = [sys.executable, "-X", "importtime", "-m", "seqal", name, project.path, *rest]
    run = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "seqal.store.history" in imported
    assert not imported & unwanted
