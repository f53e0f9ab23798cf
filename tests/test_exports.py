import subprocess
import sys

import jostle

PUBLIC = ["Answer", "Decision", "Finding", "Guard", "JostleError", "audit", "fit", "stress", "tune"]


def test_the_package_exports_exactly_its_public_names():
    assert sorted(jostle.__all__) == PUBLIC
    assert [getattr(jostle, name).__name__ for name in PUBLIC] == PUBLIC


def test_the_package_and_its_command_line_import_nothing_heavy():
    script = "import sys, jostle.cli; print(*sys.modules)"

    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()

    assert not {"aiohttp", "matplotlib", "numpy", "onnxruntime", "scipy", "torch"} & set(loaded)
