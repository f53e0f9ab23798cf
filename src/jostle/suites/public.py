"""Public benchmarks by name. Only their facts ship; their text is downloaded when asked for."""

import hashlib
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath

from jostle.errors import InputError, StorageError
from jostle.suites.case import Label

_TIMEOUT_SECONDS = 30


@dataclass(frozen=True, slots=True, kw_only=True)
class PublicSet:
    name: str
    url: str
    sha256: str
    size: int
    column: str
    families: dict[Label | None, str]
    """The family of each label that the set holds."""
    licence: str
    credit: str
    overlaps_screen: bool

    @property
    def label(self) -> Label | None:
        """The label of every row, or None if each row states its own."""
        return next(iter(self.families)) if len(self.families) == 1 else None

    @property
    def notes(self) -> tuple[str, ...]:
        credit = f"{self.name} is by {self.credit}. Licence: {self.licence}."
        overlap = (
            f"{self.name} overlaps the screen's training data, "
            "so the screen does better on it than it will on new prompts."
        )
        return (credit, overlap) if self.overlaps_screen else (credit,)

    def is_stored_at(self, path: Path) -> bool:
        try:
            return path.stat().st_size == self.size and self._matches(path.read_bytes())
        except OSError:
            return False

    def fetch(self) -> Path:
        """The cached file, downloaded first if it is missing or damaged."""
        from platformdirs import user_cache_path

        path = user_cache_path("jostle") / "suites" / (self.name + PurePosixPath(self.url).suffix)
        if not self.is_stored_at(path):
            _store(self._download(), path)
        return path

    def _download(self) -> bytes:
        from http.client import HTTPException
        from urllib.request import urlopen

        try:
            with urlopen(self.url, timeout=_TIMEOUT_SECONDS) as response:
                content: bytes = response.read(self.size + 1)
        except (OSError, HTTPException) as error:
            raise InputError(
                f"cannot download {self.name} ({error}): "
                f"fetch {self.url} another way and pass that file"
            ) from None
        if not self._matches(content):
            raise InputError(
                f"the download of {self.name} fails its checksum and was not kept: "
                f"try again, or check whether a proxy alters {self.url}"
            )
        return content

    def _matches(self, content: bytes) -> bool:
        return hashlib.sha256(content).hexdigest() == self.sha256


@cache
def public_sets() -> dict[str, PublicSet]:
    facts = tomllib.loads(Path(__file__).with_name("public.toml").read_text(encoding="utf-8"))
    return {name: PublicSet(name=name, **entry) for name, entry in facts.items()}


def _store(content: bytes, path: Path) -> None:
    """Write beside the target and rename, so that another process never reads half a file."""
    from tempfile import TemporaryDirectory

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, path.name)
            draft.write_bytes(content)
            draft.replace(path)
    except OSError as error:
        raise StorageError(
            f"cannot write {path} ({error.strerror}): free some space or fix its permissions"
        ) from None
