"""One attempt at a request to the endpoint that the user named, and to no other."""

import json
import os
import re
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import openai

from seqal.config import LLMConfig
from seqal.errors import ConfigError, SeqalError, quote

# A chat completion's parameters, but for the model.
type Request = dict[str, Any]

# The client insists on a key, and would otherwise look for OpenAI's.
_NO_KEY = "none"
_EXAMPLE_URL = "http://localhost:8080/v1"
# What a chat template may add: a preamble of its own, and marks around each message.
_TEMPLATE_TOKENS, _MESSAGE_TOKENS = 256, 8
_REASONING_TOKENS = 4000


class Completion(NamedTuple):
    """`text` is empty if the reply was cut off or refused. `tokens` is None if not reported."""

    text: str
    tokens: int | None


class EndpointError(SeqalError):
    """`may_be_billed` unless the endpoint surely did no work. `wait_s` is what it asked for."""

    def __init__(self, message: str, may_be_billed: bool = False, wait_s: float | None = None):
        super().__init__(message)
        self.may_be_billed, self.wait_s = may_be_billed, wait_s


class PassingError(EndpointError):
    """The same request may work later."""


class RejectedError(EndpointError):
    """Other requests may work, such as those with a shorter sentence."""


class ReasoningModelError(RejectedError):
    """The model takes requests only in the form that `for_reasoning` gives."""


class _Client(openai.OpenAI):
    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        # The usual ones take in OPENAI_ORG_ID, OPENAI_PROJECT_ID and OPENAI_CUSTOM_HEADERS.
        return {
            "Accept": "application/json",
            "Content-Type": "application/json",
            "User-Agent": self.user_agent,
            "Authorization": f"Bearer {self.api_key}",
        }


class Endpoint:
    def __init__(self, config: LLMConfig) -> None:
        self.config, self._url = config, _checked_url(config.url)
        if not config.model.strip():
            raise ConfigError("llm.model is empty; set it to the name of a model at llm.url")
        self._key = _key_in(config.key_variable)
        self._client = _Client(
            base_url=self._url,
            api_key=self._key or _NO_KEY,
            timeout=config.timeout_s,
            # The client's own retries would get past the spending cap.
            max_retries=0,
            http_client=openai.DefaultHttpxClient(follow_redirects=False, trust_env=False),
        )

    def complete(self, request: Request) -> Completion:
        create = self._client.chat.completions.with_raw_response.create
        # The client's errors may hold the key, so they are not chained.
        try:
            body = create(model=self.config.model, **request).content
        except openai.APIStatusError as error:
            raise self._refusal(error) from None
        except openai.APIConnectionError as error:
            was_sent = not type(error.__cause__).__name__.startswith("Connect")
            problem = (
                f"gave no reply in {self.config.timeout_s:g} s; raise llm.timeout_s"
                if was_sent and isinstance(error, openai.APITimeoutError)
                else "cannot be reached; check llm.url, and that the server is running"
            )
            raise PassingError(f"{self._url} {problem}", was_sent) from None
        try:
            return _completion(json.loads(body))
        except ValueError, LookupError, TypeError, AttributeError:
            problem = f"did not send a chat completion; check llm.url, as in {_EXAMPLE_URL}"
            raise PassingError(f"{self._url} {problem}", may_be_billed=True) from None

    def _refusal(self, error: openai.APIStatusError) -> EndpointError:
        status, variable = error.status_code, self.config.key_variable
        if status in (401, 403):
            # What it said is left out, as some endpoints repeat part of the key.
            cause = f"refused the key in {variable}" if self._key else "wants a key"
            return EndpointError(f"{self._url} {cause} ({status}); set {variable} to a valid one")
        if status < 400:
            return EndpointError(
                f"{self._url} redirects elsewhere ({status}), and text goes only to llm.url; "
                "set that to the final address"
            )
        said = str(error.body.get("message", error.body) if isinstance(error.body, dict) else error)
        said = said.replace(self._key, "***") if self._key else said
        answered = f"{self._url} answered {status}, {quote(said, 200)}"
        if status in (408, 409, 429) or status >= 500:
            wait = error.response.headers.get("retry-after", "")
            return PassingError(
                f"{answered}; try again later, or lower llm.parallel",
                may_be_billed=status >= 500 and status != 503,
                wait_s=float(wait) if wait.isdecimal() else None,
            )
        if status in (400, 413, 422):
            reasons = error.param in ("max_tokens", "temperature") and "unsupported" in str(
                error.code
            )
            return (ReasoningModelError if reasons else RejectedError)(
                f"{answered}; check that llm.model takes a JSON schema, or lower llm.demonstrations"
            )
        return EndpointError(f"{answered}; check llm.url, llm.model and your account")


def for_reasoning(request: Request) -> Request:
    """OpenAI's reasoning models take no temperature, and count their thinking in the reply."""
    kept = {key: request[key] for key in request if key not in ("max_tokens", "temperature")}
    return kept | {"max_completion_tokens": request["max_tokens"] + _REASONING_TOKENS}


def most_tokens(request: Request) -> int:
    """The most that a request can cost, whatever the tokenizer: no token is less than a byte."""
    sent = len(json.dumps(request, ensure_ascii=False).encode())
    received: int = request.get("max_tokens") or request["max_completion_tokens"]
    return sent + _TEMPLATE_TOKENS + _MESSAGE_TOKENS * len(request["messages"]) + received


def _completion(body: Any) -> Completion:
    choice = body["choices"][0] if body["choices"] else {}
    message, usage = choice.get("message") or {}, body.get("usage") or {}
    text = message.get("content")
    is_whole = choice.get("finish_reason") not in ("length", "content_filter")
    parts: list[Any] = [usage.get(key) for key in ("prompt_tokens", "completion_tokens")]
    summed = sum(parts) if all(isinstance(part, int) and part > 0 for part in parts) else 0
    total = usage.get("total_tokens")
    return Completion(
        text if isinstance(text, str) and is_whole and not message.get("refusal") else "",
        max(summed, total if isinstance(total, int) else 0) or None,
    )


def _checked_url(url: str) -> str:
    """A URL that is refused is not shown, as it may hold a key."""
    url = url.strip()
    if not url:
        raise ConfigError(f"llm.url is empty; set it to your endpoint, such as {_EXAMPLE_URL}")
    if re.search("[@?#]", url):
        raise ConfigError(
            "llm.url has credentials or a query in it; remove them, and put the key in the "
            "environment variable that llm.key_variable names"
        )
    try:
        parts = urlsplit(url)
        is_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_address = False
    if not is_address or " " in url or not url.isprintable():
        raise ConfigError(f"llm.url is not a web address; give one such as {_EXAMPLE_URL}")
    return url.rstrip("/").removesuffix("/chat/completions")


def _key_in(variable: str) -> str:
    if not variable.isidentifier():
        raise ConfigError(
            "llm.key_variable is not the name of an environment variable; give the name, "
            "and keep the key itself in the environment"
        )
    key = os.environ.get(variable, "").strip()
    if not re.fullmatch("[!-~]*", key):
        raise ConfigError(f"{variable} has a space or a character that no key has; set it again")
    return key
