"""OpenAI's chat completions, as llama.cpp, Ollama, LM Studio, vLLM and mlx-lm serve them."""

import contextlib
import math
from collections.abc import AsyncIterator, Iterator
from http import HTTPStatus
from typing import Any

import aiohttp
import msgspec
from msgspec import Struct

from stages.llm.backend import ModelFailed
from stages.support.errors import BadInput
from stages.support.network import bearer, read_token
from stages.support.settings import ONLY_MODEL, LlmSettings

CONNECT_WITHIN_S = 3
LONGEST_EXCUSE = 200
MLX_LM_DEFAULT = "default_model"  # its server's name for the model that it was started with

Body = dict[str, Any]

PROBE: Body = {"messages": [{"role": "user", "content": "Hello"}], "temperature": 0}
# Two switches turn reasoning off. Servers differ in which they know, and a strict one refuses what it does not.
_BY_TEMPLATE: Body = {"chat_template_kwargs": {"enable_thinking": False}}
_BY_EFFORT: Body = {"reasoning_effort": "none"}
SWITCHES: tuple[Body, ...] = (_BY_TEMPLATE | _BY_EFFORT, _BY_TEMPLATE, _BY_EFFORT, {})  # the best first
WITH_PROBABILITIES: Body = {"logprobs": True, "top_logprobs": 1}


class Refused(ModelFailed):
    """The server works, but will not take this request."""


class _NotFound(Refused):
    """It lacks the model, whatever else the request says."""


_REFUSALS: dict[int, type[Refused]] = {
    HTTPStatus.BAD_REQUEST: Refused,
    HTTPStatus.UNPROCESSABLE_ENTITY: Refused,
    HTTPStatus.NOT_FOUND: _NotFound,
}


class Function(Struct):
    name: str | None = None
    arguments: str | None = None


class CallPart(Struct):
    function: Function = msgspec.field(default_factory=Function)
    index: int | None = None


class Delta(Struct):
    """Reasoning comes under other keys, and so is never read."""

    content: str | None = None
    tool_calls: list[CallPart] | None = None
    ran_out: bool = False  # of tokens
    probability: float = 1  # of its least likely token, if the server says


class _Token(Struct):
    logprob: float | None = None


class _Probabilities(Struct):
    content: list[_Token] | None = None

    @property
    def least(self) -> float:
        return math.exp(min([0, *(token.logprob or 0 for token in self.content or [])]))


class _Choice(Struct):
    delta: Delta = msgspec.field(default_factory=Delta)
    finish_reason: str | None = None
    logprobs: _Probabilities | None = None


class _Event(Struct):
    choices: list[_Choice] = []
    error: Any = None


class _Model(Struct):
    id: str
    owned_by: Any = None


class _Models(Struct):
    data: list[_Model] | None = None


class ChatApi:
    def __init__(self, settings: LlmSettings) -> None:
        self._settings = settings
        self._model = settings.model
        self._switches = SWITCHES[0]
        self._refuses_probabilities = False
        timeout = aiohttp.ClientTimeout(connect=CONNECT_WITHIN_S)
        self._http = aiohttp.ClientSession(timeout=timeout, connector=aiohttp.TCPConnector(keepalive_timeout=600))

    def failure(self, reply: str, cause: str) -> ModelFailed:
        return ModelFailed(f"model.{reply}", f"the model server at {self._settings.url} {cause}")

    async def stream(self, body: Body) -> AsyncIterator[Delta]:
        """Closing this drops the connection, which is what stops a server."""
        finished = False
        with self._explained():
            async with await self._post(body) as response:
                async for line in response.content:
                    if not line.startswith(b"data:"):
                        continue
                    if line[5:].strip() == b"[DONE]":
                        finished = True
                        continue
                    event = msgspec.json.decode(line[5:], type=_Event)
                    if event.error:
                        raise self.failure("broke_off", f"failed: {_excuse(event.error)}")
                    for choice in event.choices[:1]:
                        finished |= bool(choice.finish_reason)
                        choice.delta.ran_out = choice.finish_reason == "length"
                        choice.delta.probability = choice.logprobs.least if choice.logprobs else 1
                        yield choice.delta
        if not finished:
            raise self.failure("broke_off", "broke off its reply, or does not stream")

    async def _post(self, body: Body) -> aiohttp.ClientResponse:
        if self._model == ONLY_MODEL:
            self._model = await self._only_model()
        try:
            return await self._post_with_probabilities({"model": self._model, "stream": True, **body})
        except Refused:
            self._model = self._settings.model  # it may serve another by now
            raise

    async def _post_with_probabilities(self, body: Body) -> aiohttp.ClientResponse:
        """Or without them, once that has been seen to help."""
        without = {key: value for key, value in body.items() if key not in WITH_PROBABILITIES}
        if body != without and not self._refuses_probabilities:
            with contextlib.suppress(Refused):
                return await self._post_with_switches(body)
        response = await self._post_with_switches(without)
        self._refuses_probabilities |= body != without
        return response

    async def _post_with_switches(self, body: Body) -> aiohttp.ClientResponse:
        """Those that it took last time go first."""
        for switches in sorted(SWITCHES, key=lambda switches: switches != self._switches):
            try:
                response = await self._request("POST", "chat/completions", body | switches)
            except _NotFound:
                raise
            except Refused as error:
                refusal = error
            else:
                self._switches = switches
                return response
        raise refusal

    async def _only_model(self) -> str:
        async with await self._request("GET", "models") as response:
            models = msgspec.json.decode(await response.read(), type=_Models).data or []
        # mlx-lm alone names no owners. It lists what is downloaded, which need not include what it serves.
        if not any(model.owned_by for model in models) and await self._serves(MLX_LM_DEFAULT):
            return MLX_LM_DEFAULT
        names = [model.id for model in models]
        if not names:
            raise self.failure("refused", "has no model; load one there")
        if len(names) > 1:
            raise self.failure("refused", f"has several models; set llm.model to one of {_excuse(', '.join(names))}")
        return names[0]

    async def _serves(self, model: str) -> bool:
        try:
            async with await self._request("POST", "chat/completions", PROBE | {"model": model, "max_tokens": 1}):
                return True
        except ModelFailed:
            return False

    async def _request(self, method: str, path: str, body: Body | None = None) -> aiohttp.ClientResponse:
        headers = bearer(read_token(self._settings.api_key_file, "llm.api_key_file"))
        url = f"{self._settings.url}/{path}"
        try:
            response = await self._http.request(method, url, json=body, headers=headers, allow_redirects=False)
        except aiohttp.ServerDisconnectedError:  # it had given up on the warm connection
            response = await self._http.request(method, url, json=body, headers=headers, allow_redirects=False)
        if response.status == HTTPStatus.OK:
            return response
        async with response:
            excuse = _excuse((await response.content.read(4 * LONGEST_EXCUSE)).decode(errors="replace"))
        if response.status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            raise self.failure("unauthorised", "did not accept the key; check llm.api_key_file")
        failure = self.failure("refused", f"answered {response.status}: {excuse}")
        raise _REFUSALS.get(response.status, ModelFailed)(failure.reply, str(failure))

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            raise self.failure("unreachable", f"cannot be reached ({error}); start it, or check llm.url") from error
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError) as error:
            raise self.failure("broke_off", "broke off its reply") from error
        except ValueError as error:
            raise self.failure("refused", "does not speak OpenAI's protocol; check llm.url") from error
        except BadInput as error:
            raise ModelFailed("model.unauthorised", str(error)) from error


def _excuse(said: object) -> str:
    return " ".join(str(said).split())[:LONGEST_EXCUSE]
