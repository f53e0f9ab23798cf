"""`jostle doctor`."""

import os
from typing import TYPE_CHECKING, Annotated

import typer

from jostle.cli import options
from jostle.cli.output import say, say_json

if TYPE_CHECKING:
    from jostle.config import Config


def doctor(
    upstream: Annotated[
        str | None,
        typer.Option(
            "--upstream", "--base-url", help="The model server's address. [default: Ollama's]"
        ),
    ] = None,
    model: Annotated[
        str | None, typer.Option(help="The model to try: ollama/NAME, openai/NAME.")
    ] = None,
    defenses: options.StackSpecs = None,
    config: options.ConfigFile = None,
    as_json: options.Json = False,
) -> None:
    """Check the model server and this installation. Exits with 1 if a check fails."""
    import asyncio

    from jostle.config import Config
    from jostle.models.ollama import addresses

    settings = Config.load(config, defenses, base_url=upstream, model=model)
    if not settings.base_url:
        is_openai = (settings.model or "").startswith("openai/")
        usual = os.environ.get("OPENAI_BASE_URL") if is_openai else addresses()[0]
        settings = settings.updated(base_url=usual)
    raise typer.Exit(0 if asyncio.run(_report(settings, as_json)) else 1)


async def _report(settings: "Config", as_json: bool) -> bool:
    from jostle.gateway.doctor import examine

    healthy = True
    async for check in examine(settings):
        healthy &= check.status != "fail"
        if as_json:
            say_json(check._asdict())
        else:
            say(f"{check.status:4}  {check.name}: {check.detail}")
    return healthy
