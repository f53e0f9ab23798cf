"""One JSON line for each decision."""

import json
import logging
import os
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from jostle.chat import Conversation
from jostle.errors import ConfigError
from jostle.findings import Decision

FORMAT_VERSION = 1

logger = logging.getLogger(__name__)


class DecisionLog:
    def __init__(self, path: Path | None, *, with_text: bool) -> None:
        if with_text and path is None:
            raise ConfigError("logging text needs a file: pass --log, or set log under [gateway]")
        self._path = path
        self._with_text = with_text
        self.is_complete = path is not None
        """Whether plain allows are wanted too."""
        try:
            if path:
                _append(path, b"")
        except OSError as error:
            raise ConfigError(f"cannot write the log {path}: {error.strerror}") from None

    def write(self, entry: Mapping[str, Any], conversation: Conversation) -> None:
        head = {"version": FORMAT_VERSION, "time": datetime.now(UTC).isoformat(), **entry}
        if self._path is None:
            logger.info("%s", json.dumps(head))
            return
        text = {"messages": [turn.as_dict() for turn in conversation]} if self._with_text else {}
        try:
            _append(self._path, f"{json.dumps(head | text)}\n".encode())
        except OSError as error:
            logger.error("cannot write %s (%s): %s", self._path, error.strerror, json.dumps(head))


def describe(decision: Decision) -> dict[str, Any]:
    """Evidence is left out, since it can quote the prompt."""
    return {
        "action": decision.action,
        "defense": decision.defense,
        "score": decision.score,
        "reason": decision.reason,
        "unchecked": decision.unchecked,
        "findings": [
            {
                "defense": found.defense,
                "action": found.action,
                "score": found.score,
                "ms": round(found.seconds * 1000, 2),
            }
            for found in decision.findings
        ],
    }


def _append(path: Path, line: bytes) -> None:
    """Opened anew, the file can be rotated at any time; written once, workers' lines stay whole."""
    with open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(line)
