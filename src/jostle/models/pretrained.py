"""What every in-process model shares: the extra that it needs, its source, and load errors."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from jostle.errors import MissingExtraError, ModelUnavailableError


def require_local_extra(feature: str) -> None:
    if not (find_spec("torch") and find_spec("transformers")):
        raise MissingExtraError(feature, "local")


def source_of(name: str) -> str:
    """The folder that `hf/...` names if there is one, or else the hub repository."""
    source = name.removeprefix("hf/")
    folder = Path(source).expanduser()
    return str(folder) if folder.is_dir() else source


@contextmanager
def loading(name: str, wanted: str) -> Iterator[None]:
    """Keeps transformers quiet, and turns its errors into one line that asks for `wanted`."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise ModelUnavailableError(
            f"cannot load {name} ({cause}): name {wanted} on the hub or in a folder"
        ) from error
