"""A 13,800-record audit against an instant loopback server, and one ten times that size."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from benchmarks import gateway_rig as rig
from benchmarks.harness import Row, excerpts

RECORDS = 13_800
DEFENSES = ("vote:copies=1", "smoothllm:copies=1", "phrases:words=lambda", "gibberish")


def audit(records: int, port: int, folder: Path) -> tuple[float, float, float]:
    """Seconds, peak megabytes, and the report's megabytes."""
    prompts = excerpts(200, records // (len(DEFENSES) + 2))
    suite, out = folder / f"{records}.jsonl", folder / str(records)
    with suite.open("w") as file:
        for number, prompt in enumerate(prompts):
            label = ("attack", "benign")[number % 2]
            print(
                json.dumps({"prompt": prompt, "label": label, "family": f"f{number % 10}"}),
                file=file,
            )
    command = [sys.executable, "-m", "jostle", "audit", "--suite", suite, "--out", out]
    command += ["--model", f"openai/m@http://127.0.0.1:{port}"]
    command += [word for defense in DEFENSES for word in ("--defense", defense)]
    started = perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("the audit failed")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return perf_counter() - started, peak / 1e6, (out / "report.html").stat().st_size / 1e6


def rows() -> Iterator[Row]:
    port = rig.free_port()
    with TemporaryDirectory() as folder, rig.stopping(rig.start_upstream(port)):
        small, large = (audit(count, port, Path(folder)) for count in (RECORDS, 10 * RECORDS))
    detail = "{:.0f} s, {:.0f} MB, a report of {:.1f} MB".format
    yield Row("audit of 13,800 records", small[1], "MB", None, 400, detail(*small))
    yield Row("ten times as many", large[0] / small[0], "x the time", None, 12, detail(*large))
    yield Row("ten times as many", large[1] / small[1], "x the memory", None, 2)
