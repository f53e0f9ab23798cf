"""All that a config decides. A reload builds another, and requests under way keep their own."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from yarl import URL

from jostle.chat import Conversation
from jostle.config import Config
from jostle.defenses import Detector, Request
from jostle.errors import ConfigError, ModelError, UndecidedError
from jostle.gateway.access import Access, is_loopback, read_secret
from jostle.gateway.decision_log import DecisionLog
from jostle.gateway.dialects import Json
from jostle.gateway.limits import Capacity, RateLimit
from jostle.gateway.refusals import RefusalError
from jostle.gateway.settings import GatewaySettings
from jostle.gateway.upstream import Upstream, canonical
from jostle.guard import Guard
from jostle.models import Decoding, Model, ScriptedModel


@dataclass(frozen=True, slots=True, kw_only=True)
class Options:
    """What the command line said. It outlasts every reload."""

    upstream: str | None = None
    host: str = "127.0.0.1"
    port: int = 11435
    config: Path | None = None
    defenses: list[str] | None = None
    model: str | None = None
    overrides: dict[str, Any] = field(default_factory=dict)
    """Settings that replace those of the `[gateway]` table."""


class Deployment:
    def __init__(self, options: Options) -> None:
        config = Config.load(
            options.config, options.defenses, base_url=options.upstream, model=options.model
        )
        folder = options.config.parent if options.config else None
        settings = GatewaySettings.parse(config.gateway, where="[gateway]", folder=folder)
        self.settings = settings = settings.model_copy(update=options.overrides)
        self.upstream = Upstream(config.model_options, max_reply_bytes=settings.max_reply_bytes)
        _refuse_loop(URL(self.upstream.url), options.port)
        self.access = Access(settings, host=options.host)
        noise_key = read_secret(settings.noise_key_file) if settings.noise_key_file else None
        self.guard = Guard(config=config, key=noise_key, base_url=self.upstream.url)
        self.fingerprint = self.guard.fingerprint
        self.log = DecisionLog(settings.log, with_text=settings.log_text)
        self.capacity = Capacity(active=settings.max_active, queue=settings.max_queue)
        self.rate = RateLimit(settings.requests_per_minute)
        self._models = {canonical(name) for name in settings.models}
        self._trusted = frozenset(config.trusted_roles)

    def succeed(self, former: "Deployment") -> None:
        """Keep what need not change: a random noise key, and the memory of the same stack."""
        if not self.settings.noise_key_file:
            self.guard.key = former.guard.key
        same_notice = self.guard.config.notice == former.guard.config.notice
        if self.fingerprint == former.fingerprint and same_notice:
            self.guard.stack = former.guard.stack

    async def warm_up(self) -> None:
        """Load every stage's weights, so that no client waits for that."""
        stand_in = ScriptedModel(lambda prompt: "Hello.")
        request = self.guard.request("Good morning. What is the capital of France?")
        for stage in self.guard.config.defense:
            if isinstance(stage, Detector):
                # A second model's server may come up after the gateway does.
                with suppress(ModelError, UndecidedError):
                    await stage.inspect(replace(request, target=stand_in))

    def request(
        self,
        conversation: Conversation,
        target: Model | None,
        client: str | None,
        decoding: Decoding | None = None,
    ) -> Request:
        return Request(
            conversation=conversation,
            target=target,
            models=self.guard.models,
            key=self.guard.key,
            decoding=decoding or Decoding(),
            client=client,
            trusted=self._trusted,
        )

    def serves(self, model: str) -> bool:
        name = canonical(model)
        # Ollama sends a request for such a name to its hosted service.
        is_hosted = ":" in name and name.endswith((":cloud", "-cloud"))
        return name in self._models if self._models else not is_hosted

    def restrain(self, body: Json) -> None:
        """Apply the operator's rules on models to a body that is bound for the upstream."""
        if not self.serves(body.get("model", "")):
            raise RefusalError(403, "this model is not served here: list the models to see which")
        if not self.settings.keep_alive:
            body.pop("keep_alive", None)
        if body.get("options", {}).get("num_ctx", 0) > self.settings.max_context:
            body["options"]["num_ctx"] = self.settings.max_context


def _refuse_loop(upstream: URL, port: int) -> None:
    if upstream.port == port and is_loopback(upstream.host or ""):
        raise ConfigError(f"the upstream {upstream} is the gateway itself: choose another --port")
