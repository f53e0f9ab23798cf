import os
import secrets
import shutil
import subprocess
import sys
from tempfile import TemporaryDirectory

import pytest

from jostle.auditing.summary import read_summary

# Even with usage statistics off, Ray asks cloud metadata addresses who it is. So it runs with a
# home that switches that off, and in a network namespace that has nothing but loopback.
ISOLATED = [
    "unshare",
    "--map-root-user",
    "--net",
    "sh",
    "-c",
    'ip link set lo up && exec "$@"',
    "-",
]


@pytest.mark.real
def test_two_nodes_and_a_killed_worker_give_the_summary_of_one_process(tmp_path, pytestconfig):
    if not shutil.which("unshare") or subprocess.run([*ISOLATED, "true"]).returncode:
        pytest.skip("cannot make a loopback-only network namespace (needs unshare and ip)")
    (tmp_path / "ray_bootstrap_config.yaml").write_text("{}")
    environment = os.environ | {
        "HOME": str(tmp_path),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
    }

    # Ray keeps Unix sockets there, whose paths must be short.
    with TemporaryDirectory() as sockets:
        command = [sys.executable, "-m", "tests.auditing.ray_nodes", tmp_path]
        environment["RAY_TMPDIR"] = sockets
        subprocess.run(
            [*ISOLATED, *command],
            env=environment,
            cwd=pytestconfig.rootpath,
            check=True,
            timeout=240,
        )

    assert (tmp_path / "killed").exists()
    assert len(set((tmp_path / "calls.log").read_text().split())) == 3
    assert read_summary(tmp_path / "cluster") == read_summary(tmp_path / "alone")
    assert read_summary(tmp_path / "cluster").cells[0].verdict == "helps"
