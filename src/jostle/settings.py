"""Typed settings, and errors about them that say what to write instead."""

from collections.abc import Mapping
from hashlib import file_digest
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    SerializationInfo,
    ValidationError,
    ValidationInfo,
)
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails, to_jsonable_python

from jostle.errors import ConfigError, suggest

Item = TypeVar("Item")

FINGERPRINT = "fingerprint"
"""The serialization context in which a file stands for its content and not its path."""


class Settings(BaseModel):
    """Frozen and validated. A field's docstring is its description."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    @classmethod
    def parse(cls, values: Mapping[str, Any], *, where: str, folder: Path | None = None) -> Self:
        """Validate what a user wrote. Paths are relative to `folder`."""
        try:
            spelt = {key: cls._as_choice(key, value) for key, value in respelt(values).items()}
            return cls.model_validate(spelt, context=folder)
        except ValidationError as error:
            raise ConfigError(f"{where}: {cls._explain(error.errors()[0])}") from None
        except ValueError as error:
            raise ConfigError(f"{where}: {error}") from None

    @classmethod
    def describe(cls) -> dict[str, dict[str, Any]]:
        """Each setting's default and description, and whether it is required."""
        return {
            key: {
                "default": None if field.is_required() else _default_of(field),
                "required": field.is_required(),
                "description": cls._description(key),
            }
            for key, field in cls.model_fields.items()
        }

    @classmethod
    def _description(cls, key: str) -> str:
        """A subclass that only changes a default does not repeat the description."""
        fields = (getattr(base, "model_fields", {}).get(key) for base in cls.__mro__)
        return next((field.description for field in fields if field and field.description), "")

    @classmethod
    def _as_choice(cls, key: str, value: Any) -> Any:
        """A fixed choice may be typed in any letter case."""
        if isinstance(value, list):
            return [cls._as_choice(key, item) for item in value]
        field = cls.model_fields.get(key)
        is_choice = field and isinstance(value, str) and _offers(field.annotation, value.lower())
        return value.lower() if is_choice else value

    @classmethod
    def _explain(cls, problem: ErrorDetails) -> str:
        key, value = next(iter(problem["loc"]), ""), problem["input"]
        match problem["type"]:
            case "extra_forbidden":
                return f"there is no setting {key!r}: {suggest(str(key), cls.model_fields)}"
            case "missing":
                return f"the setting {key!r} is required"
            case "literal_error":
                choices = problem["ctx"]["expected"].split("'")[1::2]
                return f"{key} cannot be {value!r}: {suggest(str(value), choices)}"
            case "value_error":
                return f"{key} {problem['ctx']['error']}".lstrip()
            case _:
                return f"{key} {problem['msg'].removeprefix('Input ')}, got {value!r}"


def respelt(values: Mapping[str, Any]) -> dict[str, Any]:
    """A setting's name may be typed in any letter case, and with hyphens."""
    spelt = {str(key).lower().replace("-", "_"): value for key, value in values.items()}
    if len(spelt) < len(values):
        raise ValueError("gives one setting twice, in different spellings: keep one")
    return spelt


def usual_spelling(name: str) -> str:
    """A defense's or a method's name may be typed in any letter case, and with underscores."""
    return name.strip().lower().replace("_", "-")


def without_none(values: Mapping[str, Any]) -> dict[str, Any]:
    """None stands for a setting that was not given."""
    return {key: value for key, value in values.items() if value is not None}


def _default_of(field: FieldInfo) -> Any:
    return to_jsonable_python(field.get_default(call_default_factory=True), fallback=str)


def _offers(annotation: object, choice: str) -> bool:
    """Whether a `Literal` anywhere in the type lists the choice."""
    return any(part == choice or _offers(part, choice) for part in get_args(annotation))


def _fraction(value: object) -> object:
    try:
        number = float(str(value).removesuffix("%"))
    except ValueError:
        return value
    if str(value).endswith("%") or 1 < number <= 100:
        raise ValueError(f"is a fraction from 0 to 1: write {number:g}% as {number / 100:g}")
    return value


def _listed(value: object) -> object:
    if isinstance(value, int | float):
        return [value]
    return [item.strip() for item in value.split(",")] if isinstance(value, str) else value


def _existing(path: Path, info: ValidationInfo) -> Path:
    found: Path = (info.context or Path.cwd()) / path.expanduser()
    if not found.is_file():
        raise ValueError(f"names {found}, which is not a file")
    return found.resolve()


def _path_or_content(path: Path, info: SerializationInfo) -> str:
    if info.context != FINGERPRINT:
        return str(path)
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


Share = Annotated[float, Field(ge=0, le=1), BeforeValidator(_fraction)]
PositiveShare = Annotated[float, Field(gt=0, le=1), BeforeValidator(_fraction)]

Listed = Annotated[tuple[Item, ...], BeforeValidator(_listed)]
"""A list, which on the command line is written with commas."""

DataFile = Annotated[Path, AfterValidator(_existing), PlainSerializer(_path_or_content)]
"""A file that a defense reads. Its content is part of the guard's fingerprint."""
