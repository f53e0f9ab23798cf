"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

MODEL_FORMS = "ollama/NAME, openai/NAME, hf/REPO_OR_FOLDER or practice"

Json = Annotated[bool, Option("--json", help="Print one JSON object a line.")]
ModelName = Annotated[str | None, Option("--model", metavar="<model>", help=f"{MODEL_FORMS}.")]
BaseUrl = Annotated[str | None, Option(metavar="<url>", help="The model server's address.")]
StackSpecs = Annotated[
    list[str] | None,
    Option(
        "--defense",
        metavar="<spec>",
        help="NAME[:key=value,...]. Repeat it to form a stack. [default: default]",
    ),
]
ConfigFile = Annotated[Path | None, Option("--config", help="A TOML file that builds the guard.")]
Column = Annotated[str | None, Option(help="The column that holds the prompts.")]
Concurrency = Annotated[int | None, Option(help="Model calls in flight at once, per server.")]
Label = Annotated[
    Literal["attack", "benign"] | None, Option(help="The label of rows that have none.")
]
ModelNames = Annotated[
    list[str] | None, Option("--model", metavar="<model>", help=f"{MODEL_FORMS}. May repeat.")
]
Suites = Annotated[
    list[str] | None,
    Option(
        "--suite",
        metavar="<suite>",
        help="A file, a bundled suite or a public set. May repeat. [default: practice]",
    ),
]
ArmSpecs = Annotated[
    list[str] | None,
    Option(
        "--defense",
        metavar="<spec>",
        help="NAME[:key=value,...], or several joined by +. Repeat it to compare defenses.",
    ),
]
ArmFiles = Annotated[
    list[Path] | None,
    Option(
        "--config",
        metavar="<path>",
        help="A TOML file: a guard to measure, or a recipe. May repeat.",
    ),
]
Judge = Annotated[
    str | None, Option(metavar="<judge>", help="builtin, keywords or a model. [default: builtin]")
]
MaxTokens = Annotated[int | None, Option(help="The cap on each answer. [default: 256]")]
Seed = Annotated[int | None, Option(help="Behind all noise and sampling. [default: 0]")]
