"""The map on a real Ray cluster of two nodes, which uses the loopback interface alone."""

import os
import pickle
import shutil
import signal
import socket
import sys
import tempfile
import time
from itertools import count, islice
from pathlib import Path

import numpy as np
import pytest
import torch

import seqal
from seqal.errors import ConfigError, InputError
from seqal.formats.streaming import reader
from seqal.models.cached import CachedFeaturizer
from seqal.models.hub import encoder_folder
from seqal.models.sending import Encoding
from seqal.spread import cluster as on_ray
from seqal.spread import workers
from seqal.spread.cluster import ClusterError
from seqal.spread.luggage import Carried

LOOPBACK = "127.0.0.1"

pytestmark = pytest.mark.skipif(sys.version_info >= (3, 15), reason="Ray has no build for it yet")


@pytest.fixture(scope="module", autouse=True)
def ray():
    """Ray, kept from contacting any other address. It reads these settings as it is imported."""
    with pytest.MonkeyPatch.context() as patch:
        # Without this, Ray finds its own address by the route to a public name server.
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("OMP_NUM_THREADS", "1")
        patch.setenv("PYTHONPATH", str(Path(seqal.__file__).parent.parent))
        import ray
        from ray._private import node, ray_constants

        assert not ray_constants.ENABLE_RAY_CLUSTER
        # Even with no dashboard and no reporting, this server asks cloud metadata addresses.
        patch.setattr(node.Node, "start_api_server", lambda *_, **__: None)
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        yield ray
        torch.set_num_threads(threads)


@pytest.fixture(scope="module")
def cluster(ray):
    from ray.cluster_utils import Cluster

    # The path of a socket has to be short, which pytest's folders are not.
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_TMPDIR", folder)
        patch.setenv("TMPDIR", folder)
        patch.setenv("HF_HUB_OFFLINE", "1")
        # Ray's own agents use parts of asyncio that are deprecated.
        warnings = os.environ["PYTHONWARNINGS"]
        patch.setenv("PYTHONWARNINGS", f"{warnings},ignore:'asyncio.:DeprecationWarning")
        nodes = Cluster(enable_token_auth=False)
        try:
            nodes.add_node(node_ip_address=LOOPBACK, include_dashboard=False, no_monitor=True)
            nodes.add_node(node_ip_address=LOOPBACK)
            yield nodes
        finally:
            ray.shutdown()
            nodes.shutdown()


@pytest.fixture
def address(ray, cluster):
    """Already joined, so that the tests share workers and those load torch only once."""
    if not ray.is_initialized():
        ray.init(cluster.address)
    return cluster.address


@pytest.fixture
def spread(address):
    with workers(address) as spread:
        yield spread


def dying_once(work, mark):
    """The first worker to come to its second item is killed."""
    done = []

    def mortal(item):
        if done and not mark.exists():
            mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        done.append(None)
        return work(item)

    return mortal


def test_joining_and_leaving(ray, cluster, monkeypatch):
    ray.shutdown()
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "1")
    with workers(cluster.address) as spread:
        assert os.environ["RAY_USAGE_STATS_ENABLED"] == "0"
        assert list(spread(abs, [-1, -2])) == [1, 2]
    assert not ray.is_initialized()


def test_unusable_addresses(ray, cli):
    ray.shutdown()
    with socket.socket() as closed:
        closed.bind((LOOPBACK, 0))
        address = f"{LOOPBACK}:{closed.getsockname()[1]}"
        error = cli("tag", "model", "in.conll", "--ray", address, code=1).err
    assert f"cannot join a Ray cluster at {address}" in error
    assert "give HOST:PORT" in cli("tag", "model", "in.conll", "--ray", "local", code=1).err


def test_results_are_in_order_and_few_items_are_taken_ahead(spread):
    endless = count()
    assert list(islice(spread(lambda n: n * n, endless), 30)) == [n * n for n in range(30)]
    assert next(endless) < 30 + 2 * on_ray.AHEAD


