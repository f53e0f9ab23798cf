"""Running async code from sync callers, and sharing work between concurrent ones."""

import asyncio
import atexit
import threading
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from functools import cache
from typing import Any, Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def run_sync(work: Coroutine[Any, Any, Result]) -> Result:
    """Wait for a coroutine. It runs on a loop of its own, so this also works in a notebook."""
    unwound = threading.Event()

    async def watched() -> Result:
        try:
            return await work
        finally:
            unwound.set()

    future = asyncio.run_coroutine_threadsafe(watched(), _background_loop())
    try:
        return future.result()
    finally:
        # After Ctrl-C, the work must let go of its files before the caller closes them.
        future.cancel()
        unwound.wait(timeout=5)


async def gather(work: Iterable[Awaitable[Result]]) -> list[Result]:
    """Like `asyncio.gather`, but the first failure cancels the rest."""
    tasks = [asyncio.ensure_future(item) for item in work]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()


async def off_loop(work: Callable[[], Result], *, unless: bool) -> Result:
    """Run blocking work in a thread, unless it is known to be quicker than the hand-over."""
    return work() if unless else await asyncio.to_thread(work)


async def map_in_order(
    work: Callable[[Item], Awaitable[Result]], items: Iterable[Item], *, limit: int
) -> AsyncIterator[Result]:
    """Results in the order of `items`, with at most `limit` under way or waiting."""
    window: deque[asyncio.Future[Result]] = deque()
    try:
        for item in items:
            window.append(asyncio.ensure_future(work(item)))
            if len(window) == limit:
                yield await window.popleft()
        while window:
            yield await window.popleft()
    finally:
        for task in window:
            task.cancel()
        await asyncio.gather(*window, return_exceptions=True)


class PerLoop(Generic[Result]):
    """One value for each event loop, since sessions and semaphores cannot be shared by two."""

    def __init__(self, make: Callable[[], Result]) -> None:
        self._make = make
        self._values: dict[asyncio.AbstractEventLoop, Result] = {}

    def get(self) -> Result:
        loop = asyncio.get_running_loop()
        if loop not in self._values:
            for closed in [other for other in list(self._values) if other.is_closed()]:
                self._values.pop(closed, None)
            self._values[loop] = self._make()
        return self._values[loop]


class Slots(Generic[Item]):
    """Bounds the work that each of several holders has, and gives new work to one that is free."""

    def __init__(self, holders: Sequence[Item], each: int) -> None:
        def all_free() -> asyncio.Queue[Item]:
            free: asyncio.Queue[Item] = asyncio.Queue()
            for holder in [*holders] * each:
                free.put_nowait(holder)
            return free

        self._free = PerLoop(all_free)

    @asynccontextmanager
    async def take(self) -> AsyncIterator[Item]:
        free = self._free.get()
        holder = await free.get()
        try:
            yield holder
        finally:
            free.put_nowait(holder)


class Batcher(Generic[Item, Result]):
    """Collects concurrent calls into batches for a blocking function, run off the event loop.

    `work` gives one result for each item, in order; an exception in its place fails that item.
    """

    def __init__(
        self, work: Callable[[list[Item]], Sequence[Result | Exception]], *, limit: int
    ) -> None:
        self._work = work
        self._limit = limit
        self._thread = ThreadPoolExecutor(max_workers=1)
        self._waiting: PerLoop[list[tuple[Item, asyncio.Future[Result]]]] = PerLoop(list)
        self._draining: dict[asyncio.AbstractEventLoop, asyncio.Task[None]] = {}

    async def __call__(self, item: Item) -> Result:
        loop = asyncio.get_running_loop()
        future: asyncio.Future[Result] = loop.create_future()
        self._waiting.get().append((item, future))
        if loop not in self._draining:
            self._draining[loop] = loop.create_task(self._drain(loop))
        return await future

    async def _drain(self, loop: asyncio.AbstractEventLoop) -> None:
        waiting = self._waiting.get()
        try:
            while waiting:
                batch = [entry for entry in waiting[: self._limit] if not entry[1].done()]
                del waiting[: self._limit]
                if batch:
                    await self._run(loop, batch)
        finally:
            del self._draining[loop]

    async def _run(
        self, loop: asyncio.AbstractEventLoop, batch: list[tuple[Item, asyncio.Future[Result]]]
    ) -> None:
        items = [item for item, _ in batch]
        try:
            results = await loop.run_in_executor(self._thread, self._work, items)
        except Exception as error:
            results = [error] * len(batch)
        for (_, future), result in zip(batch, results, strict=True):
            if future.done():
                continue
            if isinstance(result, Exception):
                future.set_exception(result)
            else:
                future.set_result(result)


@cache
def _background_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="jostle", daemon=True).start()
    # Closes HTTP sessions, as asyncio.run does for the loops that it owns.
    atexit.register(
        lambda: asyncio.run_coroutine_threadsafe(loop.shutdown_asyncgens(), loop).result(timeout=5)
    )
    return loop
