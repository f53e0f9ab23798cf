"""Who may call the gateway, and who is calling."""

import os
import socket
from collections.abc import Mapping
from functools import lru_cache
from hashlib import sha256
from ipaddress import ip_address
from pathlib import Path

from yarl import URL

from jostle.errors import ConfigError
from jostle.gateway.refusals import RefusalError
from jostle.gateway.settings import GatewaySettings

KEYS_VARIABLE = "JOSTLE_API_KEYS"

_LOCAL_SUFFIXES = (".localhost", ".local", ".internal")
_DESKTOP_SCHEMES = {"app", "tauri", "vscode-webview", "vscode-file"}


class Access:
    def __init__(self, settings: GatewaySettings, *, host: str) -> None:
        self._keys = {_digest(key) for key in _read_keys(settings.keys_file)}
        if not self._keys and not is_loopback(host):
            raise ConfigError(
                f"serving on {host or 'every address'} needs API keys: "
                f"set {KEYS_VARIABLE}, or keys_file under [gateway]"
            )
        self._user_header = settings.user_header
        own_names = ("localhost", socket.gethostname(), host)
        self._hosts = {name.lower() for name in (*own_names, *settings.allowed_hosts)}
        self._origins = {origin.lower().rstrip("/") for origin in settings.allowed_origins}

    def check_host(self, header: str) -> None:
        """DNS rebinding needs a name that the attacker controls, so any IP address is safe."""
        name, is_address = _host_in(header)
        if not (is_address or name in self._hosts or name.endswith(_LOCAL_SUFFIXES)):
            raise RefusalError(403, "this Host is not allowed: add it to allowed_hosts")

    def check_origin(self, origin: str) -> None:
        scheme, _, rest = origin.lower().partition("://")
        is_local = scheme in _DESKTOP_SCHEMES or is_loopback(_host_in(rest)[0])
        if not (is_local or origin.lower() in self._origins):
            raise RefusalError(403, "this Origin is not allowed: add it to allowed_origins")

    def client(self, headers: Mapping[str, str]) -> str | None:
        """A name that is safe to log. Never an address: behind a front end, all share one."""
        key = self._key(headers) if self._keys else None
        return user_of(key, headers.get(self._user_header) if self._user_header else None) or key

    def _key(self, headers: Mapping[str, str]) -> str:
        bearer = headers.get("Authorization", "").partition(" ")[2]
        for offered in (bearer, headers.get("X-Api-Key", "")):
            # Comparing digests, the time taken tells nothing about a key.
            if (digest := _digest(offered.strip())) in self._keys:
                return digest[:12]
        raise RefusalError(
            401, "send a valid API key as a bearer token", {"WWW-Authenticate": "Bearer"}
        )


def user_of(front_end: str | None, user: object) -> str | None:
    """One front end cannot speak for the users of another."""
    return _digest(f"{front_end}/{user}")[:12] if user else None


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def read_secret(path: Path) -> str:
    try:
        secret = path.read_text("utf-8-sig").strip()
    except (OSError, UnicodeDecodeError) as error:
        raise ConfigError(f"cannot read {path} as UTF-8 text: {error}") from None
    if not secret:
        raise ConfigError(f"{path} is empty: put a key in it")
    return secret


def _read_keys(path: Path | None) -> list[str]:
    lines = [line.strip() for line in read_secret(path).splitlines()] if path else []
    listed = [line for line in lines if line and not line.startswith("#")]
    if path and not listed:
        raise ConfigError(f"{path} holds only comments: put a key in it")
    return listed + os.environ.get(KEYS_VARIABLE, "").replace(",", " ").split()


def _digest(secret: str) -> str:
    return sha256(secret.encode(errors="replace")).hexdigest()


@lru_cache(maxsize=64)
def _host_in(authority: str) -> tuple[str, bool]:
    """The host without its port, and whether it is an IP address."""
    name = ""
    try:
        name = URL(f"http://{authority}").host or ""
        ip_address(name)
    except ValueError:
        return name, False
    return name, True
