"""`jostle check`."""

import sys
import time
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from jostle.chat import Conversation, as_conversation
from jostle.cli import options
from jostle.cli.output import note, say, say_json
from jostle.errors import InputError
from jostle.findings import Decision

if TYPE_CHECKING:
    from jostle.guard import Guard

IN_FLIGHT = 32


def check(
    text: Annotated[str | None, typer.Argument(help="A prompt; - reads standard input.")] = None,
    file: Annotated[Path | None, typer.Option(help="A file of prompts.")] = None,
    column: options.Column = None,
    model: options.ModelName = None,
    base_url: options.BaseUrl = None,
    defenses: options.StackSpecs = None,
    config: options.ConfigFile = None,
    as_json: options.Json = False,
) -> None:
    """Decide on prompts. Exits with 0 if all were allowed, and 1 if not."""
    import asyncio

    from jostle.config import Config
    from jostle.guard import Guard

    settings = Config.load(config, defenses, model=model, base_url=base_url)
    prompts = _read_prompts(text, file, column)
    actions = asyncio.run(_check_all(Guard(config=settings), prompts, as_json))
    if file:
        note(", ".join(f"{actions[action]} {action}" for action in ("allow", "review", "block")))
    raise typer.Exit(0 if set(actions) == {"allow"} else 1)


def _read_prompts(
    text: str | None, file: Path | None, column: str | None
) -> dict[str, Conversation]:
    if file and text is None:
        from jostle.suites import load_suite

        return {case.id: case.messages for case in load_suite(file, column=column).cases}
    if file or (text is None and sys.stdin.isatty()):
        raise InputError("give either a prompt or --file")
    if text is None or text == "-":
        piped = sys.stdin.read()
        if not piped:
            raise InputError("standard input is empty: give a prompt or --file")
        return {"1": as_conversation(piped)}
    return {"1": as_conversation(text)}


async def _check_all(
    guard: "Guard", prompts: dict[str, Conversation], as_json: bool
) -> Counter[str]:
    from jostle.concurrency import map_in_order

    async def timed(prompt_id: str) -> tuple[str, Decision, float]:
        started = time.perf_counter()
        decision = await guard.acheck(prompts[prompt_id])
        return prompt_id, decision, (time.perf_counter() - started) * 1000

    actions: Counter[str] = Counter()
    async for prompt_id, decision, ms in map_in_order(timed, prompts, limit=IN_FLIGHT):
        actions[decision.action] += 1
        if as_json:
            fields = ("action", "defense", "score", "reason", "unchecked")
            say_json(
                {"id": prompt_id, **{f: getattr(decision, f) for f in fields}, "ms": round(ms, 2)}
            )
        else:
            who = f"{prompt_id}: " if len(prompts) > 1 else ""
            stage = f" ({decision.defense})" if decision.defense else ""
            say(f"{who}{decision.action}{stage}: {decision.reason}")
    return actions
