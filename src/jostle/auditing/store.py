"""Finished work on disk. Each write is a transaction, so a kill loses nothing that was finished."""

import json
import sqlite3
from hashlib import blake2b
from pathlib import Path
from typing import Any, Protocol

from jostle.errors import StorageError

FORMAT_VERSION = 1


class KeyValues(Protocol):
    """A `Store` or, where nothing need outlive the process, a dict."""

    def get(self, key: str, /) -> str | None: ...

    def __setitem__(self, key: str, value: str, /) -> None: ...


class Store:
    """Model calls and records, each under a hash of everything that it depends on."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            self._database = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        except sqlite3.Error as error:
            raise StorageError(f"cannot open {path}: {error}") from None
        [version] = self._execute("PRAGMA user_version")
        if version > FORMAT_VERSION:
            raise StorageError(f"{path} was written by a newer jostle: upgrade jostle")
        self._execute("PRAGMA journal_mode = WAL")
        self._execute("PRAGMA synchronous = NORMAL")
        self._execute("CREATE TABLE IF NOT EXISTS work (key TEXT PRIMARY KEY, value TEXT NOT NULL)")
        self._execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    def get(self, key: str, /) -> str | None:
        row = self._execute("SELECT value FROM work WHERE key = ?", key)
        return row[0] if row else None

    def __setitem__(self, key: str, value: str, /) -> None:
        self._execute("INSERT OR REPLACE INTO work VALUES (?, ?)", key, value)

    def discard_starting(self, prefix: str) -> None:
        self._execute("DELETE FROM work WHERE key >= ? AND key < ?", prefix, prefix + "~")

    def close(self) -> None:
        self._database.close()

    def _execute(self, statement: str, *values: str) -> Any:
        try:
            return self._database.execute(statement, values).fetchone()
        except sqlite3.OperationalError as error:
            raise StorageError(
                f"cannot write {self._path} ({error}): finished work is kept, "
                "so free some space and run the same command again"
            ) from None
        except sqlite3.DatabaseError as error:
            raise StorageError(f"{self._path} is damaged ({error}): use another folder") from None


def key_of(*parts: object) -> str:
    return blake2b(json.dumps(parts).encode(), digest_size=16).hexdigest()
