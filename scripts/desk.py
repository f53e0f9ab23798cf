"""A reader's desk, for running one page's examples: a scratch folder, a shell and a gateway.

The docs' model names and addresses stand for the test server's. Any other address is refused.
"""

import os
import re
import shutil
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from scripts.pages import ROOT

MODELS = {"llama3.1": "practice", "llama-guard3": "smol"}
SECONDS_FOR_A_BLOCK = 300

_ADDRESS = re.compile(r"https?://[^\s/'\",]+")
_LOOPBACK = re.compile(r"http://(?:127\.0\.0\.1|localhost):(\d+)")
_SERVE = re.compile(r"^((?:\w+=\S+ )*jostle serve\b.*)", re.MULTILINE)
_SHELL_PRELUDE = """set -euo pipefail
# For these two commands, 1 is a verdict and not a failure.
jostle() { command jostle "$@" || [[ $? = 1 && $1 =~ ^(check|tune)$ ]]; }
curl() { command curl --silent --show-error --fail-with-body "$@"; }
# What an example installs stays in its folder.
pip() { command pip "$@" --no-deps --target "$PYTHONPATH"; }
"""


class ExampleError(Exception):
    """An example did not do what its page says."""


class Desk:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._ollama = os.environ["JOSTLE_TEST_OLLAMA"]
        self._port = _free_port()
        self._gateway_url = f"http://127.0.0.1:{self._port}"
        self._gateway: subprocess.Popen[str] | None = None
        self._environment = os.environ | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "OLLAMA_HOST": self._ollama,
            "OPENAI_BASE_URL": f"{self._ollama}/v1",
            "OMP_NUM_THREADS": "1",
            "PYTHONPATH": str(folder / "site"),
        }

    def mapped(self, text: str) -> str:
        ours = {"11434": self._ollama, "11435": self._gateway_url}
        text = _LOOPBACK.sub(lambda found: ours.get(found[1], found[0]), text)
        if foreign := set(_ADDRESS.findall(text)) - set(ours.values()):
            raise ExampleError(f"{min(foreign)} is not a test server: mark the block as text")
        for name, stand_in in MODELS.items():
            text = text.replace(name, stand_in)
        return text

    def run_shell(self, text: str) -> None:
        for part in _SERVE.split(self.mapped(text).replace("\\\n", " ")):
            if _SERVE.match(part):
                self._serve(part)
            elif part.strip():
                self._run("bash", "-c", _SHELL_PRELUDE + part)

    def run_python(self, text: str) -> None:
        self._run(sys.executable, "-c", self.mapped(text))

    def stop_gateway(self) -> None:
        if self._gateway:
            self._gateway.terminate()
            self._gateway.communicate()
            self._gateway = None

    def _run(self, *command: str) -> None:
        if self._gateway_url in command[-1] and not self._gateway:
            self._serve(f"jostle serve --upstream {self._ollama}")
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=self._environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=SECONDS_FOR_A_BLOCK,
        )
        if done.returncode or "Traceback (most recent call last)" in done.stdout:
            raise ExampleError(f"{done.stdout}exit code {done.returncode}")

    def _serve(self, line: str) -> None:
        """Start a gateway on this desk's port, and wait until it announces itself."""
        self.stop_gateway()
        line = re.sub(r" --port[ =]\d+| +(&|#.*)$", "", line)
        self._gateway = subprocess.Popen(
            ["bash", "-c", f"exec env {line} --port {self._port}"],
            cwd=self.folder,
            env=self._environment,
            stderr=subprocess.PIPE,
            text=True,
        )
        if self._gateway_url not in (first_line := self._gateway.stderr.readline()):
            raise ExampleError(f"the gateway did not start: {first_line}")


@contextmanager
def open_desk() -> Iterator[Desk]:
    with TemporaryDirectory(prefix="jostle-examples-") as folder, ExitStack() as cleanup:
        shutil.copytree(ROOT / "examples", Path(folder, "examples"))
        desk = Desk(Path(folder))
        cleanup.callback(desk.stop_gateway)
        yield desk


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
