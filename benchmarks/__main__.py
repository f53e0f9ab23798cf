"""Run the benchmarks, each in a fresh process, and list the results worst first.

python -m benchmarks [NAME ...]
"""

import sys
from concurrent.futures import ProcessPoolExecutor

from benchmarks.harness import run

NAMES = (
    "startup",
    "noise",
    "screen",
    "erase_and_check",
    "perplexity",
    "gateway",
    "default_stack",
    "vote",
    "audit_server",
    "audit_in_process",
    "audit_scale",
)


def main() -> None:
    names = sys.argv[1:] or NAMES
    if unknown := set(names) - set(NAMES):
        sys.exit(f"there is no benchmark {unknown.pop()!r}: choose from {', '.join(NAMES)}")
    with ProcessPoolExecutor(max_workers=1, max_tasks_per_child=1) as pool:
        rows = [row for found in pool.map(run, names) for row in found]
    print("\nWorst first:", *sorted(rows, key=lambda row: row.margin), sep="\n")


if __name__ == "__main__":
    main()