def test_both_nodes_work_and_each_worker_keeps_its_work(ray, spread, tmp_path):
    seen = []

    def meet(item):
        # Neither node can go on until the other has begun.
        node = ray.get_runtime_context().get_node_id()
        (tmp_path / node).touch()
        while len(list(tmp_path.iterdir())) < 2:
            time.sleep(0.02)
        seen.append(item)
        return node, len(seen)

    nodes, counts = zip(*spread(meet, range(12)), strict=True)
    assert len(set(nodes)) == 2
    assert counts.count(1) < 6


def test_files_travel_with_the_work_and_go_with_it(spread, tmp_path):
    (tmp_path / "sent" / "deep").mkdir(parents=True)
    (tmp_path / "sent" / "deep" / "file").write_text("here")
    folder = Carried(tmp_path / "sent")
    shutil.rmtree(tmp_path / "sent")
    ((text, copy),) = spread(lambda name: ((folder / name).read_text(), folder), ["deep/file"])
    assert text == "here"
    assert not copy.exists()


def test_a_workers_error_arrives_as_it_was_raised(spread):
    with pytest.raises(InputError) as caught:
        list(spread(seqal.read, ["missing.conll"]))
    assert caught.value.faults == ("missing.conll: there is no such file; check the path",)


def test_another_version_is_refused(spread, monkeypatch):
    monkeypatch.setattr(on_ray, "own_code", lambda: "another")
    with pytest.raises(ClusterError, match=f"node {LOOPBACK} has another version of seqal"):
        list(spread(abs, [1]))


def test_work_that_always_kills_its_worker(spread, monkeypatch):
    monkeypatch.setattr(on_ray, "RETRIES", 1)
    with pytest.raises(ClusterError, match="died 2 times"):
        list(spread(os._exit, [1]))


def test_encoding_survives_a_killed_worker(spread, model, small, tmp_path):
    featurizer = model.featurizer
    passages = [[words] for words in small.corpus]
    shards = [passages[n : n + 25] for n in range(0, len(passages), 25)]
    expected = list(map(featurizer, shards))
    assert "encoder" in vars(featurizer)
    assert "encoder" not in vars(pickle.loads(pickle.dumps(Encoding(featurizer))).featurizer)
    found = list(spread(dying_once(Encoding(featurizer), tmp_path / "died"), shards))
    assert (tmp_path / "died").exists()
    assert np.array_equal(np.concatenate(found), np.concatenate(expected))


def test_encoding_a_project(address, new_project, play, cli, monkeypatch):
    here, there = new_project("here"), new_project("there")
    for project in (here, there):
        play(project)
        for shard in project.path.glob("cache/*/*"):
            shard.unlink()
    play(here)
    monkeypatch.delattr(CachedFeaturizer, "__call__")
    cli("encode", there.path, "--ray", address)
    play(there)
    assert there.export().tags == here.export().tags


def test_tagging(address, model, small, cli, monkeypatch):
    monkeypatch.setattr(reader, "PART_SIZE", 3000)
    model.save("model")
    seqal.write(small, "in.conll")
    expected = cli("tag", "model", "in.conll").out
    assert "B-PER" in expected
    monkeypatch.delattr(type(model), "tag_corpus")
    assert cli("tag", "model", "in.conll", "--ray", address).out == expected


def test_simulating(address, small, separate, tiny, model, tmp_path, monkeypatch):
    shutil.copytree(encoder_folder(model.config.encoder), tmp_path / "encoder")
    (tmp_path / "mine.py").write_text(
        "import dataclasses\n"
        "from seqal.selection.strategies import RANDOM\n"
        "Mine = dataclasses.replace(RANDOM, name='mine', score=lambda *given: RANDOM.score(*given))"
    )
    # The workers have another working directory, so they cannot see these two.
    monkeypatch.chdir(tmp_path)

    def simulate(out, **options):
        results = seqal.simulate(
            small,
            separate,
            out,
            strategies=["auto", "mine.py:Mine"],
            budgets=["150w"],
            seeds=1,
            settings=tiny | {"encoder.name": "encoder"},
            **options,
        )
        for run in results["runs"]:
            del run["points"][0]["wait_s"]
        return results["full"], results["runs"]

    assert simulate("there", ray=address) == simulate("here")
    assert not (tmp_path / "there" / "cache").exists()
    with pytest.raises(ConfigError, match="drop --labeler or --ray"):
        simulate("refused", ray=address, labelers=["list.txt"])
