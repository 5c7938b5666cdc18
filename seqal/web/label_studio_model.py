"""The model behind the backend: retrained in the background, and asked for predictions."""

import logging
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from seqal.corpus import Corpus, bounds_of
from seqal.errors import SeqalError
from seqal.files import StrPath
from seqal.formats.batches.label_studio import region
from seqal.formats.records import Record
from seqal.tagset import Span
from seqal.web.label_studio_config import LabelingConfig
from seqal.web.label_studio_project import ServedProject, TaskText

if TYPE_CHECKING:
    from seqal.models.beliefs import Beliefs
    from seqal.models.tagger import Tagger

logger = logging.getLogger("seqal")


@dataclass(frozen=True)
class Model:
    """Label Studio predicts a task again only under a new `version`."""

    version: str = "seqal-untrained"
    tagger: Tagger | None = None

    def predict(self, tasks: Sequence[TaskText | None], config: LabelingConfig) -> list[Record]:
        """One prediction for each task. None gets an empty one."""
        found = [{"model_version": self.version, "result": [], "score": 0.0} for _ in tasks]
        texts = {number: task for number, task in enumerate(tasks) if task}
        if self.tagger and texts:
            beliefs = self.tagger.beliefs(Corpus.join([task.corpus for task in texts.values()]))
            parts = beliefs.split(bounds_of(len(task.words) for task in texts.values()))
            for (number, task), part in zip(texts.items(), parts, strict=True):
                found[number] |= _prediction(task, part, config)
        return found


def _prediction(task: TaskText, beliefs: Beliefs, config: LabelingConfig) -> Record:
    result = []
    for first, stop, label, confidence in beliefs.spans():
        name = config.spelling(label)
        if name and first < task.asked.stop and task.asked.start < stop:
            span = Span(task.words[first][0], task.words[stop - 1][1], name)
            marked = region(task.text, span, config.from_name, config.to_name)
            result.append(marked | {"score": confidence})
    # Label Studio shows the lowest score first, so this is the chance of the least sure word.
    return {"result": result, "score": 1 - float(beliefs.uncertainties[task.asked].max())}


class Trainer:
    """It has a project object of its own, since one holds its lock while it trains."""

    def __init__(self, folder: StrPath) -> None:
        self.model = Model()
        self._project = ServedProject(folder)
        self._learned: object = None
        self._wanted, self._stopped = threading.Event(), False
        self._thread = threading.Thread(target=self._run, name="seqal-trainer", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        """Retrain soon if there is anything new. Calls during one training lead to one more."""
        self._wanted.set()

    def stop(self) -> None:
        self._stopped = True
        self.wake()
        self._thread.join()

    def train(self) -> None:
        """A failure leaves the last model in place."""
        try:
            events, state = self._project.progress()
            if state == self._learned:
                return
            model = Model()
            if self._project.can_train():
                tagger = self._project.train()
                tagger.tag([["."]])  # The encoder loads here, and not in a request.
                model = Model(f"seqal-{events}", tagger)
            self.model, self._learned = model, state
        except Exception as error:
            known = isinstance(error, SeqalError | OSError)
            logger.error("Training failed, and will be tried again: %s", error, exc_info=not known)

    def _run(self) -> None:
        while self._wanted.wait():
            self._wanted.clear()
            if self._stopped:
                return
            self.train()
