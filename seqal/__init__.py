"""Active learning for sequence labeling.

Names are imported when first used, so that `import seqal` and `seqal --help` are quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from seqal.annotators.crowd import aggregate_file as aggregate_file
    from seqal.batching import read_batch as read_batch
    from seqal.batching import write_batch as write_batch
    from seqal.batching import write_disputes as write_disputes
    from seqal.batching import write_review as write_review
    from seqal.corpus import Corpus as Corpus
    from seqal.errors import SeqalError as SeqalError
    from seqal.formats import convert as convert
    from seqal.formats import read as read
    from seqal.formats import to_dataset as to_dataset
    from seqal.formats import write as write
    from seqal.models.api import load as load
    from seqal.models.api import train as train
    from seqal.models.shift import estimate_shift as estimate_shift
    from seqal.models.tagging_files import tag_file as tag_file
    from seqal.progress import show_progress as show_progress
    from seqal.project import Project as Project
    from seqal.project.adapting import adapt as adapt
    from seqal.questions import Question as Question
    from seqal.questions import Reply as Reply
    from seqal.reporting import write_report as write_report
    from seqal.selection.strategy import Strategy as Strategy
    from seqal.simulation.experiment import simulate as simulate
    from seqal.simulation.policy import train_policy as train_policy
    from seqal.tagged import TaggedCorpus as TaggedCorpus

_HOMES = {
    "Corpus": "corpus",
    "Project": "project",
    "Question": "questions",
    "Reply": "questions",
    "SeqalError": "errors",
    "Strategy": "selection.strategy",
    "TaggedCorpus": "tagged",
    "adapt": "project.adapting",
    "aggregate_file": "annotators.crowd",
    "convert": "formats",
    "estimate_shift": "models.shift",
    "load": "models.api",
    "read": "formats",
    "read_batch": "batching",
    "show_progress": "progress",
    "simulate": "simulation.experiment",
    "tag_file": "models.tagging_files",
    "to_dataset": "formats",
    "train": "models.api",
    "train_policy": "simulation.policy",
    "write": "formats",
    "write_batch": "batching",
    "write_disputes": "batching",
    "write_report": "reporting",
    "write_review": "batching",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'seqal' has no attribute {name!r}")
    return getattr(import_module(f"seqal.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
