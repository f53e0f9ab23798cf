"""Carrying the upstream's reply to the client: as it comes, or after holding all of it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress

import aiohttp
from aiohttp import web

from jostle.gateway.dialects import Call, Dialect, Json
from jostle.gateway.dialects.base import Transcript
from jostle.gateway.exchange import Exchange
from jostle.gateway.refusals import RefusalError, UpstreamError
from jostle.gateway.upstream import Upstream, decode


class Relay:
    def __init__(self, exchange: Exchange, dialect: Dialect, call: Call) -> None:
        self._exchange = exchange
        self._upstream = exchange.deployment.upstream
        self._dialect = dialect
        self._call = call
        self.transcript = Transcript()
        """Whole if the reply was held or kept, and otherwise up to `max_reply_bytes`."""

    async def hold(self, body: Json) -> web.Response:
        """The complete reply, of which the client has seen nothing yet."""
        async with await self._upstream.send(self._dialect.path, body) as reply:
            await require_success(self._upstream, reply)
            if self._call.stream:
                pieces = [piece async for piece in self._pieces(reply, keep=True)]
                return self._exchange.respond(b"".join(pieces), 200, self._dialect.stream_type)
            raw = await self._upstream.read(reply)
        self.transcript.add(self._dialect.spoken([whole := _checked(raw)]))
        if self._dialect.native and not self._dialect.is_last(whole):
            raise _cut_short()
        return self._exchange.respond(raw)

    async def pass_on(self, body: Json, *, keep: bool = False) -> web.StreamResponse:
        if not self._call.stream:
            return await self.hold(body)
        headers = {"Content-Type": self._dialect.stream_type, "X-Accel-Buffering": "no"}
        response = web.StreamResponse(headers=self._exchange.headers | headers)
        async with await self._upstream.send(self._dialect.path, body) as reply:
            await require_success(self._upstream, reply)
            try:
                async for piece in self._pieces(reply, keep=keep):
                    await self._write(response, piece)
            except UpstreamError as error:
                # Until the first byte is out, a failure can still have its own status.
                if not response.prepared:
                    raise
                self._exchange.outcome = "error"
                self._exchange.metrics.upstream_errors.labels(error.reason).inc()
                ending = self._dialect.broken_off(self._call, str(error))
                await self._write(response, self._dialect.encode(ending))
        return response

    async def _pieces(self, reply: aiohttp.ClientResponse, *, keep: bool) -> AsyncIterator[bytes]:
        """Whole events, written anew. Raises unless the stream shows that the model finished."""
        dialect, finished, received = self._dialect, False, 0
        async for lines in _lines(self._upstream, reply):
            events = [_checked(data) for line in lines if (data := dialect.unframe(line))]
            finished = finished or any(map(dialect.is_last, events))
            received += sum(map(len, lines))
            if keep:
                self._upstream.check_size(received)
            if received <= self._upstream.max_reply_bytes:
                self.transcript.add(dialect.spoken(events))
            if events:
                yield dialect.encode(events)
        if not finished:
            raise _cut_short()
        yield dialect.trailer

    async def _write(self, response: web.StreamResponse, piece: bytes) -> None:
        http = self._exchange.http
        try:
            async with asyncio.timeout(self._exchange.deployment.settings.client_timeout):
                await response.prepare(http)
                await response.write(piece)
        except TimeoutError:
            if http.transport:
                http.transport.abort()
            raise ConnectionResetError("the client stopped reading") from None


async def require_success(upstream: Upstream, reply: aiohttp.ClientResponse) -> None:
    """The server's complaint about a request is the client's to read. Redirects are not."""
    if reply.status == 200:
        return
    detail: object = f"HTTP {reply.status}"
    with suppress(UpstreamError):
        report = decode(await upstream.read(reply))
        detail = report.get("error") or report.get("message") or detail
    if reply.status in (401, 403):
        raise UpstreamError("status", "refused the gateway: set JOSTLE_UPSTREAM_KEY")
    if 400 <= reply.status < 500:
        raise RefusalError(reply.status, _message_in(detail))
    status = 503 if reply.status == 503 else 502
    raise UpstreamError("status", f"failed: {_message_in(detail)}", status)


async def _lines(upstream: Upstream, reply: aiohttp.ClientResponse) -> AsyncIterator[list[bytes]]:
    """As many whole lines as have arrived. Only the newline byte ends one."""
    pending = bytearray()
    async for piece in upstream.pieces(reply):
        whole, newline, rest = piece.rpartition(b"\n")
        if newline:
            yield (bytes(pending) + whole).split(b"\n")
            pending.clear()
        pending += rest
        upstream.check_size(len(pending))
    yield [bytes(pending)]


def _checked(raw: bytes) -> Json:
    event = decode(raw)
    if event.get("error"):
        raise UpstreamError("reported", f"failed: {_message_in(event['error'])}")
    return event


def _message_in(error: object) -> str:
    return str(error.get("message", error) if isinstance(error, dict) else error)[:500]


def _cut_short() -> UpstreamError:
    return UpstreamError("cut_short", "stopped before the end of its reply")
