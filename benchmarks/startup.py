"""Starting the command line, beside importing numpy."""

import subprocess
import sys
from collections.abc import Iterator
from statistics import median

from benchmarks.harness import Row, times


def cold_ms(*arguments: str) -> float:
    def start(_: int) -> None:
        subprocess.run([sys.executable, *arguments], check=True, capture_output=True)

    return 1000 * median(times(start, range(10)))


def rows() -> Iterator[Row]:
    numpy = cold_ms("-c", "import numpy")
    for arguments, target in ((["--help"], 3), (["check", "Hello, how are you today?"], 10)):
        ours = cold_ms("-m", "jostle", *arguments)
        detail = f"{ours:.0f} ms against {numpy:.0f} ms"
        yield Row(f"jostle {arguments[0]}", ours / numpy, "x importing numpy", None, target, detail)
