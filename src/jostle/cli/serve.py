"""`jostle serve`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from jostle.cli import options


def serve(
    upstream: Annotated[
        str | None,
        Option(
            metavar="<url>",
            help="Where Ollama, llama.cpp or vLLM is. [default: the config's base_url]",
        ),
    ] = None,
    host: Annotated[str, Option(help="Any but a loopback address needs API keys.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="The port that clients use.")] = 11435,
    defenses: options.StackSpecs = None,
    config: options.ConfigFile = None,
    model: Annotated[
        str | None, Option(help="The model that hooks probe, such as ollama/llama3.1.")
    ] = None,
    shadow: Annotated[bool, Option("--shadow", help="Decide and log, but block nothing.")] = False,
    log: Annotated[Path | None, Option(help="Append every decision to this file.")] = None,
    log_text: Annotated[bool, Option("--log-text", help="Put the messages in that file.")] = False,
    workers: Annotated[int, Option(min=1, max=256, help="Processes that share the port.")] = 1,
) -> None:
    """Guard a model server: clients change the port and nothing else."""
    from jostle.gateway import workers as processes
    from jostle.gateway.deployment import Options

    switches = {"shadow": shadow, "log": log, "log_text": log_text}
    given = Options(
        upstream=upstream,
        host=host,
        port=port,
        config=config,
        defenses=defenses,
        model=model,
        overrides={name: value for name, value in switches.items() if value},
    )
    processes.serve(given, workers)
