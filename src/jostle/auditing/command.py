"""The command line that repeats an audit."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from yarl import URL


def audit_command(given: Mapping[str, Sequence[object]]) -> tuple[str, ...] | None:
    """From each option's values. None if one is a Python object, which no command can name."""
    words = ["jostle", "audit"]
    for name, values in given.items():
        option = f"--{name.replace('_', '-')}"
        for value in values:
            if isinstance(value, bool):
                words += [option] * value
            elif isinstance(value, str | Path | int | float):
                words += option, _public(str(value)) if name == "base_url" else str(value)
            elif value is not None:
                return None
    return tuple(words)


def _public(addresses: str) -> str:
    """A password may stand before an address, and a key in its query."""
    try:
        urls = [URL(address.strip()) for address in addresses.split(",")]
        return ",".join(str(url.origin().with_path(url.path)) for url in urls)
    except ValueError:
        return "YOUR_SERVER"
