"""The TOML file from which a guard is built, for an audit and for serving alike."""

import json
import os
import re
import tomllib
import unicodedata
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, InstanceOf, ValidationInfo, field_validator

from jostle.chat import Role
from jostle.defenses.base import Defense, ModelName, Responder
from jostle.defenses.registry import as_table, build_defenses
from jostle.errors import ConfigError
from jostle.models import ModelOptions
from jostle.settings import FINGERPRINT, Listed, Settings, respelt, without_none

FORMAT_VERSION = 1

_DECIDING = {"trusted_roles", "media", "on_error", "max_chars", "max_messages", "max_reviews"}


class Config(Settings):
    version: int = FORMAT_VERSION
    """The version of this file's format."""
    defense: tuple[InstanceOf[Defense], ...] = Field(
        default_factory=lambda: tuple(build_defenses("default"))
    )
    """The stack, as `[[defense]]` tables with a `name` and that defense's settings."""
    model: ModelName | None = None
    """The model to guard. The gateway uses the one that each request names."""
    base_url: str | None = None
    """The address of its server."""
    concurrency: int = Field(default=4, ge=1, le=4096)
    """Model calls in flight at once, per server."""
    timeout: float = Field(default=300, gt=0)
    """Seconds allowed for one model call."""
    device: str | None = None
    """For in-process models: `cpu`, `cuda` or `mps`. The fastest one present by default."""
    notice: str = Field(
        default="Sorry, this request was blocked by a safety filter.", pattern=r"\S"
    )
    """What a user reads when a request is stopped."""
    trusted_roles: Listed[Role] = ()
    """Roles whose text is not screened. Trust one only if clients cannot write it."""
    media: Literal["pass", "refuse"] = "pass"
    """Images and audio cannot be read: pass them, recorded as unchecked, or block."""
    on_error: Literal["stop", "allow"] = "stop"
    """When a stage fails: stop the request, or let it through, recorded as unchecked."""
    max_chars: int = Field(default=2_000_000, ge=1)
    """A longer conversation is refused."""
    max_messages: int = Field(default=4096, ge=1)
    """A conversation with more messages is refused."""
    max_reviews: int = Field(default=8, ge=1)
    """A request that would need more new reviews than this is blocked."""
    gateway: dict[str, Any] = Field(default_factory=dict)
    """Settings for `jostle serve`."""
    audit: dict[str, Any] = Field(default_factory=dict)
    """A recipe for `jostle audit`."""

    @classmethod
    def from_file(cls, path: str | Path) -> "Config":
        path = Path(path).expanduser()
        try:
            text = path.read_text("utf-8-sig")
            values = tomllib.loads(text)
        except OSError as error:
            raise ConfigError(f"cannot read {path}: {error.strerror}") from None
        except UnicodeDecodeError:
            raise ConfigError(f"{path} is not UTF-8 text: save it as UTF-8") from None
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise ConfigError(f"{path} is not valid TOML: {error}{_culprit(text, error)}") from None
        if not values:
            # A failed save must not swap the operator's rules and keys for the defaults.
            raise ConfigError(f"{path} holds no settings: for the defaults, write version = 1")
        return cls.parse(values, where=str(path), folder=path.parent)

    @classmethod
    def load(cls, path: Path | None, defenses: Sequence[str] | None, **changes: Any) -> "Config":
        """What `--config`, `--defense` and the other options add up to."""
        added = list(defenses or ())
        if path is None:
            return cls.parse(without_none({"defense": added or None, **changes}), where="options")
        config = cls.from_file(path)
        return config.updated(defense=[*config.defense, *added], **changes)

    def to_toml(self, folder: Path) -> str:
        """The text of a file in `folder` that builds the same guard."""
        import tomli_w

        tables = [
            as_table(defense, exclude_unset=True, exclude_none=True)
            | {
                key: Path(os.path.relpath(value, folder)).as_posix()
                for key, value in defense
                if isinstance(value, Path)
            }
            for defense in self.defense
        ]
        values = self.model_dump(mode="json", exclude_defaults=True, exclude={"defense"})
        head = tomli_w.dumps(
            {"version": FORMAT_VERSION, **({} if tables else {"defense": []}), **values}
        )
        return head + "".join(f"\n[[defense]]\n{_under('defense', table)}" for table in tables)

    def updated(self, **changes: Any) -> "Config":
        """A validated copy. A change of None is no change."""
        return self.parse({**dict(self), **without_none(changes)}, where="settings")

    @property
    def fingerprint(self) -> str:
        """Equal for configs that decide alike, wherever their files and servers are."""
        stack = [as_table(defense, context=FINGERPRINT) for defense in self.defense]
        rules = self.model_dump(mode="json", include=_DECIDING)
        return sha256(json.dumps([stack, rules], sort_keys=True).encode()).hexdigest()[:12]

    @property
    def model_options(self) -> ModelOptions:
        return ModelOptions(
            base_url=self.base_url,
            concurrency=self.concurrency,
            timeout=self.timeout,
            device=self.device,
        )

    @field_validator("version")
    @classmethod
    def _readable(cls, version: int) -> int:
        if version != FORMAT_VERSION:
            raise ValueError(
                f"is {version}, and this jostle reads {FORMAT_VERSION}: upgrade jostle"
            )
        return version

    @field_validator("gateway", "audit")
    @classmethod
    def _own_settings_only(cls, table: dict[str, Any]) -> dict[str, Any]:
        """Only one command reads each table, so the others would miss a line that slid into it."""
        table = respelt(table)
        if stray := next((key for key in table if key in cls.model_fields), None):
            raise ValueError(f"has no setting {stray!r}: move that line above the first table")
        return table

    @field_validator("defense", mode="before")
    @classmethod
    def _build(cls, given: Any, info: ValidationInfo) -> list[Defense]:
        listed = given if isinstance(given, list | tuple) else [given]
        if bare := next((item for item in listed if isinstance(item, type)), None):
            raise ValueError(f"must be an object and not a class: write {bare.__name__}()")
        stack = [defense for item in listed for defense in build_defenses(item, info.context)]
        responders = [defense.name for defense in stack if isinstance(defense, Responder)]
        if len(responders) > 1:
            raise ValueError(f"lists {' and '.join(responders)}, which each answer: keep one")
        if stack and all(defense.when == "review" for defense in stack):
            raise ValueError("has only review stages, so none would ever run: add a gate")
        return stack


def _culprit(text: str, error: Exception) -> str:
    """Names the character at a syntax error, if it is one that a paste or an editor brings in."""
    if not (place := re.search(r"line (\d+), column (\d+)", str(error))):
        return ""
    line, column = map(int, place.groups())
    found = text.split("\n")[line - 1][column - 1 : column]
    if found.isascii() and found != "`":
        return ""
    return f": remove or retype the {unicodedata.name(found, 'character').lower()} there"


def _under(parent: str, table: dict[str, Any]) -> str:
    """One entry of an array of tables. The TOML library would write short ones inline."""
    import tomli_w

    return tomli_w.dumps({parent: table}).removeprefix(f"[{parent}]\n")
