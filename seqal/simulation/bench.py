"""What the runs of one preset share, here or on a worker."""

import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from seqal.config import Config
from seqal.project import Project
from seqal.selection.budget import Budget, Costs
from seqal.selection.strategy import Strategy
from seqal.simulation.oracle import Crowd, Oracle
from seqal.simulation.run import Run, Schedule
from seqal.spread.luggage import Carried, node_folder, scratch_folder
from seqal.tagged import TaggedCorpus

type Job = Callable[[Bench], dict[str, Any]]


@dataclass(frozen=True)
class Bench:
    """`start` is the model that each run starts from, and `out` is where labelers keep accounts."""

    train: TaggedCorpus
    test: TaggedCorpus
    dev: TaggedCorpus | None
    config: Config
    start: Path | None
    cache: Path
    scratch: Path
    out: Path

    def __call__(self, job: Job) -> dict[str, Any]:
        return job(self)

    def __reduce__(self) -> tuple[Any, ...]:
        """On another machine it has copies of its files, and that machine's feature cache."""
        from seqal.models.sending import SentConfig, encoder_files

        config, start = self.config, self.start and Carried(self.start)
        files = {"selection.policy": config.selection.policy}
        if not start:
            files |= encoder_files(config)
            files |= {
                "words.vectors": config.words.vectors,
                "head.gazetteer": config.head.gazetteer,
            }
        sent, taught = (
            SentConfig(config, files),
            {path: Carried(path) for _, path in config.training_files},
        )
        return _arrived, (self.train, self.test, self.dev, sent, start, taught)

    def all_labels(self) -> dict[str, Any]:
        costs = Costs(self.train.corpus, self.config.effort, self.train.scheme)
        rows = enumerate(self.train.sentence_tags())
        with self._project(self.config.seed, labelled=self.train) as project:
            project.configure({"crowd.method": "latest"})
            scores = project.evaluate(self.test, whole_test=True)
            return {
                "f1": scores.f1,
                "words_labelled": project.status().words_labelled,
                "effort_s": round(sum(costs.of_answer("seconds", *row) for row in rows), 1),
                "labels": {label: one.f1 for label, one in scores.labels.items()},
            }

    def run(
        self,
        strategy: Strategy,
        seed: int,
        points: Mapping[str, Budget],
        schedule: Schedule,
        labelers: Sequence[object],
    ) -> dict[str, Any]:
        # The stopping rules see the audit if there is one, and the test set if not.
        sees_test = self.config.simulation.stopping and not self.config.audit.share
        with self._project(seed, test=self.test if sees_test else None) as project:
            has_crowd = self.config.simulation.workers
            oracle = (
                Crowd(self.train, project.config)
                if has_crowd
                else Oracle(self.train, self.config.tree)
            )
            run = Run(project, strategy, oracle, schedule, labelers)
            return {"points": list(run.points(points, self.test)), "stops": run.stops}

    @contextmanager
    def _project(self, seed: int, **tagged: Any) -> Iterator[Project]:
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            project = Project.create(
                folder,
                self.train.corpus,
                self.train.tagset.labels,
                scheme=self.train.scheme,
                dev=self.dev,
                warm_start=self.start,
                config=self.config,
                settings={"seed": seed},
                cache=self.cache,
                **tagged,
            )
            project.accounts = self.out
            project.encode()
            yield project


def _arrived(
    train: TaggedCorpus,
    test: TaggedCorpus,
    dev: TaggedCorpus | None,
    config: Config,
    start: Path | None,
    copies: Mapping[Path, Path],
) -> Bench:
    config, folder = config.with_training_files(lambda _, path: copies[path]), scratch_folder()
    return Bench(train, test, dev, config, start, node_folder() / "cache", folder, folder)
