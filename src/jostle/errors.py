"""The errors that jostle raises. Each message names the cause and the next step."""

from collections.abc import Iterable
from difflib import get_close_matches


class JostleError(Exception):
    """The root of every error that jostle raises on purpose."""


class ConfigError(JostleError):
    """A setting, name or file of settings is wrong."""


class InputError(JostleError):
    """A prompt, request or data file cannot be read as given."""


class ModelError(JostleError):
    """One model call failed; the next may succeed."""


class PromptTooLongError(ModelError):
    """The prompt does not fit the model's context, and cutting it is not an option."""


class ModelUnavailableError(ModelError):
    """The server or the model cannot be reached, so further calls are pointless."""


class UndecidedError(JostleError):
    """A defense could not reach a verdict, which stops the request."""


class StorageError(JostleError):
    """Results cannot be written, or belong to another run."""


class MissingExtraError(ConfigError):
    """A feature needs an optional group of packages."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(feature, extra)

    def __str__(self) -> str:
        feature, extra = self.args
        return (
            f"{feature} needs the '{extra}' extra: "
            f'run pip install ".[{extra}]" in the jostle checkout'
        )


def suggest(word: str, known: Iterable[str]) -> str:
    """The end of an error message: the closest known name, or else all of them."""
    choices = sorted(known)
    if close := get_close_matches(word.lower(), choices, n=1):
        return f"did you mean {close[0]!r}?"
    return f"choose from {', '.join(choices)}"
