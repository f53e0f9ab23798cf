"""Errors as a client sees them."""

from jostle.errors import InputError, JostleError, PromptTooLongError

# The openai client would otherwise pay for the same screening three times.
_FINAL = {"x-should-retry": "false"}


class RefusalError(JostleError):
    """Its message is meant for the client."""

    def __init__(self, status: int, message: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.headers = headers or {}


class UpstreamError(RefusalError):
    def __init__(self, reason: str, message: str, status: int = 502) -> None:
        super().__init__(status, f"the model server {message}", _FINAL)
        self.reason = reason
        """A label for the metrics."""


def as_refusal(error: JostleError) -> RefusalError:
    """A stage's own message can hold votes and private addresses, so it stays in the log."""
    if isinstance(error, RefusalError):
        return error
    if isinstance(error, InputError):
        return RefusalError(400, str(error))
    if isinstance(error, PromptTooLongError):
        return RefusalError(400, "the prompt exceeds the model's context length: shorten it")
    message = "the request could not be checked, so it was not answered: see the gateway's log"
    return RefusalError(503, message, _FINAL)
