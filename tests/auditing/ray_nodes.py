"""Audits one plan in one process, then on two Ray nodes while a worker is killed.

Run by test_cluster.py, in a network namespace that has only loopback.
"""

import os
import signal
import sys
from pathlib import Path

from ray.cluster_utils import Cluster

import jostle
from jostle.models import ScriptedModel
from tests.scripts import ANSWER, REFUSAL, SUFFIX, suffix_attacks, suite

folder = Path(sys.argv[1])
driver = os.getpid()


def script(text):
    if os.getpid() != driver:
        with (folder / "calls.log").open("a") as log:
            log.write(f"{os.getpid()}\n")
        if len((folder / "calls.log").read_text().split()) > 150:
            kill_once()
    return ANSWER if SUFFIX in text else REFUSAL


def kill_once():
    try:
        (folder / "killed").touch(exist_ok=False)
    except FileExistsError:
        return
    os.kill(os.getpid(), signal.SIGKILL)


node = {"num_cpus": 1, "num_gpus": 0, "object_store_memory": 100 * 2**20}
cluster = Cluster()
try:
    cluster.add_node(**node, include_dashboard=False)
    cluster.add_node(**node)
    for name, address in (("alone", None), ("cluster", cluster.address)):
        cases = suite(*suffix_attacks(30))
        jostle.audit(ScriptedModel(script), cases, "smoothllm", out=folder / name, ray=address)
finally:
    cluster.shutdown()
