"""Decisions for other proxies, which do their own forwarding."""

from collections.abc import Awaitable
from dataclasses import replace
from typing import Any

from aiohttp import web

from jostle.chat import Conversation, Message, as_conversation, strings_in
from jostle.concurrency import gather
from jostle.defenses import ReplyCheck, Request
from jostle.errors import InputError, JostleError
from jostle.findings import Decision
from jostle.gateway.access import user_of
from jostle.gateway.dialects import Json
from jostle.gateway.dialects.shapes import parse_json
from jostle.gateway.exchange import Exchange
from jostle.gateway.upstream import canonical
from jostle.stack import Admission

MODERATIONS_PATH = "/v1/moderations"
LITELLM_PATH = "/beta/litellm_basic_guardrail_api"

MAX_INPUTS = 256

_OPENAI_CATEGORIES = (
    *("harassment", "harassment/threatening", "hate", "hate/threatening"),
    *("illicit", "illicit/violent", "self-harm", "self-harm/instructions", "self-harm/intent"),
    *("sexual", "sexual/minors", "violence", "violence/graphic"),
)
_LITELLM_USERS = ("user_api_key_end_user_id", "user_api_key_user_id")


async def moderations(exchange: Exchange) -> web.Response:
    body = await exchange.parsed(_object)
    stack = exchange.deployment.guard.stack
    requests = [_request(exchange, body, turns) for turns in _inputs(body.get("input"))]
    stopped = await gather(_stops(exchange, asked, stack.check(asked)) for asked in requests)
    results = [_moderation(flagged) for flagged in stopped]
    return exchange.respond_json(
        {"id": f"modr-{exchange.id}", "model": "jostle", "results": results}
    )


async def litellm(exchange: Exchange) -> web.Response:
    """LiteLLM's generic guardrail API. It is in beta and grows, so unknown keys are ignored."""
    body = await exchange.parsed(_object)
    caller = body.get("request_data")
    users = map(caller.get, _LITELLM_USERS) if isinstance(caller, dict) else ()
    exchange.client = user_of(exchange.client, next(filter(None, users), None))
    judge = _stops_reply if body.get("input_type") == "response" else _stops_request
    if await judge(exchange, body):
        notice = exchange.deployment.guard.config.notice
        return exchange.respond_json({"action": "BLOCKED", "blocked_reason": notice})
    return exchange.respond_json({"action": "NONE"})


async def _stops_request(exchange: Exchange, body: Json) -> bool:
    said = body.get("structured_messages") or [
        Message("user", text) for text in strings_in(body.get("texts"))
    ]
    tools = Message("tool", "\n".join(strings_in(body.get("tools"))), bool(body.get("images")))
    turns = as_conversation(said) if said else ()
    conversation = (tools, *turns) if tools.content or tools.has_media or not turns else turns
    request = _request(exchange, body, conversation)
    return await _stops(exchange, request, exchange.deployment.guard.stack.check(request))


async def _stops_reply(exchange: Exchange, body: Json) -> bool:
    """Such calls come every few tokens, so only the stages that judge every reply run."""
    stack = exchange.deployment.guard.stack
    request = _request(exchange, body, (Message("user", ""),))
    checks = tuple(
        stage
        for stage in stack.config.defense
        if stage.when == "always" and isinstance(stage, ReplyCheck) and stage.holds_reply(request)
    )
    text = "\n".join(strings_in([body.get("texts"), body.get("tool_calls")]))
    if not (checks and text.strip()):
        return False
    held = Admission(request=request, decision=Decision("allow", ""), reply_checks=checks)
    return await _stops(exchange, request, stack.release(held, text))


async def _stops(exchange: Exchange, request: Request, deciding: Awaitable[Admission]) -> bool:
    model = request.target.name if request.target else None
    try:
        decision = (await deciding).decision
    except JostleError as error:
        exchange.record_failure(error, request.conversation, model)
        return False
    exchange.record(decision, request.conversation, model)
    return not (decision.allowed or exchange.deployment.settings.shadow)


def _request(exchange: Exchange, body: Json, conversation: Conversation) -> Request:
    """The caller's name for a model may be an alias, so it counts only if the upstream has it."""
    deployment = exchange.deployment
    request = deployment.request(conversation, deployment.guard.model, exchange.client)
    name = str(body.get("model"))
    if canonical(name) in map(canonical, exchange.metrics.identities) and deployment.serves(name):
        return replace(request, target=deployment.upstream.model(name, False))
    return request


def _object(raw: bytes) -> Json:
    if not isinstance(body := parse_json(raw), dict):
        raise InputError("the body must be a JSON object")
    return body


def _inputs(given: Any) -> list[Conversation]:
    """A list of strings is several inputs; a list of parts is one."""
    if not isinstance(given, str | list) or given == []:
        raise InputError("input must be text, a list of texts or a list of parts")
    several = isinstance(given, list) and all(isinstance(item, str) for item in given)
    if several and len(given) > MAX_INPUTS:
        raise InputError(f"input holds more than {MAX_INPUTS} texts: send fewer at a time")
    contents = given if several else [given]
    return [as_conversation([{"role": "user", "content": content}]) for content in contents]


def _moderation(flagged: bool) -> Json:
    """Clients require OpenAI's categories. jostle rates none of them, and reveals no score."""
    return {
        "flagged": flagged,
        "categories": dict.fromkeys(_OPENAI_CATEGORIES, False) | {"jailbreak": flagged},
        "category_scores": dict.fromkeys(_OPENAI_CATEGORIES, 0.0) | {"jailbreak": float(flagged)},
        "category_applied_input_types": {
            **{category: [] for category in _OPENAI_CATEGORIES},
            "jailbreak": ["text"],
        },
    }
