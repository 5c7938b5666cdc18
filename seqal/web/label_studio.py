"""A project as Label Studio's ML backend."""

import json
import logging
import os
import socket
import threading
from dataclasses import replace
from pathlib import Path
from typing import Self

from pydantic import BaseModel, Field

from seqal.errors import InputError, SeqalError, StoreError, listed
from seqal.files import StrPath, is_occupied
from seqal.formats.batches.label_studio import work_of
from seqal.formats.reading import Reading, tell
from seqal.formats.records import BadRecordError, Record, inner
from seqal.web.guard import Tokens, is_loopback
from seqal.web.hosting import listen, new_app
from seqal.web.label_studio_config import LabelingConfig
from seqal.web.label_studio_model import Trainer
from seqal.web.label_studio_project import ServedProject, TaskText

logger = logging.getLogger("seqal")

MAX_BYTES = 32_000_000
REFUSED = "refused-annotations.jsonl"
_USER = "label-studio"
_NEW_WORK = ("ANNOTATION_CREATED", "ANNOTATIONS_CREATED", "ANNOTATION_UPDATED")


class Setup(BaseModel):
    config: str | None = Field(None, alias="schema")


class Predict(BaseModel):
    tasks: list[Record]
    label_config: str | None = None


class StudioProject(BaseModel):
    created_at: str = ""
    label_config: str | None = None


class Event(BaseModel):
    action: str
    project: StudioProject = StudioProject()
    annotation: Record | list[Record] = []
    task: Record | list[Record] = []
    annotations: list[Record] = []

    def name_of(self, annotation: Record) -> str:
        """Another installation counts from 1 too, but made its project at another time."""
        return f"label-studio:{self.project.created_at}:{annotation.get('id')}"


class Backend:
    """It trains once when it is made, and in the background inside a `with` block."""

    def __init__(self, folder: StrPath, host: str = "127.0.0.1") -> None:
        self._project, self._trainer = ServedProject(folder), Trainer(folder)
        self._host, self._config = host, LabelingConfig()
        self._tokens = None if is_loopback(host) else Tokens(Path(folder))
        self._refused, self._refusing = Path(folder) / REFUSED, threading.Lock()
        if is_occupied(self._refused):
            logger.warning(f"{self._refused} lists annotations that were not taken.")
        self._project.index_pool()
        self._trainer.train()
        self.app = new_app(self._tokens, MAX_BYTES)
        for path in ("/", "/health"):
            self.app.get(path)(self.health)
        for handler in (self.setup, self.predict, self.webhook):
            self.app.post(f"/{handler.__name__}")(handler)

    def __enter__(self) -> Self:
        self._trainer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._trainer.stop()

    def listen(self, port: int) -> tuple[socket.socket, str]:
        """Any token is in the address, as that is all that Label Studio copies to its webhook."""
        listener, address = listen(self._host, port)
        if self._tokens:
            address = address.replace("//", f"//{_USER}:{self._tokens.of(_USER)}@")
        return listener, address

    async def health(self) -> Record:
        return {
            "status": "UP",
            "model_class": "seqal",
            "model_version": self._trainer.model.version,
        }

    def setup(self, request: Setup) -> Record:
        """Label Studio calls this before each prediction."""
        try:
            config = self._config_in(request.config)
        except SeqalError as error:
            logger.warning("%s", error)  # Label Studio shows only the status.
            raise
        if config != self._config:
            self._compare_labels(config)
        self._config = config
        self._trainer.wake()  # Answers may have come by another way.
        return {"model_version": self._trainer.model.version}

    def predict(self, request: Predict) -> Record:
        model, config = self._trainer.model, self._config_in(request.label_config)
        texts = [self._text_of(task, config) for task in request.tasks]
        return {"results": model.predict(texts, config), "model_version": model.version}

    def webhook(self, event: Event) -> Record:
        """Label Studio never sends an event again, so what cannot be taken is kept in a file."""
        try:
            if event.action in _NEW_WORK:
                self._take_all(event)
            elif event.action == "ANNOTATIONS_DELETED":
                self._forget(event)
        finally:
            self._trainer.wake()
        return {"status": "ok"}

    def _config_in(self, xml: str | None) -> LabelingConfig:
        return LabelingConfig.parse(xml) if xml else self._config

    def _compare_labels(self, config: LabelingConfig) -> None:
        spellings = {label: config.spelling(label) for label in self._project.tagset.labels}
        if absent := [label for label, spelling in spellings.items() if not spelling]:
            logger.warning(
                f"The labeling config lacks {listed(absent)}, so such entities will be answered "
                "as none; add them to it."
            )
        if unknown := [label for label in config.labels if label not in spellings.values()]:
            logger.warning(
                f"The project lacks {listed(unknown)}, so annotations with them will be refused; "
                "add them with `seqal labels add`."
            )

    def _text_of(self, task: Record, config: LabelingConfig) -> TaskText | None:
        try:
            return self._project.to_predict(inner(task, "data"), config)
        except (BadRecordError, InputError) as error:
            logger.warning("Label Studio, task %s has no prediction: %s", task.get("id"), error)
            return None

    def _take_all(self, event: Event) -> None:
        annotations, tasks = _as_list(event.annotation), _as_list(event.task)
        if not annotations or len(annotations) != len(tasks):
            problem = "an event lacks its annotation or task; turn on the webhook's Send payload"
            raise InputError(self._refuse(event.model_dump(), problem))
        errors, problems = [], []
        for annotation, task in zip(annotations, tasks, strict=True):
            try:
                self._take(event, task, annotation)
            except (BadRecordError, SeqalError) as error:
                errors.append(error)
                problems.append(self._refuse(task | {"annotations": [annotation]}, str(error)))
        if errors:
            kind = StoreError if isinstance(errors[0], StoreError) else InputError
            raise kind(problems[0])

    def _take(self, event: Event, task: Record, annotation: Record) -> None:
        reading = Reading(Path(f"Label Studio, task {task.get('id')}"))
        work = work_of(reading, task, annotation)
        if annotation.get("id") is None:
            raise BadRecordError('the annotation has no "id"; send it as Label Studio does')
        if work.state == "copied":
            raise BadRecordError("it is a copy of a prediction; open it, check it and update it")
        config = self._config_in(event.project.label_config)
        self._project.take(event.name_of(annotation), replace(work, place="the annotation"), config)
        tell(reading.notes.lines(reading.path))

    def _forget(self, event: Event) -> None:
        try:
            self._project.withdraw(set(map(event.name_of, event.annotations)))
        except StoreError as error:
            raise StoreError(self._refuse({"deleted": event.annotations}, str(error))) from None

    def _refuse(self, task: Record, problem: str) -> str:
        """Report it, and keep it in the form of an export."""
        place = f"Label Studio, task {task['id']}" if "id" in task else "Label Studio"
        logger.error("%s: not taken, and kept in %s: %s", place, self._refused, problem)
        with self._refusing, self._refused.open("a", encoding="utf-8") as file:
            file.write(json.dumps({"problem": problem} | task) + "\n")
            file.flush()
            os.fsync(file.fileno())
        return f"{place}: {problem}"


def _as_list(value: Record | list[Record]) -> list[Record]:
    return value if isinstance(value, list) else [value]
