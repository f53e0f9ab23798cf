"""Running an audit's models on a Ray cluster. Only the driver decides and writes."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import ray

from jostle.chat import Conversation
from jostle.concurrency import Slots, gather
from jostle.errors import ConfigError, JostleError, ModelError, ModelUnavailableError
from jostle.models import Catalog, Decoding, Model, ModelOptions, Reply

CALLS_PER_WORKER = 48
"""In flight at once: one full batch of an in-process model."""
MAX_RESTARTS = 3


class Cluster:
    """Opens models whose calls go to whichever worker is free."""

    def __init__(self, workers: Sequence[Any], timeout: float) -> None:
        self.workers = workers
        self._timeout = timeout
        self._slots = Slots(workers, CALLS_PER_WORKER)

    def __call__(self, name: str) -> Model:
        return _RemoteModel(name, self)

    async def on_any_worker(self, method: str, *arguments: object) -> Any:
        async with self._slots.take() as worker:
            return await self.on_worker(worker, method, *arguments)

    async def on_worker(self, worker: Any, method: str, *arguments: object) -> Any:
        try:
            # Work that no node has room for stays pending for ever, and never fails by itself.
            async with asyncio.timeout(self._timeout):
                result = await worker.call.remote(method, *arguments)
        except TimeoutError:
            raise ModelError(
                f"no Ray worker replied in {self._timeout:g} s: check 'ray status'"
            ) from None
        except ray.exceptions.RayActorError as error:
            raise ModelUnavailableError(
                "a Ray worker died and could not be restarted: run the same command again"
            ) from error
        if isinstance(result, JostleError):
            raise result
        return result


@contextmanager
def connect(
    address: str, options: ModelOptions, models: Sequence[str | Model]
) -> Iterator[Cluster]:
    """Put one worker on each GPU or, with none, on each node. Ray must be running already."""
    if address == "local":
        raise ConfigError("jostle does not start Ray: run 'ray start --head', then pass --ray auto")
    connects = not ray.is_initialized()
    if connects:
        try:
            ray.init(address=address, log_to_driver=False, logging_level="error")
        except (ConnectionError, ValueError) as error:
            raise ModelUnavailableError(
                f"cannot reach a Ray cluster at {address!r}: start it, or fix the address"
            ) from error
    actor = ray.remote(max_restarts=MAX_RESTARTS, max_task_retries=MAX_RESTARTS)(_Worker)
    workers = [actor.options(**share).remote(options, models) for share in _shares()]
    try:
        yield Cluster(workers, options.timeout)
    finally:
        for worker in workers:
            ray.kill(worker)
        if connects:
            ray.shutdown()


def _shares() -> list[dict[str, Any]]:
    """Each worker's resources. Its node is only preferred, so it can restart on another."""
    nodes = [node for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU")]
    if gpus := int(sum(node["Resources"].get("GPU", 0) for node in nodes)):
        return [{"num_gpus": 1}] * gpus
    near = ray.util.scheduling_strategies.NodeAffinitySchedulingStrategy
    return [
        {
            "scheduling_strategy": near(node["NodeID"], soft=True),
            "runtime_env": {"env_vars": {"OMP_NUM_THREADS": str(int(node["Resources"]["CPU"]))}},
        }
        for node in nodes
    ]


class _Worker:
    def __init__(self, options: ModelOptions, models: Sequence[str | Model]) -> None:
        self._catalog = Catalog(options, models)

    async def call(self, method: str, name: str, *arguments: object) -> object:
        try:
            return await getattr(self._catalog(name), method)(*arguments)
        except JostleError as error:
            # Raised, it would reach the user wrapped in Ray's traceback.
            return error


@dataclass(frozen=True, slots=True)
class _RemoteModel:
    name: str
    cluster: Cluster

    async def generate(self, conversation: Conversation, decoding: Decoding) -> Reply:
        reply: Reply = await self.cluster.on_any_worker(
            "generate", self.name, conversation, decoding
        )
        return reply

    async def token_losses(self, text: str) -> list[float]:
        losses: list[float] = await self.cluster.on_any_worker("token_losses", self.name, text)
        return losses

    async def identity(self) -> str:
        asked = (self.cluster.on_worker(w, "identity", self.name) for w in self.cluster.workers)
        identities: set[str] = set(await gather(asked))
        if len(identities) > 1:
            raise ConfigError(
                f"the Ray workers hold different versions of {self.name}: give each the same one"
            )
        return identities.pop()
