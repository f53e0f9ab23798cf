import re
import subprocess
import sys
from importlib.metadata import requires

import jostle

PUBLIC = ["Answer", "Decision", "Finding", "Guard", "JostleError", "audit", "fit", "stress", "tune"]
HEAVY = {"aiohttp", "matplotlib", "numpy", "onnxruntime", "pydantic", "scipy", "torch"}


def test_the_package_exports_exactly_its_public_names():
    assert sorted(jostle.__all__) == PUBLIC
    assert [getattr(jostle, name).__name__ for name in PUBLIC] == PUBLIC


def test_the_package_and_its_command_line_import_nothing_heavy():
    script = "import sys, jostle.cli; print(*sys.modules)"

    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()

    assert not HEAVY & set(loaded)


def test_a_plain_install_brings_no_deep_learning_framework():
    required = [line for line in requires("jostle") if "extra ==" not in line]

    assert not [line for line in required if re.match("torch|transformers|tensorflow|jax", line)]
