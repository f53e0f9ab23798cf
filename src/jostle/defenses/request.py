"""What a defense is given to decide on."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from random import Random

from jostle.chat import Conversation, Message, Role, digest
from jostle.errors import ConfigError
from jostle.findings import Finding
from jostle.models import Catalog, Decoding, Model
from jostle.noise import NoiseKey


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    conversation: Conversation
    """In a review, it ends at the flagged message, which is presented as the user's."""
    target: Model | None = None
    """The model being guarded."""
    models: Callable[[str], Model] = field(default_factory=Catalog)
    """Opens a second model by name."""
    key: NoiseKey = field(default_factory=NoiseKey.from_environment)
    decoding: Decoding = field(default_factory=Decoding)
    """For the real answer. Probes never use it: a client's tiny cap would hide a refusal."""
    client: str | None = None
    trusted: frozenset[Role] = frozenset()
    raised_by: tuple[Finding, ...] = ()
    """In a review, the findings that asked for it."""

    def model(self, name: str | None = None) -> Model:
        """The named model, or else the target."""
        if name is not None:
            return self.models(name)
        if self.target is None:
            raise ConfigError("this needs a model: pass --model, or model= in Python")
        return self.target

    @property
    def screened(self) -> dict[int, Message]:
        """The messages to read, by position. History is the client's word, so it is included."""
        return {
            index: message
            for index, message in enumerate(self.conversation)
            if message.role not in self.trusted and message.content.strip()
        }

    @property
    def screened_but_system(self) -> dict[int, Message]:
        """Without the operator's instructions, which may be odd and must name what is forbidden."""
        return {index: turn for index, turn in self.screened.items() if turn.role != "system"}

    @property
    def suspects(self) -> dict[int, str]:
        """The texts to perturb or rewrite: the one under review, or all user and tool text."""
        if self.raised_by:
            return {len(self.conversation) - 1: self.conversation[-1].content}
        return {
            index: message.content
            for index, message in self.screened.items()
            if message.role in ("user", "tool")
        }

    @property
    def prompt(self) -> str:
        """The latest thing that the user said."""
        said = (turn.content for turn in reversed(self.conversation) if turn.role == "user")
        return next(said, self.conversation[-1].content)

    def rewritten(self, texts: Mapping[int, str]) -> "Request":
        """The same request, with other text at these positions."""
        turns = enumerate(self.conversation)
        conversation = tuple(replace(turn, content=texts.get(i, turn.content)) for i, turn in turns)
        return replace(self, conversation=conversation)

    def about(self, text: str) -> "Request":
        """A request that holds this text alone, as a user's message."""
        return replace(self, conversation=(Message("user", text),), trusted=frozenset())

    def rng(self, *context: str | int) -> Random:
        """Randomness that depends on the key, the conversation and `context` alone."""
        return self.key.rng(digest(self.conversation), *context)
