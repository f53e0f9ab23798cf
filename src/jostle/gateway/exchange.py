"""One HTTP request, with what is needed to answer it and to account for it."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from secrets import token_hex
from typing import Any, TypeVar

from aiohttp import web
from pydantic_core import to_json

from jostle.chat import Conversation
from jostle.errors import JostleError
from jostle.findings import Decision
from jostle.gateway.decision_log import describe
from jostle.gateway.deployment import Deployment
from jostle.gateway.metrics import Metrics
from jostle.gateway.refusals import RefusalError

Parsed = TypeVar("Parsed")

_PARSED_INLINE_BYTES = 65_536


@dataclass(slots=True)
class Exchange:
    http: web.BaseRequest
    deployment: Deployment
    metrics: Metrics
    id: str = field(default_factory=lambda: token_hex(12))
    headers: dict[str, str] = field(default_factory=dict)
    """For the response."""
    client: str | None = None
    body: bytes = b""
    outcome: str = "passed"
    """A label for the metrics."""
    _lines_logged: int = 0

    async def receive(self) -> None:
        """Read the body, whatever its Content-Type."""
        http, settings = self.http, self.deployment.settings
        if http.headers.get("Content-Encoding", "identity").lower() != "identity":
            raise RefusalError(415, "send the body without a Content-Encoding")
        self._check_size(http.content_length or 0)
        if http.content.is_eof():
            self.body = http.content.read_nowait()
            self._check_size(len(self.body))
            return
        if http.headers.get("Expect", "").lower() == "100-continue" and http.transport:
            http.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        received = bytearray()
        try:
            async with asyncio.timeout(settings.client_timeout):
                async for piece in http.content.iter_any():
                    received += piece
                    self._check_size(len(received))
        except TimeoutError:
            raise RefusalError(408, "the body did not arrive in time") from None
        except web.RequestPayloadError:
            raise RefusalError(400, "the body is not valid HTTP") from None
        self.body = bytes(received)

    async def parsed(self, parse: Callable[[bytes], Parsed]) -> Parsed:
        """A large body is parsed in a thread, so that it stalls nobody."""
        raw, self.body = self.body, b""
        if len(raw) <= _PARSED_INLINE_BYTES:
            return parse(raw)
        return await asyncio.to_thread(parse, raw)

    def respond(
        self, body: bytes, status: int = 200, content_type: str = "application/json"
    ) -> web.Response:
        headers = {**self.headers, "Content-Type": content_type}
        return web.Response(body=body, status=status, headers=headers)

    def respond_json(self, value: object, status: int = 200) -> web.Response:
        return self.respond(to_json(value), status)

    def record(
        self, decision: Decision, conversation: Conversation, model: str | None, dropped: int = 0
    ) -> None:
        self.metrics.count(decision)
        if not decision.allowed:
            self.outcome = "shadowed" if self.deployment.settings.shadow else "blocked"
        elif self.outcome == "passed":
            self.outcome = "allowed"
        is_plain = decision.allowed and not decision.unchecked and not dropped
        if self.deployment.log.is_complete or not is_plain:
            self._log(describe(decision) | {"dropped": dropped}, conversation, model)

    def record_failure(
        self, error: JostleError, conversation: Conversation, model: str | None
    ) -> None:
        """Raises the error, unless in shadow mode."""
        self._log({"action": "error", "reason": str(error)}, conversation, model)
        if not self.deployment.settings.shadow:
            raise error
        self.outcome = "shadowed"

    def _log(self, entry: dict[str, Any], conversation: Conversation, model: str | None) -> None:
        self._lines_logged += 1
        circumstances = {
            "id": self.id if self._lines_logged == 1 else f"{self.id}-{self._lines_logged}",
            "route": self.http.path,
            "model": model,
            "client": self.client,
            "fingerprint": self.deployment.fingerprint,
            "shadow": self.deployment.settings.shadow,
        }
        self.deployment.log.write(circumstances | entry, conversation)

    def _check_size(self, size: int) -> None:
        if size > (limit := self.deployment.settings.max_body_bytes):
            raise RefusalError(413, f"the body is larger than {limit:,} bytes: send less")
