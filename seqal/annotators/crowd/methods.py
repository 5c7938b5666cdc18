"""Choosing a method by name, for votes or for a file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from seqal.annotators.crowd.bootstrap import Teacher, bootstrap
from seqal.annotators.crowd.result import Aggregate
from seqal.annotators.crowd.votes import Votes
from seqal.annotators.crowd.voting import dawid_skene, majority, sequence
from seqal.config import ConfigSource, load_config
from seqal.errors import ConfigError, quote, suggest
from seqal.files import StrPath
from seqal.formats.crowd import read_crowd

_FROM_VOTES_ALONE = {"majority": majority, "dawid-skene": dawid_skene, "sequence": sequence}
METHODS = (*_FROM_VOTES_ALONE, "bootstrap")


def aggregate(votes: Votes, method: str, teacher: Teacher | None = None) -> Aggregate:
    """One tag for each voted word. Only "bootstrap" uses the `teacher`."""
    _check_name(method)
    if method in _FROM_VOTES_ALONE:
        return _FROM_VOTES_ALONE[method](votes)
    if teacher is None:
        raise ConfigError("the bootstrap method trains a model; give a teacher, or use sequence")
    return bootstrap(votes, teacher)


def aggregate_file(
    path: StrPath,
    method: str | None = None,
    config: ConfigSource = "default",
    settings: Mapping[str, Any] | None = None,
    *,
    format: str | None = None,
    encoding: str = "utf-8",
    cache: StrPath | None = None,
) -> Aggregate:
    """Aggregate a column file with the word and then one column a worker; by default, by bootstrap.

    `config` and `settings` describe the model that bootstrap trains. `cache` keeps its features.
    """
    method, settled = method or "bootstrap", load_config(config, settings)
    _check_name(method)
    file = read_crowd(path, format=format, encoding=encoding)
    votes = Votes.from_answers(file.corpus, file.tagset, file.answers, workers=file.workers)
    if method in _FROM_VOTES_ALONE:
        return aggregate(votes, method)
    from seqal.annotators.crowd.teacher import teacher_for  # It loads torch.

    teacher = teacher_for(file.corpus, settled, Path(cache) if cache else None)
    return aggregate(votes, method, teacher)


def _check_name(method: str) -> None:
    if method not in METHODS:
        raise ConfigError(f"{quote(method)} is not a way to aggregate; {suggest(method, METHODS)}")
