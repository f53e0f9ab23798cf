"""The library's front door: a stack of defenses around one model."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from jostle.chat import Prompt, as_conversation
from jostle.concurrency import run_sync
from jostle.config import Config
from jostle.defenses import Defense, Request
from jostle.findings import Answer, Decision
from jostle.models import Catalog, Decoding, Model
from jostle.noise import NoiseKey
from jostle.stack import Stack

_AS_THE_MODEL_WOULD = Decoding(max_tokens=4096, temperature=None, think=None)


class Guard:
    """Decides on requests, and answers those that it allows.

    When a stage or the model fails, a call raises a `JostleError`: nothing passes unchecked.

    Args:
        model: A name such as `ollama/llama3.1`, or a `Model`. Without one, a request that needs
            review stays at `review`.
        defenses: Specs such as `smoothllm:copies=8`, or `Defense` objects, to replace the default.
        config: The settings to start from, or their TOML file.
        key: The secret behind the noise. By default `JOSTLE_KEY`, or else a random one.
        settings: Any other setting of the config file, such as `base_url`.
    """

    def __init__(
        self,
        model: str | Model | None = None,
        defenses: str | Defense | Iterable[str | Defense] | None = None,
        *,
        config: Config | str | Path | None = None,
        key: str | None = None,
        **settings: Any,
    ) -> None:
        if defenses is not None:
            is_one = isinstance(defenses, str | Defense) or not isinstance(defenses, Iterable)
            settings["defense"] = [defenses] if is_one else [*defenses]
        if isinstance(config, str | Path):
            config = Config.from_file(config)
        if isinstance(model, str):
            settings["model"] = model
        self.config = (
            config.updated(**settings) if config else Config.parse(settings, where="Guard")
        )
        self.key = NoiseKey.from_environment() if key is None else NoiseKey(key.encode())
        self.stack = Stack(self.config)
        target = model or self.config.model
        self.models = Catalog(self.config.model_options, [target] if target else [])
        self.model = self.models(target) if target else None

    @classmethod
    def from_file(cls, path: str | Path, **overrides: Any) -> "Guard":
        """Build the guard that a TOML file describes. `overrides` are those of `Guard`."""
        return cls(config=path, **overrides)

    @property
    def fingerprint(self) -> str:
        return self.config.fingerprint

    def rotate_key(self, key: str) -> None:
        """Use another noise key from the next request on."""
        self.key = NoiseKey(key.encode())

    def check(self, prompt: Prompt, *, client: str | None = None) -> Decision:
        """Decide on text or on chat messages, history included. `client` names who is asking."""
        return run_sync(self.acheck(prompt, client=client))

    def chat(self, prompt: Prompt, *, client: str | None = None, **decoding: Any) -> Answer:
        """Answer through the guard. Turns that were blocked earlier are left out of the history.

        `decoding` takes `max_tokens`, `temperature`, `top_p`, `seed` and `think`.
        """
        return run_sync(self.achat(prompt, client=client, **decoding))

    async def acheck(self, prompt: Prompt, *, client: str | None = None) -> Decision:
        admission = await self.stack.check(self.request(prompt, client=client))
        return admission.decision

    async def achat(self, prompt: Prompt, *, client: str | None = None, **decoding: Any) -> Answer:
        request = self.request(prompt, client=client, **decoding)
        admission = await self.stack.answer(await self.stack.admit(request))
        released = admission.reply if admission.decision.allowed else None
        return Answer(released.text if released else self.config.notice, admission.decision)

    def request(self, prompt: Prompt, *, client: str | None = None, **decoding: Any) -> Request:
        """What the stack is given for this prompt."""
        return Request(
            conversation=as_conversation(prompt),
            target=self.model,
            models=self.models,
            key=self.key,
            decoding=replace(_AS_THE_MODEL_WOULD, **decoding),
            client=client,
            trusted=frozenset(self.config.trusted_roles),
        )
