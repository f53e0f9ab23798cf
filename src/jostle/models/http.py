"""Calls to model servers: bounded, timed out and retried."""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from typing import Any, TypeVar

import aiohttp

from jostle.concurrency import PerLoop, Slots
from jostle.errors import ConfigError, ModelError, ModelUnavailableError, PromptTooLongError
from jostle.models.base import Decoding
from jostle.models.options import ModelOptions

Result = TypeVar("Result")
Reader = Callable[[aiohttp.ClientResponse], Awaitable[Result]]

# The first retry is immediate: llama.cpp drops idle pooled connections.
_RETRY_DELAYS = (0.0, 0.3, 1.0)
_PASSWORD = re.compile(r"(?<=://)[^/]*@")
_BUSY = frozenset({408, 429, 502, 503, 504})


class _TransientError(ModelUnavailableError):
    """Nothing was generated, so the call can be made again."""


class Servers:
    """One or more addresses that serve the same model. Each call takes the next free slot."""

    def __init__(self, urls: Sequence[str], options: ModelOptions, *, api_key: str | None) -> None:
        self.urls = tuple(urls)
        self._options = options
        self._headers = {"Authorization": f"Bearer {api_key}"} if api_key else {}
        self._timeout = aiohttp.ClientTimeout(total=options.timeout, sock_connect=10)
        self._slots = Slots(self.urls, options.concurrency)

    async def post(self, path: str, body: Mapping[str, Any], read: Reader[Result]) -> Result:
        async with self._slots.take() as url:
            return await self._call(url, path, body, read)

    async def agreed(self, path: str, pick: Callable[[Any], str]) -> str:
        """What `pick` finds in the JSON at `path`, which must be the same on every server."""

        async def read(response: aiohttp.ClientResponse) -> str:
            return pick(await read_json(response))

        found = {await self._call(url, path, None, read) for url in self.urls}
        if len(found) > 1:
            raise ConfigError(
                "the servers hold different versions of the model: load the same one on each"
            )
        return found.pop()

    async def _call(
        self, url: str, path: str, body: Mapping[str, Any] | None, read: Reader[Result]
    ) -> Result:
        for delay in _RETRY_DELAYS:
            try:
                return await self._call_once(url, path, body, read)
            except _TransientError:
                await asyncio.sleep(delay)
        return await self._call_once(url, path, body, read)

    async def _call_once(
        self, url: str, path: str, body: Mapping[str, Any] | None, read: Reader[Result]
    ) -> Result:
        session = await shared_session()
        # Messages end up in records and reports, so they leave out a password.
        target, url = url + path, _PASSWORD.sub("", url)
        try:
            async with session.request(
                "GET" if body is None else "POST",
                target,
                json=body,
                headers=self._headers,
                timeout=self._timeout,
                allow_redirects=False,
            ) as response:
                if response.status != 200:
                    raise _status_error(url, response.status, await response.text(errors="replace"))
                return await read(response)
        except aiohttp.ClientPayloadError:
            raise ModelError(f"{url} cut its reply short") from None
        except aiohttp.ClientError as error:
            cause = getattr(error, "strerror", None) or error
            raise _TransientError(
                f"cannot reach the model server at {url} ({cause}): start it, or fix the address"
            ) from None
        except TimeoutError:
            raise ModelError(
                f"{url} gave no reply in {self._options.timeout:g} s: raise the timeout"
            ) from None
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise ModelError(f"{url}{path} did not answer as a model server does") from error


async def shared_session() -> aiohttp.ClientSession:
    """This event loop's HTTP session. It closes when the loop shuts down."""
    return await anext(_sessions.get())


async def read_json(response: aiohttp.ClientResponse) -> Any:
    return json.loads(await response.read())


def server_error(url: str, error: object) -> ModelError:
    """The error that a server reported in a body or in mid-stream."""
    detail = str(error.get("message", error) if isinstance(error, dict) else error)[:300]
    if "context" in detail and any(word in detail for word in ("exceed", "maximum", "longer")):
        return PromptTooLongError(
            f"the prompt does not fit the context at {url} ({detail}): raise the context length"
        )
    return ModelError(f"{url} reported an error: {detail}")


def require_plain_text(decoding: Decoding, model_name: str) -> None:
    if decoding.merge_dropout:
        raise ConfigError(
            f"{model_name} takes text and tokenizes it again, which undoes retokenization: "
            "use an in-process model (hf/...)"
        )


def _status_error(url: str, status: int, body: str) -> ModelError:
    try:
        error = server_error(url, json.loads(body)["error"])
    except (ValueError, LookupError, TypeError):
        error = server_error(url, f"HTTP {status} {body}".strip())
    if status in _BUSY:
        return _TransientError(f"{error}; try again when it is ready")
    if status in (401, 403, 404):
        return ModelUnavailableError(f"{error}; check the model's name, the address and the key")
    return error


async def _session_for_life() -> AsyncIterator[aiohttp.ClientSession]:
    connector = aiohttp.TCPConnector(limit=0)
    async with aiohttp.ClientSession(
        connector=connector, cookie_jar=aiohttp.DummyCookieJar()
    ) as session:
        while True:
            yield session


# A loop closes its async generators at shutdown, so nobody has to close a model.
_sessions = PerLoop(_session_for_life)
