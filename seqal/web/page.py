"""The page's server. Each handler parses, makes one call, and replies."""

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
from seqal.project.browsing import Browser, Dealer
from seqal.project.desk import Desk
from seqal.project.machines import GUIDELINES
from seqal.questions import DEFAULT_ANNOTATOR, Reply
from seqal.store.answers import folded
from seqal.web.guard import Tokens, name_in
from seqal.web.hosting import new_app
from seqal.web.trainer import Trainer

MAX_REQUEST_BYTES = 1_000_000
MAX_NAME_LENGTH = 100

Short = Annotated[str, Field(min_length=1, max_length=MAX_NAME_LENGTH)]
Skip = Annotated[int, Query(ge=0, le=10**9)]
Number = Annotated[int, Field(ge=0, le=10**15)]
Tags = Annotated[
    list[Annotated[str, Field(max_length=1000)]], Field(max_length=MAX_SENTENCE_LENGTH)
]


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Holding(_Body):
    held: Annotated[list[Short], Field(max_length=5000)] = []
    # The questions whose cards the page would like again, in case their labels have changed.
    shown: Annotated[list[Short], Field(max_length=20)] = []


class Answering(_Body):
    key: Short
    question: Short | None = None
    sentence: int
    tags: Tags
    seen: Number | None = None
    known: Tags | None = None
    prefilled: Tags | None = None
    origin: Literal["typed", "accepted", "unsure", "adjudicated"] = "typed"
    verdict: bool | None = None
    is_first: bool = False
    seconds: Annotated[float, Field(gt=0, le=86_400)] | None = None


class Undoing(_Body):
    key: Short


class Withdrawing(_Body):
    question: Short | None = None
    sentence: Number
    seen: Number
    is_ruling: bool = False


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
    tab: Annotated[str, Query(max_length=MAX_NAME_LENGTH)] = "",
    project: str = "",
) -> str:
    """A token's holder cannot go by another name. `tab` is whose the page was when it opened."""
    desk: Desk = request.app.state.desk
    if project not in ("", request.app.state.identity):
        raise HTTPException(409, "the server now has another project; open its link in a new tab")
    if holder := request.state.holder:
        if tab and folded(tab) != folded(holder):
            raise HTTPException(409, f"this browser now has {holder}'s link; open {tab}'s again")
        return desk.person(holder)
    # A link keeps its name where the server asks for no token, as anyone may give any name there.
    names = tab, _name_in_link(request), name.strip(), DEFAULT_ANNOTATOR
    return desk.person(next(filter(None, names)))


def _name_in_link(request: Request) -> str:
    return name_in(request.headers.get("authorization", "").rpartition(" ")[2])[:MAX_NAME_LENGTH]


Who = Annotated[str, Depends(_annotator)]


def _reply(**fields: Any) -> Response:
    return Response(json.dumps(fields, default=vars), media_type="application/json")


def make_page(
    folder: StrPath,
    tokens: Tokens | None = None,
    strategy: str = "auto",
    labelers: Sequence[str] = (),
    is_team: bool = False,
) -> FastAPI:
    """With `is_team`, even the first visitor must give a name."""
    # A slow view holds its own project's lock, and so never holds up an answer.
    desk, cards, views = Desk(folder, strategy=strategy), Dealer(folder), Browser(folder)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        app.state.trainer = Trainer(desk, strategy, labelers)
        try:
            yield
        finally:
            app.state.trainer.stop()
            desk.close()

    app = new_app(tokens, MAX_REQUEST_BYTES)
    app.router.lifespan_context, app.state.desk, app.state.identity = lifespan, desk, desk.id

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

    @app.get("/api/project")
    def identify(request: Request) -> Response:
        is_named = bool(request.state.holder or _name_in_link(request))
        return _reply(identity=app.state.identity, is_named=is_named)

    @app.post("/api/join")
    def join() -> Response:
        is_first = desk.claim_default_name() and not is_team
        return _reply(name=DEFAULT_ANNOTATOR if is_first else None)

    @app.post("/api/state")
    def renew(who: Who, body: Holding) -> Response:
        answered = desk.renew(who, {*body.held, *body.shown}, body.held)
        fresh = [cards.card(one, who) for one in body.shown if one not in answered]
        return _reply(answered=answered, cards=fresh, **state(who))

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
    def undo(who: Who, body: Undoing) -> Response:
        desk.take_back(body.key, who)
        return _reply()

    @app.post("/api/withdraw")
    def withdraw(who: Who, body: Withdrawing) -> Response:
        desk.set_live(who, is_live=False, **body.model_dump())
        return _reply()

    @app.post("/api/restore")
    def restore(who: Who, body: Withdrawing) -> Response:
        desk.set_live(who, is_live=True, **body.model_dump())
        return _reply()

    @app.get("/api/card")
    def card(who: Who, sentence: Skip, question: str = "", ruling: bool = False) -> Response:
        return _reply(card=views.reopened(question or sentence, who, ruling))

    @app.post("/api/labels")
    def add_label(who: Who, body: Naming) -> Response:
        desk.add_label_by(body.name.strip(), who)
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
    def search(who: Who, text: Annotated[str, Query(max_length=500)], skip: Skip = 0) -> Response:
        total, found = views.search(text, who, skip)
        return _reply(total=total, cards=found)

    @app.get("/api/disputes")
    def disputes() -> Response:
        agreement, total, found = views.agreement()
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
            raise ProjectError(
                "someone has changed the guidelines; reload to see their text beside yours"
            )
        write_text(desk.path / GUIDELINES, body.text)
        return _reply()

    @app.post("/api/try")
    def try_model(body: Trying) -> Response:
        return _reply(entities=app.state.trainer.predict(body.text))

    # Windows may have scripts down as plain text, which browsers then refuse to run.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/", StaticFiles(directory=Path(__file__).parent / "static", html=True))
    return app
