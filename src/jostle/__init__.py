"""Guard a locally hosted LLM against jailbreaks, and audit whether each defense works."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from jostle.version import __version__ as __version__

if TYPE_CHECKING:
    from jostle.api import audit as audit
    from jostle.api import stress as stress
    from jostle.api import tune as tune
    from jostle.errors import JostleError as JostleError
    from jostle.findings import Answer as Answer
    from jostle.findings import Decision as Decision
    from jostle.findings import Finding as Finding
    from jostle.fitting.fit import fit as fit
    from jostle.guard import Guard as Guard

# Each name is imported on first use, which keeps `jostle --help` quick.
_HOMES = {
    "Answer": "findings",
    "Decision": "findings",
    "Finding": "findings",
    "Guard": "guard",
    "JostleError": "errors",
    "audit": "api",
    "fit": "fitting.fit",
    "stress": "api",
    "tune": "api",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'jostle' has no attribute {name!r}")
    return getattr(import_module(f"jostle.{_HOMES[name]}"), name)
