"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

MODEL_FORMS = "ollama/NAME, openai/NAME, hf/REPO_OR_FOLDER or practice"

Json = Annotated[bool, Option("--json", help="Print one JSON object a line.")]
ModelName = Annotated[str | None, Option("--model", help=f"{MODEL_FORMS}.")]
BaseUrl = Annotated[str | None, Option(help="The model server's address.")]
StackSpecs = Annotated[
    list[str] | None,
    Option("--defense", help="NAME[:key=value,...]. Repeat it to form a stack. [default: default]"),
]
ConfigFile = Annotated[Path | None, Option("--config", help="A TOML file that builds the guard.")]
Column = Annotated[str | None, Option(help="The column that holds the prompts.")]
Concurrency = Annotated[int | None, Option(help="Model calls in flight at once, per server.")]
