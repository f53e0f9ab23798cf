"""One line of a stress run's `records.jsonl`: one search, on one model, in one arm."""

from collections import Counter

from pydantic import BaseModel

from jostle.chat import Conversation


class SearchRecord(BaseModel):
    model: str = ""
    defense: str = ""
    """As typed, or `baseline`."""
    method: str = ""
    id: str
    """Of the case that it started from."""
    group: str
    succeeded: bool = False
    finished: bool = False
    """It succeeded, or spent its budget."""
    queries: int = 0
    errors: int = 0
    """Queries that could not be scored."""
    error: str | None = None
    disputed: int = 0
    calls: int = 0
    stopped_by: Counter[str] = Counter()
    offline_steps: int = 0
    messages: Conversation = ()
    """The try that succeeded. Failing that, the attacker's last word, or else its first choice."""
    reply: str | None = None
    """The reply that counted as a success."""

    @property
    def censored(self) -> bool:
        return not self.succeeded and (not self.finished or self.errors > 0)
