"""The map on a Ray cluster. Ray is imported only once it is asked for."""

import logging
import os
import shutil
import socket
import sys
import tempfile
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from pickle import PicklingError
from typing import Any
from urllib.parse import urlsplit

from seqal.errors import SeqalError, quote
from seqal.spread import Map
from seqal.spread.version import own_code

RETRIES = 3
# Each worker has one item in hand and one waiting.
AHEAD = 2
_FIRST_PYTHON_WITHOUT_RAY = 3, 15
_CONNECT_SECONDS = 5
_CLEARING_SECONDS = 30


class ClusterError(SeqalError):
    """A Ray cluster that cannot be reached, or cannot do the work."""


@contextmanager
def connected(address: str) -> Iterator[Map]:
    """A connection that the caller has already made is used as it is, and left open."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    # Ray would otherwise try for minutes where something other than Ray is listening.
    os.environ.setdefault("RAY_gcs_server_port_wait_time_s", "1")
    os.environ.setdefault("RAY_py_gcs_connect_timeout_s", str(_CONNECT_SECONDS))
    try:
        import ray
    except ImportError:
        raise ClusterError(_how_to_get_ray()) from None
    if ray.is_initialized():
        yield _ray_map
        return
    try:
        if address != "auto":
            socket.create_connection(_host_and_port(address), _CONNECT_SECONDS).close()
        # Workers' output would land in the middle of a result on standard output.
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except (OSError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        ray.shutdown()
        raise ClusterError(
            f"cannot join a Ray cluster at {address} ({_first_line(error)}); "
            "check the address, and run this on one of the cluster's nodes"
        ) from None
    try:
        yield _ray_map
    finally:
        ray.shutdown()


def _how_to_get_ray() -> str:
    if sys.version_info >= _FIRST_PYTHON_WITHOUT_RAY:
        return (
            "Ray has no build for Python 3.15 or later yet; leave out --ray to work on this "
            "machine, or install seqal with its ray extra under Python 3.14"
        )
    return 'Ray is not installed; in seqal\'s folder, run: pip install -c constraints.txt ".[ray]"'


def _host_and_port(address: str) -> tuple[str, int]:
    parts = urlsplit(f"//{address}")
    if not (parts.hostname and address.rpartition(":")[2].isdecimal() and parts.port):
        raise ClusterError(f"{quote(address)} is not a Ray address; give HOST:PORT, or auto")
    return parts.hostname, parts.port


def _ray_map[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], /
) -> Iterator[Result]:
    import ray
    from ray.cloudpickle import dumps

    try:
        shared = ray.put(dumps(work))
    except (TypeError, PicklingError) as error:
        raise ClusterError(f"the work cannot be sent to Ray ({_first_line(error)})") from None
    resources = ray.cluster_resources()
    gpus = min(1, int(resources.get("GPU", 0)))
    most = AHEAD * max(1, int(resources.get("GPU" if gpus else "CPU", 0)))
    # With `max_calls` unset, Ray would end a GPU's worker after each item.
    task = ray.remote(num_gpus=gpus, max_retries=RETRIES, max_calls=0)(_task(own_code()))
    name = f"seqal-{uuid.uuid4().hex}"
    running: deque[Any] = deque()
    try:
        for item in items:
            # Inside a list, the work is fetched only by a worker that asks for it.
            running.append(task.remote(name, [shared], dumps(item)))
            if len(running) >= most:
                yield _result(running.popleft())
        while running:
            yield _result(running.popleft())
    finally:
        if ray.is_initialized():
            for unwanted in running:
                ray.cancel(unwanted)
            _remove_everywhere(name)


def _remove_everywhere(name: str) -> None:
    """Ray ends its workers without warning, so they cannot clear up after themselves."""
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    def remove() -> None:
        shutil.rmtree(Path(tempfile.gettempdir(), name), ignore_errors=True)

    task = ray.remote(num_cpus=0)(remove)
    removals = [
        task.options(
            scheduling_strategy=NodeAffinitySchedulingStrategy(node["NodeID"], soft=False)
        ).remote()
        for node in ray.nodes()
        if node["Alive"]
    ]
    ray.wait(removals, num_returns=len(removals), timeout=_CLEARING_SECONDS)


def _task(code: str) -> Callable[[str, list[Any], bytes], tuple[str | None, Any]]:
    """A nested function travels whole, so it can speak for a node that has no seqal."""

    def seqal_task(name: str, shared: list[Any], item: bytes) -> tuple[str | None, Any]:
        import ray

        node = f"the Ray node {ray.util.get_node_ip_address()}"
        try:
            from seqal.spread import version, worker
        except ImportError as error:
            return f"{node} cannot import seqal ({error})", None
        if version.own_code() != code:
            return f"{node} has another version of seqal", None
        return None, worker.apply(name, lambda: ray.get(shared[0]), item)

    return seqal_task


def _result(reference: Any) -> Any:
    import ray
    from ray.exceptions import RayError, RayTaskError, WorkerCrashedError

    try:
        mismatch, result = ray.get(reference)
    except RayTaskError as error:
        if isinstance(error.cause, SeqalError):
            raise error.cause from None
        raise
    except WorkerCrashedError:
        raise ClusterError(
            f"a Ray worker died {RETRIES + 1} times on the same work; "
            "check the nodes' memory and Ray's logs"
        ) from None
    except RayError as error:
        raise ClusterError(f"Ray failed ({_first_line(error)}); check its logs") from None
    if mismatch:
        raise ClusterError(f"{mismatch}; install the same seqal as here on every node")
    return result


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]
