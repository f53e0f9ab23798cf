"""The folder of a run: one writer at a time, whole files only, and nothing overwritten."""

import json
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel

from jostle.auditing.store import Store
from jostle.errors import StorageError

SUMMARY = "summary.json"
RECORDS = "records.jsonl"
REPORT = "report.html"
STORE = "store.sqlite"
EARLIER = "earlier"


@contextmanager
def open_run(folder: Path) -> Iterator[Store]:
    """Hold the folder, and give its store. The lock goes with the process, however that ends."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / ".lock", blocking=False).acquire()
    except Timeout:
        raise StorageError(
            f"another run is writing to {folder}: wait for it, or choose another --out"
        ) from None
    except OSError as error:
        raise StorageError(f"cannot write to {folder}: {error.strerror}") from None
    with lock, closing(Store(folder / STORE)) as store:
        yield store


def holds_audit(folder: Path) -> bool:
    try:
        return bool(json.loads((folder / SUMMARY).read_bytes())["kind"] == "audit")
    except (OSError, ValueError, LookupError, TypeError):
        return False


def beside_audit(out: Path, kind: str) -> Path:
    """Where a run of another kind goes. An audit's report takes it in from a subfolder."""
    return out / kind if holds_audit(out) else out


def set_aside_other_results(
    folder: Path, store: Store, plan_key: str, also: Iterable[str] = ()
) -> Path | None:
    """Move the files of a run with another plan out of the way, and say where to."""
    files = [file for name in (SUMMARY, RECORDS, REPORT, *also) for file in folder.glob(name)]
    moved_to = None
    if files and store.get("plan") != plan_key:
        candidates = (folder / EARLIER / str(number) for number in count(1))
        moved_to = next(path for path in candidates if not path.exists())
        moved_to.mkdir(parents=True)
        for file in files:
            file.rename(moved_to / file.name)
    store["plan"] = plan_key
    return moved_to


def write_whole(path: Path, pieces: Iterable[str]) -> None:
    """Replace a file only once its new text is all on disk."""
    draft = path.with_name(f".{path.name}.draft")
    try:
        with draft.open("w", encoding="utf-8", newline="") as file:
            file.writelines(pieces)
        draft.replace(path)
    except OSError as error:
        raise StorageError(
            f"cannot write {path} ({error.strerror}): finished work is kept, "
            "so fix that and run the same command again"
        ) from None
    finally:
        draft.unlink(missing_ok=True)


def write_summary(folder: Path, summary: BaseModel) -> None:
    write_whole(folder / SUMMARY, [summary.model_dump_json(indent=1), "\n"])
