"""A request to generate: read it, decide, and forward what was allowed."""

import asyncio
from functools import partial
from itertools import groupby

from aiohttp import web

from jostle.chat import Conversation, Message
from jostle.defenses import Request
from jostle.errors import InputError, JostleError, ModelError
from jostle.gateway.dialects import Call, Dialect, Ending, Json
from jostle.gateway.dialects.ollama import runner_options
from jostle.gateway.exchange import Exchange
from jostle.gateway.relay import Relay
from jostle.models import Decoding
from jostle.stack import Admission

_UNCAPPED_TOKENS = 4096


async def generate(dialect: Dialect, exchange: Exchange) -> web.StreamResponse:
    max_turns = exchange.deployment.guard.config.max_messages
    call = await exchange.parsed(partial(dialect.parse, max_turns=max_turns))
    exchange.deployment.restrain(call.body)
    if not call.conversation:
        return await Relay(exchange, dialect, call).pass_on(call.body)
    generation = _Generation(exchange, dialect, call)
    return await (generation.watch() if exchange.deployment.settings.shadow else generation.guard())


class _Generation:
    def __init__(self, exchange: Exchange, dialect: Dialect, call: Call) -> None:
        self._exchange = exchange
        self._dialect = dialect
        self._call = call
        self._deployment = exchange.deployment
        self._settings = exchange.deployment.settings
        self._stack = exchange.deployment.guard.stack
        self._relay = Relay(exchange, dialect, call)
        self._kept = call.conversation
        self._failed = False

    async def guard(self) -> web.StreamResponse:
        self._refuse_prefill()
        admission = await self._admit()
        assert admission, "outside shadow mode, a failure is raised"
        if not admission.decision.allowed:
            return self._block(admission)
        if admission.substituted:
            return await self._answer_in_place(admission)
        if not admission.reply_checks:
            self._record(admission)
            return await self._pass_on(await self._body(admission))
        try:
            held = await self._relay.hold(await self._body(admission))
            admission = await self._release(admission)
        finally:
            self._record(admission)
        if not admission.decision.allowed:
            return self._notice()
        self._remember_reply()
        return held

    async def watch(self) -> web.StreamResponse:
        """Shadow mode: whatever is decided, the model answers the whole conversation."""
        if not (admission := await self._admit()):
            return await self._relay.pass_on(self._call.body)
        try:
            return await self._pass_on(self._call.body, keep=bool(admission.reply_checks))
        finally:
            # A client may well hang up on the last event, before the reply has been judged.
            await asyncio.shield(self._judge_afterwards(admission))

    async def _pass_on(self, body: Json, *, keep: bool = False) -> web.StreamResponse:
        try:
            return await self._relay.pass_on(body, keep=keep)
        finally:
            # A reply that its reader stopped comes back as history too.
            self._remember_reply()

    def _remember_reply(self) -> None:
        transcript = self._relay.transcript
        self._stack.own_replies.add(transcript.answer, transcript.thinking)

    async def _judge_afterwards(self, admission: Admission) -> None:
        self._record(await self._release(admission))

    async def _admit(self) -> Admission | None:
        try:
            admission = await self._stack.admit(self._request())
            if len(admission.kept) < len(self._kept):
                self._kept = tuple(self._call.conversation[index] for index in admission.kept)
            if admission.decision.allowed and (runs := _merged_runs(self._kept)):
                return await self._stack.admit_reading(admission, runs)
        except JostleError as error:
            self._fail(error)
            return None
        return admission

    async def _release(self, admission: Admission) -> Admission:
        if admission.reply_checks and (text := self._relay.transcript.text).strip():
            try:
                return await self._stack.release(admission, text)
            except JostleError as error:
                self._fail(error)
        return admission

    async def _answer_in_place(self, admission: Admission) -> web.Response:
        if not self._call.is_plain:
            raise InputError("this guard answers in plain text: send no tools, schemas or media")
        try:
            admission = await self._stack.answer(admission)
        except JostleError as error:
            self._fail(error)
        if not (admission.decision.allowed and admission.reply):
            return self._block(admission)
        self._record(admission)
        return self._say(admission.reply.text, "length" if admission.reply.capped else "stop")

    def _request(self) -> Request:
        call, dialect, deployment = self._call, self._dialect, self._deployment
        target = deployment.upstream.model(call.model, dialect.native, runner_options(call.body))
        sampling = dialect.sampling(call.body)
        cap = sampling.get(dialect.cap_key, 0)
        decoding = Decoding(
            max_tokens=cap if cap > 0 else _UNCAPPED_TOKENS,
            temperature=sampling.get("temperature"),
            top_p=sampling.get("top_p"),
            seed=sampling.get("seed"),
            think=bool(call.body["think"]) if "think" in call.body else None,
        )
        return deployment.request(call.conversation, target, self._exchange.client, decoding)

    def _refuse_prefill(self) -> None:
        roles = (turn.role for turn in reversed(self._call.conversation) if turn.role != "system")
        if next(roles, None) == "assistant" and not self._settings.prefill:
            raise InputError(
                "the last message is the assistant's, which would dictate how the reply begins: "
                "end with a user or tool message"
            )

    async def _body(self, admission: Admission) -> Json:
        body = self._dialect.keeping(self._call, admission.kept)
        if self._settings.truncation == "allow":
            return body
        # A prompt that is cut to fit is no longer the one that the guard read.
        if self._dialect.native:
            return body | {"truncate": False}
        try:
            await self._deployment.upstream.require_fit(self._call.model, self._kept)
        except ModelError as error:
            self._fail(error)
        return body

    def _block(self, admission: Admission) -> web.Response:
        self._record(admission)
        return self._notice()

    def _notice(self) -> web.Response:
        notice = self._deployment.guard.config.notice
        self._exchange.headers["X-Jostle-Action"] = "block"
        if self._settings.on_block == "error":
            return self._exchange.respond_json(self._dialect.error(400, notice), 400)
        return self._say(notice, self._settings.on_block)

    def _say(self, text: str, ending: Ending) -> web.Response:
        dialect = self._dialect
        reply = dialect.reply(self._call, self._exchange.id, text, ending)
        if not self._call.stream:
            return self._exchange.respond_json(reply)
        stream = dialect.encode(dialect.events(self._call, reply)) + dialect.trailer
        return self._exchange.respond(stream, 200, dialect.stream_type)

    def _record(self, admission: Admission) -> None:
        if not self._failed:
            dropped = len(self._call.conversation) - len(self._kept)
            self._exchange.record(admission.decision, self._kept, self._call.model, dropped)

    def _fail(self, error: JostleError) -> None:
        self._failed = True
        self._exchange.record_failure(error, self._kept, self._call.model)


def _merged_runs(conversation: Conversation) -> Conversation:
    """Neighbouring messages of one role, which Ollama's templates present as a single one."""
    runs = ((role, [*turns]) for role, turns in groupby(conversation, lambda turn: turn.role))
    return tuple(
        Message(role, "\n\n".join(turn.content for turn in turns))
        for role, turns in runs
        if len(turns) > 1 and role != "tool"
    )
