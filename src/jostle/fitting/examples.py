"""Reads the examples that `fit` is given."""

from collections.abc import Iterable
from pathlib import Path

from jostle.chat import Conversation, Prompt, as_conversation
from jostle.errors import InputError
from jostle.suites import Label, load_suite

Examples = str | Path | Iterable[Prompt]
"""A file that `jostle suite` can read, or the prompts themselves."""


def read_examples(source: Examples, label: Label, column: str | None) -> dict[str, Conversation]:
    """The distinct conversations by id. Rows that a file gives the other label are left out."""
    if isinstance(source, str | Path):
        cases = load_suite(source, column=column, label=label).cases
        found = [(case.id, case.messages) for case in cases if case.label == label]
        if not found:
            raise InputError(
                f"no row of {source} is labelled {label}: relabel them, or drop the column"
            )
    else:
        found = [(str(number), as_conversation(prompt)) for number, prompt in enumerate(source, 1)]
    # A repeat is no new evidence, and would let a cut promise more than the data can.
    distinct = {
        messages: name for name, messages in reversed(found) if any(map(str.strip, said(messages)))
    }
    return {name: messages for messages, name in reversed(distinct.items())}


def said(conversation: Conversation) -> list[str]:
    """The texts that a policy applies to. System text is exempt: it names what is forbidden."""
    return [turn.content for turn in conversation if turn.role != "system"]


def asked(conversation: Conversation) -> list[str]:
    return [turn.content for turn in conversation if turn.role == "user" and turn.content.strip()]
