"""The request formats that the gateway can read. A route without one cannot generate."""

from jostle.gateway.dialects.anthropic import Messages
from jostle.gateway.dialects.base import Call, Dialect, Ending, Json
from jostle.gateway.dialects.ollama import OllamaChat, OllamaGenerate
from jostle.gateway.dialects.openai import ChatCompletions, Completions
from jostle.gateway.dialects.responses import Responses

DIALECTS: dict[str, Dialect] = {
    dialect.path: dialect
    for dialect in (
        ChatCompletions(),
        Completions(),
        Responses(),
        Messages(),
        OllamaChat(),
        OllamaGenerate(),
    )
}


def dialect_for_errors(path: str) -> Dialect:
    """The dialect whose errors a client of this path understands."""
    if path.startswith("/api/"):
        return DIALECTS[OllamaChat.path]
    return DIALECTS[Messages.path if path.startswith(Messages.path) else ChatCompletions.path]


__all__ = ["DIALECTS", "Call", "Dialect", "Ending", "Json", "dialect_for_errors"]
