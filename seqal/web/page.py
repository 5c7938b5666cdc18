"""The page's server. Each handler parses, makes one call, and replies."""

import hashlib
import json
import mimetypes
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import Depends, FastAPI, HTTPException, Query, Request, Response
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, ConfigDict, Field

from seqal.corpus import MAX_SENTENCE_LENGTH
from seqal.errors import ProjectError
from seqal.files import StrPath, write_text
from seqal.project.browsing import Browser
from seqal.project.desk import Desk
from seqal.project.machines import GUIDELINES
from seqal.questions import DEFAULT_ANNOTATOR, Reply
from seqal.web.guard import Tokens
from seqal.web.hosting import new_app
from seqal.web.trainer import Trainer

MAX_REQUEST_BYTES = 1_000_000
MAX_NAME_LENGTH = 100

Short = Annotated[str, Field(min_length=1, max_length=MAX_NAME_LENGTH)]
Skip = Annotated[int, Query(ge=0, le=10**9)]


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Holding(_Body):
    held: Annotated[list[Short], Field(max_length=5000)] = []


class Answering(_Body):
    key: Short
    question: Short | None = None
    sentence: int
    tags: Annotated[
        list[Annotated[str, Field(max_length=1000)]], Field(max_length=MAX_SENTENCE_LENGTH)
    ]
    origin: Literal["typed", "accepted", "unsure", "adjudicated"] = "typed"
    verdict: bool | None = None
    is_first: bool = False
    seconds: Annotated[float, Field(gt=0, le=86_400)] | None = None


class Undoing(_Body):
    key: Short


class Naming(_Body):
    name: Short


class Trying(_Body):
    text: Annotated[str, Field(max_length=5000)]


class Rewriting(_Body):
    before: Annotated[str, Field(max_length=100_000)]
    text: Annotated[str, Field(max_length=100_000)]


def _annotator(
    request: Request,
    name: Annotated[str, Query(max_length=MAX_NAME_LENGTH)] = "",
    project: str = "",
) -> str:
    """A token's holder cannot go by another name."""
    if project not in ("", request.app.state.identity):
        raise HTTPException(409, "the server now has another project; open its link in a new tab")
    return str(request.state.holder or name.strip() or DEFAULT_ANNOTATOR)


Who = Annotated[str, Depends(_annotator)]


def _reply(**fields: Any) -> Response:
    return Response(json.dumps(fields, default=vars), media_type="application/json")


def make_page(
    folder: StrPath,
    tokens: Tokens | None = None,
    strategy: str = "auto",
    labelers: Sequence[str] = (),
) -> FastAPI:
    # A slow view holds its own project's lock, and so never holds up an answer.
    desk, cards, views = Desk(folder, strategy=strategy), Browser(folder), Browser(folder)
    identity = hashlib.sha256(repr(desk.pool.words[:1000]).encode() + bytes(desk.path.resolve()))

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        app.state.trainer = Trainer(desk, strategy, labelers)
        try:
            yield
        finally:
            app.state.trainer.stop()
            desk.close()

    app = new_app(tokens, MAX_REQUEST_BYTES)
    app.router.lifespan_context, app.state.identity = lifespan, identity.hexdigest()[:16]

    def state(who: str) -> dict[str, Any]:
        tagset, trainer = cards.tagset, app.state.trainer
        return {
            "project": desk.path.resolve().name,
            "identity": app.state.identity,
            "annotator": who,
            "can_rename": tokens is None,
            "labels": tagset.labels,
            "scheme": tagset.scheme,
            "idle_s": desk.config.page.idle_s,
            "lease_s": desk.config.page.lease_s,
            "answers_ranked": desk.ranking.answers if trainer.has_ranked else None,
            "fault": trainer.fault,
        }

    @app.post("/api/state")
    def renew(who: Who, body: Holding) -> Response:
        return _reply(answered=desk.renew(who, body.held), **state(who))

    @app.post("/api/next")
    def next_question(who: Who, body: Holding) -> Response:
        question = desk.lease(who, set(body.held))
        return _reply(card=question and cards.card(question, who), **state(who))

    @app.post("/api/answer")
    def answer(who: Who, body: Answering) -> Response:
        place = body.question or f"sentence {body.sentence}"
        reply = Reply(place, **body.model_dump(exclude={"is_first"}))
        return _reply(**vars(desk.take(reply, who, body.is_first)))

    @app.post("/api/undo")
    def undo(_: Who, body: Undoing) -> Response:
        desk.take_back(body.key)
        return _reply()

    @app.post("/api/labels")
    def add_label(who: Who, body: Naming) -> Response:
        desk.add_label(body.name.strip())
        return _reply(**state(who))

    @app.get("/api/progress")
    def progress() -> Response:
        now = views.status()
        return _reply(summary=now.summary(), measure=now.measure, **now.to_dict())

    @app.get("/api/history")
    def history(who: Who, skip: Skip = 0) -> Response:
        total, found = views.answered_by(who, skip)
        return _reply(total=total, cards=found)

    @app.get("/api/search")
    def search(text: Annotated[str, Query(max_length=500)], skip: Skip = 0) -> Response:
        total, found = views.search(text, skip)
        return _reply(total=total, cards=found)

    @app.get("/api/disputes")
    def disputes() -> Response:
        agreement, total, found = views.disputes()
        rows = {
            label: [one.f1, one.predicted + one.support] for label, one in agreement.labels.items()
        }
        return _reply(agreement=rows, total=total, cards=found)

    @app.get("/api/guidelines")
    def read_guidelines() -> Response:
        return _reply(text=desk.guidelines)

    @app.post("/api/guidelines")
    def write_guidelines(_: Who, body: Rewriting) -> Response:
        if body.before != desk.guidelines:
            raise ProjectError("someone has changed the guidelines; copy your text, and reload")
        write_text(desk.path / GUIDELINES, body.text)
        return _reply()

    @app.post("/api/try")
    def try_model(body: Trying) -> Response:
        return _reply(entities=app.state.trainer.predict(body.text))

    # Windows may have scripts down as plain text, which browsers then refuse to run.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/", StaticFiles(directory=Path(__file__).parent / "static", html=True))
    return app
